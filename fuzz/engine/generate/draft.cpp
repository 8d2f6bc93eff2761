#include "engine/generate/draft.h"

#include <algorithm>

#include "engine/generate/data.h"
#include "engine/generate/fit.h"
#include "engine/spec/program/program_op.h"
#include "engine/support/error.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kLargestIndex = 1 << 25;

std::uint64_t largest_input(const Draft& draft) {
  return draft.shapes.empty() ? 0
                              : element_count(std::ranges::max(draft.shapes, {}, element_count));
}

bool is_within_limits(const Spec& op, const Draft& draft, const Declaration& target) {
  for (std::size_t at = 0; at < draft.shapes.size(); ++at) {
    const bool is_index = op.signature().inputs[at].is_index();
    if (!target.takes_shape(draft.shapes[at], is_index)) return false;
  }
  return target.takes_arguments(op, draft.arguments) && target.takes_output(draft.output);
}

/// A hollow request with what `specify` needs: floats that seem to be there, and indices of 0.
Request specifiable(Request request) {
  request.large = true;
  for (Input& input : request.inputs) {
    if (is_float(input.type)) {
      input.seeded = Seeded{"dense"};
    } else {
      input.resize(std::min(element_count(input.shape), kLargestIndex));
    }
  }
  for (const auto& [name, type] : request.op->signature().parameters) {
    if (type == ParameterType::Scalar) request.arguments.emplace(name, 0.0F);
    if (type == ParameterType::Flag) request.arguments.emplace(name, false);
  }
  return request;
}

/// Puts in the fixed arguments, fits the others to the shapes, and lets the oracle say what
/// follows.
std::expected<Draft, std::string> reconciled(const Op& op, Draft draft, const Given& given,
                                             const ShapeGenerators& shapes,
                                             const Declaration& target) {
  for (const auto& [name, argument] : given.arguments) draft.arguments[name] = argument;
  // The oracle reads every index, and no case can afford so many.
  if (draft.index_bound > 0 && element_count(draft.shapes.back()) > kLargestIndex) {
    draft.output = draft.shapes.back();
    return draft;
  }
  Request request = specifiable(hollow_request(op, draft, target));
  shapes.refit(request);
  const Specification specified = specify(request);
  if (!specified)
    return std::unexpected(
        fmt::format("{} is refused as {}", describe(request), name(specified.error())));
  if (!target.usage.sizes_in(request)) {
    return std::unexpected(fmt::format(
        "{} does not fit them; each name must be the only new one in some size, which grows with it",
        describe(request)));
  }
  for (auto& [name, argument] : draft.arguments) argument = request.arguments.at(name);
  draft.output = specified->front().shape;
  draft.terms = saturated(specified->front().steps_per_cell);
  if (draft.index_bound > 0) draft.index_bound = operand_shape(request)[axis_of(request).value()];
  return draft;
}

std::expected<Draft, std::string> draft_or_reason(const Op& op, Sizes& sizes,
                                                  const ShapeGenerators& shapes,
                                                  const Declaration& target) {
  if (!is_restricted(target)) return shapes.draft(*op, sizes);
  if (!sizes.follow_usage(*op)) return std::unexpected("a size is negative or too large");
  std::expected<Draft, std::string> draft = shapes.draft(*op, sizes);
  if (!target.usage.empty() || shapes.can_refit(*op))
    draft = reconciled(op, *std::move(draft), sizes.given(), shapes, target);
  if (!draft || is_within_limits(*op, *draft, target) ||
      largest_tensor(*draft) > target.limits.max_elements)
    return draft;
  return std::unexpected(describe(specifiable(hollow_request(op, *draft, target))) +
                         " is outside the limits");
}

bool suits(const Spec& op, const Draft& draft, Scale scale, const Focus& focus) {
  const std::uint64_t cells = element_count(draft.output);
  return largest_input(draft) <= kMaxDrawnElements &&
         (scale == Scale::WindowOnly || cells <= kMaxWholeOutput) &&
         ((scale != Scale::AllAxesLarge && !is_restricted(*focus.target)) ||
          products_of(op, draft) <= focus.most_products) &&
         cells <= focus.most_cells && (cells == 0 || draft.terms <= focus.most_terms) &&
         is_within_limits(op, draft, *focus.target);
}

/// Halves the dimensions of a draft that is too large. The limits may leave only large ones.
std::optional<Draft> cut_to_size(Choices& choices, const Op& op, const Draft& large, Scale scale,
                                 const Focus& focus) {
  constexpr std::uint64_t kMostElements = 1 << 26;
  const Declaration& target = *focus.target;
  const std::vector<Dimension> dimensions = dimensions_of(*op, target);
  std::optional<Dims> sizes = target.usage.sizes_in(hollow_request(op, large, target));
  if (!sizes) return std::nullopt;
  const std::uint64_t seed = choices.below(kSeeds);
  std::optional<Draft> least;
  do {
    SeededChoices same(seed, 0);
    const std::optional<Draft> draft = draft_of_sizes(same, op, *sizes, focus);
    if (draft && suits(*op, *draft, scale, focus)) return draft;
    if (draft) least = draft;
  } while (halve_largest(dimensions, *sizes));
  return least && largest_tensor(*least) <= kMostElements && is_within_limits(*op, *least, target)
             ? least
             : std::nullopt;
}

}  // namespace

