#include "engine/case/declaration.h"

#include <bit>

#include "engine/case/values.h"
#include "engine/spec/program/program_op.h"
#include "engine/support/json_field.h"
#include "engine/support/json_text.h"
#include "extension/request.h"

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

Limits read_limits(const Field& field, std::size_t most_rank) {
  field.allow_only(
      {"min_rank", "max_rank", "min_extent", "max_extent", "multiple_of", "max_elements"});
  Limits limits;
  const auto read = [&](std::string_view key, std::uint64_t& limit, std::uint64_t least,
                        std::uint64_t most) {
    if (const auto value = field.find(key)) limit = value->natural(least, most);
  };
  read("min_rank", limits.min_rank, 0, most_rank);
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
  if (!field.is_object())
    return field.parsed([&](std::string_view text) { declared.rules.allow(text); });
  field.allow_only({"name", "ops"});
  for (const Allowance allowance : field.at("name").parsed(allowances_named)) {
    std::ranges::copy(read_ops(field.at("ops"), ops),
                      std::back_inserter(declared.op_allowances[allowance]));
  }
}

const std::vector<DType> kFloat8Types{DType::Float8E4M3, DType::Float8E5M2};

/// True, false, or the types that it holds for.
std::vector<DType> read_saturating(const Field& field) {
  if (!field.is_list() && !field.is_text())
    return field.flag() ? kFloat8Types : std::vector<DType>{};
  std::vector<DType> types = read_float_types(field);
  if (!std::ranges::all_of(types, is_float8)) field.fail("only a cast to float8 saturates");
  return types;
}

DeclaredTypes read_types(const Field& root) {
  DeclaredTypes types;
  if (const auto inputs = root.find("dtype")) types.inputs = read_float_types(*inputs);
  if (const auto out = root.find("out_dtype")) types.out = out->parsed(float_type_named);
  if (const auto index = root.find("index_dtype")) types.index = index->parsed(index_type_named);
  if (const auto saturate = root.find("saturate")) types.saturating = read_saturating(*saturate);
  return types;
}

/// What a target gets only if it asks for it.
void read_extensions(const Field& root, Declaration& declared) {
  const auto read = [&](std::string_view key, bool is_possible, std::string_view otherwise) {
    if (root.is_set(key) && !is_possible) root.at(key).fail(otherwise);
    return root.is_set(key);
  };
  declared.negative_strides = read("negative_strides", declared.strided, "it needs strided too");
  declared.overlapping = read("overlapping", declared.strided, "it needs strided too");
  declared.strided_outputs = root.is_set("strided_outputs");
  declared.high_ranks =
      read("high_ranks", !declared.refuses(Refusal::RankExceeded),
           "a target cannot both take ranks above 4 and refuse them as RankExceeded");
  declared.concurrent = read("concurrent", !declared.on_gpu, "it is only for the CPU");
}

/// The types that are written in `inputs` become the declared ones.
void add_usage(const UsageText& text, bool has_dtype, Declaration& target) {
  target.usage.add(text);
  const auto op = std::ranges::find_if(target.ops, [&](const Op& one) {
    return !has_programs(*one) && std::ranges::all_of(text.inputs, [&](const auto& input) {
      return std::ranges::count(one->signature().inputs, input.first, &InputSlot::name) > 0;
    });
  });
  if (text.inputs.empty() || op == target.ops.end()) return;
  std::vector<DType> floats;
  for (const InputSlot& slot : (*op)->signature().inputs) {
    const std::optional<DType> type = target.usage.type_of(slot.name);
    if (slot.is_index()) {
      if (type) target.types.index = index_type_named(name(*type));
      continue;
    }
    const DType declared = target.types.input(floats.size());
    const bool is_like_first = !floats.empty() && !text.inputs.contains(slot.name) && !has_dtype;
    floats.push_back(type            ? float_type_named(name(*type))
                     : is_like_first ? floats.front()
                                     : declared);
    if (has_dtype && floats.back() != declared)
      throw UserError("inputs has {} for {}, but dtype has {}", name(floats.back()), slot.name,
                      name(declared));
  }
  target.types.inputs = floats;
}

void require_sendable_types(const Declaration& target) {
  std::size_t most_inputs = 1;
  for (const Op& op : target.ops) {
    const auto floats =
        std::ranges::count(op->signature().inputs, InputType::Values, &InputSlot::type);
    most_inputs = std::max<std::size_t>(most_inputs, floats);
  }
  if (target.types.inputs.size() > most_inputs) {
    throw UserError(
        "dtype names {} types, but {} at most {}; give one type, or one for each float input",
        target.types.inputs.size(),
        target.ops.size() == 1 ? target.ops.front()->name() + " takes" : "the ops take",
        most_inputs);
  }
  const std::vector<DType>& taken = target.can.float_types;
  const auto require_taken = [&](DType type) {
    if (taken.empty() || std::ranges::count(taken, type) > 0) return;
    throw UserError("this target does not take {}", name(type));
  };
  require_taken(target.types.output());
  for (const DType type : target.types.inputs) {
    require_taken(type);
    if (!target.values || finite_part(*target.values, type)) continue;
    throw UserError("values: no finite {} is from {} to {}", name(type), target.values->least,
                    target.values->most);
  }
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
  if (!overrides.dtypes.empty()) {
    types.inputs = overrides.dtypes;
    types.out.reset();
  }
  limits.max_elements = std::min(limits.max_elements, overrides.max_elements.value_or(UINT64_MAX));
  add_usage(overrides.usage, !overrides.dtypes.empty(), *this);
  if (overrides.out_dtype) types.out = overrides.out_dtype;
  if (overrides.saturate) types.saturating = kFloat8Types;
  if (overrides.values) values = overrides.values;
  require_sendable_types(*this);
}

