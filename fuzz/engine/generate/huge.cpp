#include "engine/generate/huge.h"

#include <algorithm>
#include <optional>

#include "engine/generate/data.h"
#include "engine/generate/draft.h"
#include "engine/generate/order_proof.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kPast = std::uint64_t{1} << 31U;
constexpr std::uint64_t kMostElements = kPast + kPast / 4;
constexpr std::uint64_t kMostIndices = 1 << 16;
/// Bounded because the judge holds all the terms of a cell in memory.
constexpr std::uint32_t kMostTerms = 1 << 22;
constexpr double kMostProducts = 0x1p36;

/// The element counts of the inputs, and then of the output.
std::vector<std::uint64_t> sizes_of(const Draft& draft) {
  std::vector<std::uint64_t> sizes(draft.shapes.size());
  std::ranges::transform(draft.shapes, sizes.begin(), element_count);
  sizes.push_back(element_count(draft.output));
  return sizes;
}

bool is_affordable(const Spec& op, const Draft& draft) {
  const std::vector<std::uint64_t> sizes = sizes_of(draft);
  for (std::size_t at = 0; at < draft.shapes.size(); ++at) {
    if (op.signature().inputs[at].is_index() && sizes[at] > kMostIndices) {
      return false;
    }
  }
  return std::ranges::max(sizes) <= kMostElements && draft.terms <= kMostTerms &&
         products_of(op, draft) <= kMostProducts;
}

/// Of many drafts in which tensor number `tensor` is huge, one with the fewest other huge tensors.
std::optional<Draft> draw_huge_draft(Choices& choices, const Op& op, const ShapeGenerators& shapes,
                                     const Declaration& target, std::size_t tensor) {
  constexpr int kTries = 4000;
  const auto huge_tensors = [](const Draft& draft) {
    return std::ranges::count_if(sizes_of(draft), [](std::uint64_t n) { return n > kMaxElements; });
  };
  Sizes sizes(choices, Scale::PastInt32, target);
  std::optional<Draft> best;
  for (int tries = 0; tries < kTries; ++tries) {
    std::optional<Draft> draft = try_draft(op, sizes, shapes, target);
    if (draft && sizes_of(*draft)[tensor] > kPast && is_affordable(*op, *draft) &&
        largest_tensor(*draft) <= target.limits.max_elements &&
        (!best || huge_tensors(*draft) < huge_tensors(*best))) {
      best = std::move(draft);
    }
  }
  return best;
}

Request fill(Choices& choices, const Op& op, const Draft& draft, const Declaration& target) {
  Request request = hollow_request(op, draft, target);
  request.large = request.huge = true;
  for (std::size_t at = 0; at < draft.shapes.size(); ++at) {
    Input& input = request.inputs[at];
    if (is_float(input.type)) {
      input = {input.type, draft.shapes[at], Seeded{"dense", choices.below(kSeeds)}};
      continue;
    }
    input = {input.type, draft.shapes[at],
             Seeded{"uniform", choices.below(kSeeds), draft.index_bound}};
    // Only the last rows lie past 2^31, so make sure that the index picks the very last.
    expand(input);
    input.indices().back() = draft.index_bound - 1;
  }
  for (const auto& [name, type] : op->signature().parameters) {
    if (type == ParameterType::Scalar) request.arguments.emplace(name, 3.0F);
    if (type == ParameterType::Flag) request.arguments.emplace(name, false);
  }
  if (has_free_order(request, target.rules_for(*op)))
    make_order_proof(choices, draft, target, request);
  bound_values(target.values, request);
  return request;
}

}  // namespace

std::vector<Case> huge_cases(const Op& op, const ShapeGenerators& shapes, const Declaration& target,
                             std::uint64_t seed) {
  std::vector<Case> cases;
  // A program is evaluated whole, which such a size rules out.
  if (op->reference() != nullptr) return cases;
  for (std::size_t tensor = 0; tensor <= op->signature().inputs.size(); ++tensor) {
    SeededChoices choices(seed, tensor);
    if (const std::optional<Draft> draft = draw_huge_draft(choices, op, shapes, target, tensor)) {
      cases.push_back({fill(choices, op, *draft, target)});
    }
  }
  return cases;
}

}  // namespace tensorlaws
