// Shrinks how a request is run.
#include <algorithm>

#include "engine/shrink/search.h"
#include "engine/spec/spec.h"

namespace tensorlaws {
namespace {

/// Keeps half of the pieces at the size that they have, for a fault that depends on that size.
bool drop_half_of_the_pieces(Search& search) {
  const Case& best = search.best();
  const Specification specified = specify(best.request);
  if (!specified || specified->size() > 1) return false;
  const std::uint64_t cells = cell_count(*specified);
  const Window whole = best.request.window.value_or(Window{depth_for(cells), cells, 0});
  const int splits = std::min(best.schedule.splits.value_or(0), whole.depth);
  const auto try_half = [&](std::uint64_t base) {
    return search.try_change([&](Case& c) {
      c.request.window = Window{whole.depth - 1, whole.count, base};
      c.schedule.splits = splits - 1;
    });
  };
  return splits > 0 && (try_half(whole.base) || try_half(whole.base + whole.slots() / 2));
}

using Views = std::map<std::size_t, View>;

/// Inputs that are one view of one buffer change together.
void simplify_view(Search& search, Views Layout::* views, std::size_t at) {
  if (!(search.best().layout.*views).contains(at) ||
      search.try_change([&](Case& c) { (c.layout.*views).erase(at); }))
    return;
  const auto try_view = [&](const auto& change) {
    const View before = (search.best().layout.*views).at(at);
    View simpler = before;
    change(simpler);
    if (simpler == before) return;
    search.try_change([&](Case& c) {
      for (auto& [other, view] : c.layout.*views) {
        if (other == at || (c.layout.shared && view == before)) view = simpler;
      }
    });
  };
  try_view([](View& v) { v.packed.reset(); });
  try_view([](View& v) { v.per_axis.clear(); });
  try_view([](View& v) { v.axes = View::Axes::Plain; });
  try_view([](View& v) { v.repeats = false; });
  try_view([](View& v) { v.hop = 0; });
  try_view([](View& v) { v.step = 1; });
  try_view([](View& v) { v.pad = 0; });
  try_view([](View& v) { v.pitch = 1; });
  for (std::size_t axis = 0; axis < (search.best().layout.*views).at(at).per_axis.size(); ++axis) {
    try_view([axis](View& v) { v.per_axis[axis].gap = 0; });
    try_view([axis](View& v) { v.per_axis[axis].flipped = false; });
  }
  try_view([](View& v) {
    for (std::size_t axis = 0; axis < v.per_axis.size(); ++axis)
      v.per_axis[axis].depth = static_cast<int>(axis);
  });
}

void simplify_layout(Search& search) {
  const Layout& layout = search.best().layout;
  if (search.best().schedule.twice) search.try_change([](Case& c) { c.schedule.twice = false; });
  if (layout.shared) search.try_change([](Case& c) { c.layout.shared = false; });
  if (layout.fence != Fence::None) {
    search.try_change([](Case& c) { c.layout.fence = Fence::None; });
  }
  if (layout.poison != Poison::Signalling) {
    search.try_change([](Case& c) { c.layout.poison = Poison::Signalling; });
  }
  if (!layout.offsets.empty()) search.try_change([](Case& c) { c.layout.offsets.clear(); });
  for (std::size_t at = 0; at < layout.offsets.size(); ++at) {
    lower(search, layout.offsets[at],
          [at](Case& c, std::uint64_t offset) { c.layout.offsets[at] = static_cast<int>(offset); });
  }
  if (layout.views.size() > 1) search.try_change([](Case& c) { c.layout.views.clear(); });
  const Signature& signature = search.best().request.op->signature();
  const std::size_t outputs = signature.outputs.size();
  for (std::size_t at = 0, inputs = signature.inputs.size(); at < inputs; ++at)
    simplify_view(search, &Layout::views, at);
  for (std::size_t at = 0; at < outputs; ++at) simplify_view(search, &Layout::output_views, at);
}

}  // namespace

void simplify_schedule(Search& search) {
  const Schedule& schedule = search.best().schedule;
  if (search.best().request.large) search.try_change([](Case& c) { c.request.large = false; });
  if (search.best().request.high_rank)
    search.try_change([](Case& c) { c.request.high_rank = false; });
  lower(search, schedule.callers - 1,
        [](Case& c, std::uint64_t more) { c.schedule.callers = 1 + static_cast<int>(more); });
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
  simplify_layout(search);
}

void simplify_window(Search& search) {
  const auto current = [&] { return search.best().request.window.value_or(Window{}); };
  const auto try_window = [&](const Window& window) {
    return search.try_change([&](Case& c) { c.request.window = window; });
  };
  while (drop_half_of_the_pieces(search)) {
  }
  if (!search.best().request.window || search.try_change([](Case& c) { c.request.window.reset(); }))
    return;
  while (current().depth > 0) {
    const Window low{current().depth - 1, current().count, current().base};
    if (!try_window(low) && !try_window({low.depth, low.count, low.base + low.slots()})) break;
  }
  // Moves the count along with the base, then each alone.
  lower(search, current().base, [from = current()](Case& c, std::uint64_t base) {
    c.request.window =
        Window{from.depth, from.count - std::min(from.count, from.base - base), base};
  });
  lower(search, current().base, [from = current()](Case& c, std::uint64_t base) {
    c.request.window = Window{from.depth, from.count, base};
  });
  lower(search, current().count, [from = current()](Case& c, std::uint64_t count) {
    c.request.window = Window{from.depth, count, from.base};
  });
}

}  // namespace tensorlaws
