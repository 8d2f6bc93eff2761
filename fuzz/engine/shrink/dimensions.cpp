// Shrinks the named dimensions of a request whose op has a reference.
#include <algorithm>
#include <bit>

#include "engine/shrink/cuts.h"
#include "engine/shrink/together.h"
#include "engine/spec/program/program_op.h"

namespace tensorlaws {
namespace {

/// Indices follow the axis that they index.
void follow_range(const Step& before, const Step& after, bool keeps_end, Input& input) {
  if (is_float(input.type) || !before.range || !after.range || before.range == after.range) return;
  const double skipped = keeps_end ? before.range->most - after.range->most : 0;
  for (std::uint64_t at = 0; at < input.size(); ++at) {
    if (input.elements()[at].as_integer() == after.sentinel) continue;
    const double index = input.elements()[at].as_double() - skipped;
    input.elements().set(
        at, integer_element(input.type, std::llround(std::clamp<double>(index, after.range->least,
                                                                        after.range->most))));
  }
}

/// `smaller` has no elements yet. False if an input's rank has changed.
bool fill_from(const Request& before, bool keeps_end, Request& smaller) {
  for (std::size_t at = 0; at < before.inputs.size(); ++at) {
    Input& input = smaller.inputs[at];
    if (input.shape.size() != before.inputs[at].shape.size()) return false;
    input = cropped(before.inputs[at], input.shape, keeps_end);
    follow_range(before.program->steps[at], smaller.program->steps[at], keeps_end, input);
  }
  return true;
}

/// An earlier call of the same sizes keeps them, since a cache may be keyed by them.
std::optional<Case> with_sizes(const Case& best, const Dims& sizes, bool keeps_end) {
  const std::expected<Request, std::string> blank = blank_request(best.request.op, sizes);
  if (!blank) return std::nullopt;
  Case candidate{*blank, best.layout, best.schedule, best.after};
  if (!fill_from(best.request, keeps_end, candidate.request)) return std::nullopt;
  for (Case& earlier : candidate.after) {
    if (earlier.request.op != blank->op || earlier.request.arguments != best.request.arguments)
      continue;
    fill_from(std::exchange(earlier.request, *blank), keeps_end, earlier.request);
  }
  return candidate;
}

bool try_sizes(Search& search, const Dims& sizes) {
  return std::ranges::any_of(std::array{false, true}, [&](bool keeps_end) {
    std::optional<Case> candidate =
        search.is_spent() ? std::nullopt : with_sizes(search.best(), sizes, keeps_end);
    return candidate && search.offer(*std::move(candidate));
  });
}

/// Lowers one dimension, alone or with all others that have its size.
void lower_dimension(Search& search, const Reference& reference, std::size_t at, bool with_equals) {
  const std::vector<Dimension>& dimensions = reference.description().dimensions;
  Dims sizes = reference.sizes_in(search.best().request).value();
  if (with_equals && std::ranges::count(sizes, sizes[at]) == 1) return;
  const auto number = [&] { return dimensions[at].number_of(sizes[at]); };
  const auto try_number = [&](std::uint64_t lesser) {
    Dims tried = sizes;
    for (std::size_t other = 0; other < sizes.size(); ++other) {
      if (other != at && !(with_equals && sizes[other] == sizes[at])) continue;
      tried[other] = dimensions[other].at_most(dimensions[at].size(lesser));
    }
    if (!try_sizes(search, tried)) return false;
    sizes = tried;
    return true;
  };
  for (std::uint64_t least = 0; least < std::min<std::uint64_t>(number(), 3); ++least) {
    if (try_number(least)) return;
  }
  // Powers of two keep a size's tail.
  for (std::uint64_t step = std::bit_floor(number()); step > 0; step /= 2) {
    while (step + 2 < number() && try_number(number() - step)) {
    }
  }
}

}  // namespace

Movable named_dimensions(const Search& search) {
  const Reference* reference = search.best().request.op->reference();
  if (reference == nullptr) return {};
  const Dims now = reference->sizes_in(search.best().request).value();
  return {now, [&search, reference, now](Dims sizes, bool keeps_end) {
            for (std::size_t at = 0; at < sizes.size(); ++at)
              sizes[at] = reference->description().dimensions[at].at_most(sizes[at]);
            return sizes == now ? std::nullopt : with_sizes(search.best(), sizes, keeps_end);
          }};
}

void cut_dimensions(Search& search) {
  const Reference* reference = search.best().request.op->reference();
  if (reference == nullptr) return;
  for (const bool with_equals : {false, true}) {
    for (std::size_t at = 0; at < reference->description().dimensions.size(); ++at)
      lower_dimension(search, *reference, at, with_equals);
  }
}

}  // namespace tensorlaws