bool is_restricted(const Declaration& target) {
  return target.limits != Limits{} || !target.usage.empty();
}

double products_of(const Spec& op, const Draft& draft) {
  if (op.signature().sums != Sums::Products) return 0;
  return static_cast<double>(element_count(draft.output)) * draft.terms;
}

std::uint64_t largest_tensor(const Draft& draft) {
  return std::max(largest_input(draft), element_count(draft.output));
}

Request hollow_request(const Op& op, const Draft& draft, const Declaration& target) {
  Request request = target.types.blank_request(op);
  request.arguments = draft.arguments;
  std::size_t rank = draft.output.size();
  for (std::size_t at = 0; at < draft.shapes.size(); ++at) {
    request.inputs[at].shape = draft.shapes[at];
    rank = std::max(rank, draft.shapes[at].size());
  }
  for (const auto& [name, argument] : draft.arguments) {
    const ParameterType type = op->signature().type_of(name);
    if (type == ParameterType::Sizes) rank = std::max(rank, std::get<Integers>(argument).size());
    if (const auto* shape = std::get_if<Dims>(&argument)) rank = std::max(rank, shape->size());
  }
  request.high_rank = target.high_ranks && rank > oracle::shape::kProvedRank;
  return request;
}

std::optional<Draft> try_draft(const Op& op, Sizes& sizes, const ShapeGenerators& shapes,
                               const Declaration& target) {
  std::expected<Draft, std::string> draft = draft_or_reason(op, sizes, shapes, target);
  return draft ? std::optional(*std::move(draft)) : std::nullopt;
}

std::optional<Draft> draft_of_sizes(Choices& choices, const Op& op, const Dims& sizes,
                                    const Focus& focus) {
  // Fixed shapes may admit only some of the arguments that the op's generator draws.
  constexpr int kTries = 32;
  Sizes planned(choices, sizes, *focus.target);
  for (int tries = 0; tries < kTries; ++tries) {
    std::optional<Draft> draft = try_draft(op, planned, *focus.shapes, *focus.target);
    // An empty slice would show nothing of those sizes.
    if (draft && element_count(draft->output) > 0 &&
        std::ranges::all_of(draft->shapes, element_count))
      return draft;
  }
  return std::nullopt;
}

/// Only the op knows which of its sizes meet in one tensor, so a draft may be too large.
Draft draw_draft(Choices& choices, const Op& op, Scale scale, const Focus& focus) {
  constexpr int kTries = 24;
  choices.begin(Part::Shapes);
  for (const Scale tried : {scale, Scale::Tiny, Scale::Small, Scale::Medium}) {
    Sizes sizes(choices, tried, *focus.target);
    if (focus.long_sum && tried == scale) sizes.fix_main_axis(*focus.long_sum);
    for (int tries = 0; tries < kTries; ++tries) {
      std::optional<Draft> draft = try_draft(op, sizes, *focus.shapes, *focus.target);
      if (draft && suits(*op, *draft, tried, focus)) return *std::move(draft);
      if (!draft || !is_restricted(*focus.target) || element_count(draft->output) == 0) continue;
      draft = cut_to_size(choices, op, *draft, tried, focus);
      if (draft) return *std::move(draft);
    }
  }
  // The target's limits leave nothing, so this one will be skipped and counted.
  Sizes tiny(choices, Scale::Tiny);
  return focus.shapes->draft(*op, tiny);
}

void require_drafts(const Focus& focus) {
  const Declaration& target = *focus.target;
  for (const Op& op : focus.ops) {
    if (target.usage.empty() || has_programs(*op) || !target.has(op)) continue;
    target.usage.require_complete(*op);
    // Sizes that are equal or 1 would hide two names that ought to be one.
    constexpr std::uint64_t kTries = 200;
    const std::vector<Dimension> dimensions = dimensions_of(*op, target);
    std::expected<Draft, std::string> draft = std::unexpected("");
    std::string reason;
    for (std::uint64_t number = 0; number < kTries && !draft; ++number) {
      SeededChoices choices(0, number);
      Dims wanted;
      for (const std::size_t place : choices.permutation(dimensions.size()))
        wanted.push_back(dimensions[wanted.size()].at_least((2 + place) * (1 + number / 8)));
      Sizes sizes = target.usage.has_inputs() ? Sizes(choices, wanted, target)
                                              : Sizes(choices, Scale::Small, target);
      draft = draft_or_reason(op, sizes, *focus.shapes, target);
      if (number == 0 && !draft) reason = draft.error();
    }
    if (!draft)
      throw UserError("inputs, sizes and arguments leave no valid case of {}: {}", op->name(),
                      reason);
  }
}

}  // namespace tensorlaws
