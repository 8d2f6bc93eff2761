// Shrinks how a request is run.
#include <algorithm>

#include "ops/op.h"
#include "shrink/search.h"

namespace tensorlaws {
namespace {

/// Keeps half of the pieces at the size that they have, for a fault that depends on that size.
bool drop_half_of_the_pieces(Search& search) {
  const Case& best = search.best();
  const Specification specified = best.op->specify(best);
  if (!specified) return false;
  const std::uint64_t cells = element_count(specified->shape);
  const Window whole = best.window.value_or(Window{depth_for(cells), cells, 0});
  const int splits = std::min(best.schedule.splits.value_or(0), whole.depth);
  const auto try_half = [&](std::uint64_t base) {
    return search.try_change([&](Case& c) {
      c.window = Window{whole.depth - 1, whole.count, base};
      c.schedule.splits = splits - 1;
    });
  };
  return splits > 0 && (try_half(whole.base) || try_half(whole.base + whole.slots() / 2));
}

}  // namespace

void simplify_schedule(Search& search) {
  const Schedule& schedule = search.best().schedule;
  if (search.best().large) search.try_change([](Case& c) { c.large = false; });
  if (schedule.fence != Fence::None) {
    search.try_change([](Case& c) { c.schedule.fence = Fence::None; });
  }
  if (!search.best().after.empty()) search.try_change([](Case& c) { c.after.clear(); });
  if (schedule.splits) search.try_change([](Case& c) { c.schedule.splits.reset(); });
  // One thread makes a finding about the order of pieces repeat every time.
  if (schedule.threads && !schedule.splits) {
    search.try_change([](Case& c) { c.schedule.threads.reset(); });
  }
  lower(search, schedule.threads.value_or(1) - 1,
        [](Case& c, std::uint64_t more) { c.schedule.threads = 1 + static_cast<int>(more); });
  lower(search, schedule.splits.value_or(0),
        [](Case& c, std::uint64_t splits) { c.schedule.splits = static_cast<int>(splits); });
  lower(search, schedule.offset,
        [](Case& c, std::uint64_t offset) { c.schedule.offset = static_cast<int>(offset); });
}

void simplify_window(Search& search) {
  const auto current = [&] { return search.best().window.value_or(Window{}); };
  const auto try_window = [&](const Window& window) {
    return search.try_change([&](Case& c) { c.window = window; });
  };
  while (drop_half_of_the_pieces(search)) {
  }
  if (!search.best().window || search.try_change([](Case& c) { c.window.reset(); })) return;
  while (current().depth > 0) {
    const Window low{current().depth - 1, current().count, current().base};
    if (!try_window(low) && !try_window({low.depth, low.count, low.base + low.slots()})) break;
  }
  // Moves the count along with the base, then each alone.
  lower(search, current().base, [from = current()](Case& c, std::uint64_t base) {
    c.window = Window{from.depth, from.count - std::min(from.count, from.base - base), base};
  });
  lower(search, current().base, [from = current()](Case& c, std::uint64_t base) {
    c.window = Window{from.depth, from.count, base};
  });
  lower(search, current().count, [from = current()](Case& c, std::uint64_t count) {
    c.window = Window{from.depth, count, from.base};
  });
}

}  // namespace tensorlaws