std::string show_rules(const Declaration& target) {
  std::string text = show(target.rules);
  for (const auto& [allowance, ops] : target.op_allowances) {
    if (needs_narrow_type(allowance) && !target.types.has_narrow()) continue;
    std::vector<Op> others = target.ops;
    std::erase_if(others, [&](const Op& op) { return includes(ops, *op); });
    const bool is_most = !others.empty() && others.size() < ops.size();
    text += fmt::format("; {} for {}{}", name(allowance), is_most ? "all but " : "",
                        list_ops(is_most ? others : ops));
  }
  return text;
}

std::size_t Declaration::most_rank() const {
  return std::min(limits.max_rank,
                  high_ranks ? oracle::request::kHighRank : oracle::shape::kProvedRank);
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

bool Declaration::takes_types(const Request& request) const {
  // A reference has types of its own, and a program never saturates.
  if (request.program) return request.op->name() == kReferenceOp || types.fit(request);
  if (request.overflow != types.overflow_of(request.out_type)) return false;
  if (can.float_types.empty()) return types.fit(request);
  const auto is_taken = [this](DType type) {
    return !is_float(type) || std::ranges::count(can.float_types, type) > 0;
  };
  return is_taken(request.out_type) && std::ranges::all_of(request.inputs, is_taken, &Input::type);
}

bool Declaration::takes_values(const Input& input) const {
  const Elements elements = input.elements();
  if (!is_float(input.type)) {
    return types.index == DType::Int64 || input.type != DType::Int64 ||
           std::ranges::all_of(input.indices(), [](std::int64_t index) {
             return std::in_range<std::int32_t>(index);
           });
  }
  if (!values) return true;
  if (input.seeded) {
    const std::optional<Interval>& within = input.seeded->within;
    return within && values->holds(within->least) && values->holds(within->most);
  }
  for (std::uint64_t at = 0; at < elements.size(); ++at) {
    if (!values->holds(elements[at].as_float())) return false;
  }
  return true;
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
                            .fast = true,
                            .float_types = {DType::Float32}},
                    .chooses_rules = false};
    for (const auto& [refusal, text] : kRefusalNames) all.refusals.push_back(refusal);
    return all;
  }();
  return kDeclaration;
}

Declaration parse_declaration(std::string_view text, const Catalogue& ops) {
  const nlohmann::json tree = parse_json(text);
  const Field root(tree);
  root.allow_only({"name",        "ops",
                   "order",       "allowances",
                   "refusals",    "strided",
                   "splits",      "alignment",
                   "limits",      "reuse",
                   "device",      "dtype",
                   "out_dtype",   "index_dtype",
                   "saturate",    "values",
                   "precision",   "negative_strides",
                   "overlapping", "strided_outputs",
                   "high_ranks",  "concurrent",
                   "inputs",      "sizes",
                   "arguments"});
  Declaration declared{.ops = read_ops(root.at("ops"), ops)};
  if (const auto name = root.find("name")) declared.name = name->text();
  if (const auto order = root.find("order")) declared.rules.order = order->parsed(order_named);
  if (const auto precision = root.find("precision"))
    declared.rules.precision = precision->parsed(precision_named);
  if (const auto allowances = root.find("allowances")) {
    for (std::size_t at = 0; at < allowances->size(); ++at) {
      read_allowance(allowances->element(at), ops, declared);
    }
  }
  if (const auto refusals = root.find("refusals")) declared.refusals = refusals->list(read_refusal);
  if (const auto strided = root.find("strided")) declared.strided = strided->flag();
  if (const auto splits = root.find("splits")) declared.splits = splits->flag();
  if (const auto device = root.find("device")) declared.on_gpu = is_gpu(*device);
  read_extensions(root, declared);
  if (const auto alignment = root.find("alignment")) {
    declared.alignment = alignment->natural(1, kMaxAlignment);
    if (!std::has_single_bit(declared.alignment)) alignment->fail("expected a power of two");
  }
  if (const auto limits = root.find("limits"))
    declared.limits = read_limits(*limits, declared.most_rank());
  if (const auto reuse = root.find("reuse")) declared.reuse = reuse->natural(1, kMaxReuse);
  declared.types = read_types(root);
  add_usage(read_usage(root), root.find("dtype").has_value(), declared);
  if (const auto values = root.find("values")) declared.values = read_interval(*values);
  require_sendable_types(declared);
  return declared;
}

}  // namespace tensorlaws
