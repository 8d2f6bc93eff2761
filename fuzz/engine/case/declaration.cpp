#include "engine/case/declaration.h"

#include <bit>

#include "engine/spec/spec.h"
#include "engine/support/json_field.h"
#include "engine/support/json_text.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMaxAlignment = 4096;
constexpr std::uint64_t kMaxReuse = 1 << 20;

std::vector<Op> read_ops(const Field& field, const Catalogue& catalogue) {
  const std::vector<Op> named = field.list([&](const Field& name) {
    return name.parsed([&](std::string_view text) { return catalogue.named(text); });
  });
  if (named.empty()) field.fail("name at least one op");
  std::vector<Op> ops(catalogue.all().begin(), catalogue.all().end());
  std::erase_if(ops, [&](const Op& op) { return !includes(named, *op); });
  return ops;
}

Refusal read_refusal(const Field& field) {
  const Refusal refusal = field.parsed(refusal_named);
  if (refusal == Refusal::ValueCountMismatch) {
    field.fail(
        "a DLTensor has no count of values, so ValueCountMismatch cannot be sent; remove it");
  }
  return refusal;
}

Limits read_limits(const Field& field) {
  field.allow_only(
      {"min_rank", "max_rank", "min_extent", "max_extent", "multiple_of", "max_elements"});
  Limits limits;
  const auto read = [&](std::string_view key, std::uint64_t& limit, std::uint64_t least,
                        std::uint64_t most) {
    if (const auto value = field.find(key)) limit = value->natural(least, most);
  };
  read("min_rank", limits.min_rank, 0, 4);
  read("max_rank", limits.max_rank, limits.min_rank, UINT32_MAX);
  read("min_extent", limits.min_extent, 0, UINT32_MAX);
  read("max_extent", limits.max_extent, std::max<std::uint64_t>(limits.min_extent, 1), UINT32_MAX);
  read("multiple_of", limits.multiple_of, 1, limits.max_extent);
  read("max_elements", limits.max_elements, 1, UINT64_MAX);
  return limits;
}

bool is_gpu(const Field& device) {
  if (device.text() != "cpu" && device.text() != "cuda") device.fail(R"(expected "cpu" or "cuda")");
  return device.text() == "cuda";
}

/// A name, or an object with a name and the ops that have it.
void read_allowance(const Field& field, const Catalogue& ops, Declaration& declared) {
  if (!field.is_object()) return declared.rules.allow(field.parsed(allowance_named));
  field.allow_only({"name", "ops"});
  std::ranges::copy(
      read_ops(field.at("ops"), ops),
      std::back_inserter(declared.op_allowances[field.at("name").parsed(allowance_named)]));
}

}  // namespace

Rules Declaration::rules_for(const Spec& op) const {
  Rules own = rules;
  for (const auto& [allowance, allowed] : op_allowances) {
    if (includes(allowed, op)) own.allow(allowance);
  }
  return own;
}

void Declaration::apply(const Overrides& overrides) {
  rules = overrides.applied_to(rules);
  if (overrides.drops_declared()) op_allowances.clear();
}

std::string show_rules(const Declaration& target) {
  std::string text = show(target.rules);
  for (const auto& [allowance, ops] : target.op_allowances) {
    std::vector<Op> others = target.ops;
    std::erase_if(others, [&](const Op& op) { return includes(ops, *op); });
    const bool is_most = !others.empty() && others.size() < ops.size();
    text += fmt::format("; {} for {}{}", name(allowance), is_most ? "all but " : "",
                        list_ops(is_most ? others : ops));
  }
  return text;
}

bool Declaration::takes_shape(const Dims& shape, bool is_index) const {
  const auto fits = [this](std::uint64_t size) {
    return limits.min_extent <= size && size <= limits.max_extent && size % limits.multiple_of == 0;
  };
  return (is_index || (limits.min_rank <= shape.size() && shape.size() <= limits.max_rank)) &&
         std::ranges::all_of(shape, fits) && takes_output(shape);
}

bool Declaration::takes_arguments(const Spec& op, const Arguments& arguments) const {
  const auto is_small = [this](const auto& shape) {
    return shape.size() <= limits.max_rank && std::ranges::all_of(shape, [this](auto size) {
             return std::cmp_less_equal(size, limits.max_extent);
           });
  };
  return std::ranges::all_of(op.signature().parameters, [&](const Parameter& parameter) {
    const auto given = arguments.find(parameter.name);
    switch (parameter.type) {
      case ParameterType::Shape: return takes_shape(std::get<Dims>(given->second), false);
      case ParameterType::OutputShape: return is_small(std::get<Dims>(given->second));
      case ParameterType::Sizes: return is_small(std::get<Integers>(given->second));
      default: return true;
    }
  });
}

bool Declaration::takes_output(const Dims& shape) const {
  if (const std::uint64_t count = element_count(shape); count > 0)
    return count <= limits.max_elements;
  Dims others = shape;
  std::erase(others, 0);
  return takes_oversized_empties() || element_count(others) <= oracle::shape::kProvedCapacity;
}

const Declaration& library_declaration() {
  static const Declaration kDeclaration = [] {
    const std::span ops = built_in_ops().all();
    Declaration all{.ops = {ops.begin(), ops.end()},
                    .splits = true,
                    .can = {.windows = true,
                            .any_request = true,
                            .sees_large_flag = true,
                            .refuses_before_writing = true,
                            .uses_executor = true,
                            .fast = true},
                    .chooses_rules = false};
    for (const auto& [refusal, text] : kRefusalNames) all.refusals.push_back(refusal);
    return all;
  }();
  return kDeclaration;
}

Declaration parse_declaration(std::string_view text, const Catalogue& ops) {
  const nlohmann::json tree = parse_json(text);
  const Field root(tree);
  root.allow_only({"name", "ops", "order", "allowances", "refusals", "strided", "splits",
                   "alignment", "limits", "reuse", "device"});
  Declaration declared{.ops = read_ops(root.at("ops"), ops)};
  if (const auto name = root.find("name")) declared.name = name->text();
  if (const auto order = root.find("order")) declared.rules.order = order->parsed(order_named);
  if (const auto allowances = root.find("allowances")) {
    for (std::size_t at = 0; at < allowances->size(); ++at) {
      read_allowance(allowances->element(at), ops, declared);
    }
  }
  if (const auto refusals = root.find("refusals")) declared.refusals = refusals->list(read_refusal);
  if (const auto strided = root.find("strided")) declared.strided = strided->flag();
  if (const auto splits = root.find("splits")) declared.splits = splits->flag();
  if (const auto device = root.find("device")) declared.on_gpu = is_gpu(*device);
  if (const auto alignment = root.find("alignment")) {
    declared.alignment = alignment->natural(1, kMaxAlignment);
    if (!std::has_single_bit(declared.alignment)) alignment->fail("expected a power of two");
  }
  if (const auto limits = root.find("limits")) declared.limits = read_limits(*limits);
  if (const auto reuse = root.find("reuse")) declared.reuse = reuse->natural(1, kMaxReuse);
  return declared;
}

}  // namespace tensorlaws
