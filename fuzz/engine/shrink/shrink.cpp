#include "engine/shrink/shrink.h"

#include <algorithm>
#include <bit>

#include "engine/shrink/search.h"
#include "engine/shrink/tied_axes.h"
#include "engine/spec/program/program.h"
#include "engine/spec/spec.h"
#include "engine/support/interrupt.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

/// In elements copied and steps of the oracle: some seconds in all.
constexpr double kMaxWork = 0x1p29;
constexpr double kWorkPerCall = 0x1p15;
constexpr double kMaxStepsCounted = 0x1p22;

/// Limits for long lists of earlier calls: the total number of calls to make, and the longest list
/// whose calls are each shrunk.
constexpr std::size_t kMostEarlierCalls = 1 << 15;
constexpr std::size_t kMostShrunkCalls = 4;

bool fits_a_file(const Case& test) {
  const Request& request = test.request;
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    const Input& input = request.inputs[at];
    if (request.op->signature().inputs[at].type == InputType::IndexList &&
        input.shape != Dims{static_cast<std::uint32_t>(data_size(input))}) {
      return false;
    }
  }
  return true;
}

/// The axes of size 0, in the request's shapes and in its outputs'.
std::size_t empty_axes(const Request& request, const Specification& specified) {
  std::size_t count = 0;
  for (const Dims* shape : all_shapes(request)) count += std::ranges::count(*shape, 0U);
  for (std::size_t at = 0; specified && at < specified->size(); ++at)
    count += std::ranges::count((*specified)[at].shape, 0U);
  return count;
}

/// Inputs that lie in one buffer change together.
void follow_shared_inputs(const Request& before, Case& changed) {
  std::vector<Input>& inputs = changed.request.inputs;
  for (std::size_t one = 0; one < inputs.size(); ++one) {
    if (inputs[one].bytes == before.inputs[one].bytes) continue;
    for (std::size_t other = one + 1; other < inputs.size(); ++other) {
      // With only two inputs, they must be the shared pair.
      const bool were_one =
          inputs.size() == 2 || before.inputs[one].bytes == before.inputs[other].bytes;
      if (were_one && changed.layout.view_of(one) == changed.layout.view_of(other) &&
          inputs[one].type == inputs[other].type &&
          data_size(inputs[one]) == data_size(inputs[other])) {
        inputs[other].bytes = inputs[one].bytes;
      }
    }
  }
}

void expand_where_small(Request& request) {
  for (Input& input : request.inputs) {
    if (!is_float(input.type) || data_size(input) <= kMostListedElements) expand(input);
  }
}

void simplify_op(Search& search) {
  std::optional<Case> simpler = search.shapes().simpler_op(search.best());
  if (!simpler || search.offer(*simpler) || simpler->after.empty()) return;
  Case& earlier = simpler->after.front();
  earlier = search.shapes().simpler_op(earlier).value_or(earlier);
  search.offer(*std::move(simpler));
}

}  // namespace

Search::Search(Case failing, const ShapeGenerators& shapes, const StillFails& still_fails)
    : best_(std::move(failing)), shapes_(shapes), still_fails_(still_fails) {
  const Specification specified = specify(best_.request);
  if (!specified) refusal_ = specified.error();
  empty_axes_ = empty_axes(best_.request, specified);
}

bool Search::is_spent() const { return work_ > kMaxWork || interrupted(); }

void Search::refit(Case& candidate) const {
  if (refusal_) return;
  shapes_.refit(candidate.request);
  for (Case& earlier : candidate.after) shapes_.refit(earlier.request);
}

