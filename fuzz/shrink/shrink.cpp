#include "shrink/shrink.h"

#include <algorithm>
#include <bit>

#include "case/seeded.h"
#include "ops/op.h"
#include "shrink/search.h"
#include "support/interrupt.h"

namespace tensorlaws {
namespace {

/// In elements copied and steps of the oracle: some seconds in all.
constexpr double kMaxWork = 0x1p29;
constexpr double kWorkPerCall = 0x1p15;
constexpr double kMaxStepsCounted = 0x1p22;

/// Of a long list of earlier calls: how many are made in all, and up to how many are each shrunk.
constexpr std::size_t kMostEarlierCalls = 1 << 15;
constexpr std::size_t kMostShrunkCalls = 4;

bool fits_a_file(const Case& request) {
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    const Input& input = request.inputs[at];
    if (request.op->signature().inputs[at].type == InputType::IndexList &&
        input.shape != Dims{static_cast<std::uint32_t>(data_size(input))}) {
      return false;
    }
  }
  return true;
}

bool same_data(const Input& one, const Input& other) {
  const auto bytes = [](const auto& data) { return std::as_bytes(std::span(data)); };
  return std::ranges::equal(std::visit(bytes, one.data), std::visit(bytes, other.data));
}

void simplify_op(Search& search) {
  std::optional<Case> plainer = search.best().op->as_plainer_op(search.best());
  if (!plainer || search.offer(*plainer) || plainer->after.empty()) return;
  Case& earlier = plainer->after.front();
  earlier = earlier.op->as_plainer_op(earlier).value_or(earlier);
  search.offer(*std::move(plainer));
}

}  // namespace

Search::Search(Case failing, const StillFails& still_fails)
    : best_(std::move(failing)), still_fails_(still_fails) {
  if (const Specification specified = best_.op->specify(best_); !specified) {
    refusal_ = specified.error();
  }
}

bool Search::is_spent() const { return work_ > kMaxWork || interrupted(); }

void Search::refit(Case& candidate) const {
  if (refusal_) return;
  candidate.op->refit(candidate);
  for (Case& earlier : candidate.after) earlier.op->refit(earlier);
}

bool Search::offer(Case candidate) {
  if (is_spent() || !std::ranges::all_of(candidate.after, fits_a_file) || !fits_a_file(candidate))
    return false;
  for (Case& earlier : candidate.after) {
    if (const Specification before = earlier.op->specify(earlier); before && earlier.window) {
      earlier.window->count = std::min(earlier.window->count, element_count(before->shape));
    }
  }
  for (const Input& input : candidate.inputs) work_ += static_cast<double>(data_size(input)) / 4;
  const Specification specified = candidate.op->specify(candidate);
  if ((specified ? std::nullopt : std::optional(specified.error())) != refusal_) return false;
  if (specified) {
    std::uint64_t slots = element_count(specified->shape);
    if (candidate.window) {
      candidate.window->count = std::min(candidate.window->count, slots);
      slots = candidate.window->slots();
    }
    // Without its window a vast output would be the opposite of simpler.
    if (slots > std::uint64_t{1} << 22U && best_.window && !candidate.window) return false;
    if (slots > kMaxElements) return false;
    const auto size = static_cast<double>(slots);
    work_ += 2 * size +
             std::min(size * static_cast<double>(specified->steps_per_cell) / 4, kMaxStepsCounted);
  }
  work_ += kWorkPerCall;
  if (!still_fails_(candidate)) return false;
  best_ = std::move(candidate);
  ++successes_;
  return true;
}

bool Search::try_change(const std::function<void(Case&)>& change) {
  if (is_spent()) return false;
  Case candidate = best_;
  change(candidate);
  // Two inputs in one buffer change together.
  const Input& first = candidate.inputs.front();
  Input& last = candidate.inputs.back();
  if (candidate.schedule.shared && !last.view && first.data.index() == last.data.index() &&
      data_size(first) == data_size(last) && !same_data(first, best_.inputs.front())) {
    last.data = first.data;
  }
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

Case shrink_request(Case start, const StillFails& still_fails) {
  Search search(std::move(start), still_fails);
  try {
    std::uint64_t before = 0;
    do {
      before = search.successes();
      simplify_schedule(search);
      simplify_window(search);
      cut_axes(search);
      drop_axes(search);
      simplify_op(search);
      simplify_arguments(search);
      simplify_data(search);
    } while (search.successes() > before);
  } catch (const Interrupted&) {
    return search.best();
  }
  return search.best();
}

}  // namespace

Case shrink(const Case& failing, const StillFails& still_fails) {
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
  Case small = whole(shrink_request(expanded(std::move(start)), [&](const Case& candidate) {
    if (first_calls.empty()) return still_fails(candidate);
    calls += first_calls.size();
    return calls < kMostEarlierCalls && still_fails(whole(candidate));
  }));

  if (small.after.size() > kMostShrunkCalls) {
    // Perhaps only their number counts.
    Case alike = small;
    std::ranges::fill(alike.after,
                      Case{.op = small.op, .inputs = small.inputs, .arguments = small.arguments});
    return still_fails(alike) ? alike : small;
  }
  for (std::size_t at = small.after.size(); at-- > 0;) {
    small.after[at] = shrink_request(expanded(small.after[at]), [&](const Case& earlier) {
      Case candidate = small;
      candidate.after[at] = earlier;
      return still_fails(candidate);
    });
  }
  return small;
}

}  // namespace tensorlaws