bool Search::offer(Case candidate) {
  if (is_spent() || !std::ranges::all_of(candidate.after, fits_a_file) || !fits_a_file(candidate))
    return false;
  for (Case& earlier : candidate.after) {
    if (const Specification before = specify(earlier.request); before && earlier.request.window) {
      earlier.request.window->count = std::min(earlier.request.window->count, cell_count(*before));
    }
  }
  expand_where_small(candidate.request);
  for (const Input& input : candidate.request.inputs)
    work_ += static_cast<double>(data_size(input)) / 4;
  const Specification specified = specify(candidate.request);
  if ((specified ? std::nullopt : std::optional(specified.error())) != refusal_) return false;
  // An empty tensor in a finding would suggest that the fault needs one.
  const std::size_t empty = empty_axes(candidate.request, specified);
  if (empty > empty_axes_) return false;
  if (specified) {
    std::uint64_t slots = cell_count(*specified);
    if (candidate.request.window) {
      candidate.request.window->count = std::min(candidate.request.window->count, slots);
      slots = candidate.request.window->slots();
    }
    // Dropping the window of a very large output would make the case far more expensive.
    if (slots > std::uint64_t{1} << 22U && best_.request.window && !candidate.request.window)
      return false;
    if (slots > kMaxElements) return false;
    const auto size = static_cast<double>(slots);
    const Output& costliest = *std::ranges::max_element(*specified, {}, &Output::steps_per_cell);
    work_ += std::min(2 * size, kMaxStepsCounted / 4 + size / 2) +
             std::min(size * static_cast<double>(costliest.steps_per_cell) / 4, kMaxStepsCounted);
  }
  work_ += kWorkPerCall + (candidate.request.program ? 2 * candidate.request.program->cost() : 0);
  if (!still_fails_(candidate)) return false;
  best_ = std::move(candidate);
  empty_axes_ = empty;
  ++successes_;
  return true;
}

bool Search::try_change(const std::function<void(Case&)>& change) {
  if (is_spent()) return false;
  Case candidate = best_;
  change(candidate);
  if (candidate.layout.shared) follow_shared_inputs(best_.request, candidate);
  return offer(std::move(candidate));
}

void lower(Search& search, std::uint64_t value,
           const std::function<void(Case&, std::uint64_t)>& set) {
  const auto try_value = [&](std::uint64_t lesser) {
    if (!search.try_change([&](Case& candidate) { set(candidate, lesser); })) return false;
    value = lesser;
    return true;
  };
  for (std::uint64_t least = 0; least < std::min<std::uint64_t>(value, 3); ++least) {
    if (try_value(least)) return;
  }
  for (std::uint64_t step = std::bit_floor(value); step > 0; step /= 2) {
    if (step + 2 < value) try_value(value - step);
  }
}

namespace {

Case shrink_one_call(Case start, const ShapeGenerators& shapes, const StillFails& still_fails) {
  Search search(std::move(start), shapes, still_fails);
  try {
    std::uint64_t before = 0;
    const auto cut_sizes = search.best().request.program ? cut_dimensions : cut_axes;
    // Only in the first round are the values rich enough to fail in any shape.
    bool is_first_round = true;
    do {
      before = search.successes();
      simplify_schedule(search);
      if (!search.best().request.program) {
        simplify_window(search);
        if (is_first_round) spread_over_inputs(search);
      }
      cut_sizes(search);
      lower_together(search);
      if (std::exchange(is_first_round, false) && trade_dimensions(search)) cut_sizes(search);
      if (!search.best().request.program) {
        fill_empty_axes(search);
        drop_axes(search);
        simplify_op(search);
        simplify_arguments(search);
      }
      simplify_data(search);
    } while (search.successes() > before);
  } catch (const Interrupted&) {
    return search.best();
  }
  return search.best();
}

}  // namespace

Case shrink(const Case& failing, const ShapeGenerators& shapes, const StillFails& still_fails) {
  // The passes know only of the latest earlier call. Those before it are put back for each try.
  Case start = failing;
  std::vector<Case> first_calls = std::move(start.after);
  start.after.clear();
  if (!first_calls.empty()) {
    start.after = {std::move(first_calls.back())};
    first_calls.pop_back();
  }
  start.expect.reset();
  const auto whole = [&](Case candidate) {
    candidate.after.insert(candidate.after.begin(), first_calls.begin(), first_calls.end());
    return candidate;
  };
  std::size_t calls = 0;
  expand_where_small(start.request);
  for (Case& earlier : start.after) earlier = expanded(std::move(earlier));
  Case small = whole(shrink_one_call(start, shapes, [&](const Case& candidate) {
    if (first_calls.empty()) return still_fails(candidate);
    calls += first_calls.size();
    return calls < kMostEarlierCalls && still_fails(whole(candidate));
  }));

  if (small.after.size() > kMostShrunkCalls) {
    // Perhaps only the number of earlier calls matters.
    Case alike = small;
    std::ranges::fill(alike.after, bare_call(small));
    return still_fails(alike) ? alike : small;
  }
  for (std::size_t at = small.after.size(); at-- > 0;) {
    small.after[at] = shrink_one_call(expanded(small.after[at]), shapes, [&](const Case& earlier) {
      Case candidate = small;
      candidate.after[at] = earlier;
      return still_fails(candidate);
    });
  }
  return small;
}

}  // namespace tensorlaws
