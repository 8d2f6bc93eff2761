#include "generate/generate.h"

#include <algorithm>

#include "case/file.h"
#include "generate/data.h"
#include "generate/spoil.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

/// More pieces than 2^this only cost time.
constexpr int kMaxDrawnSplits = 12;

bool has(Choices& choices, Often often, std::uint64_t one_in) {
  return often == Often::Sometimes ? choices.one_in(one_in) : often == Often::Always;
}

/// Each family gets an equal share, however many ops it has.
const Op* draw_op(Choices& choices, std::span<const Op* const> ops) {
  std::vector<std::vector<const Op*>> families;
  for (const Op* op : ops) {
    const auto family =
        std::ranges::find(families, op->signature().family,
                          [](const auto& members) { return members.front()->signature().family; });
    (family == families.end() ? families.emplace_back() : *family).push_back(op);
  }
  return choices.pick(choices.pick(families));
}

Scale draw_scale(Choices& choices, const Focus& focus) {
  const auto scale = static_cast<Scale>(choices.weighted({270, 370, 250, 40, 4, 2, 60, 4}));
  return scale == Scale::Empty ? scale : std::clamp(scale, focus.smallest, focus.largest);
}

std::uint64_t largest_input(const Draft& draft) {
  return element_count(std::ranges::max(draft.shapes, {}, element_count));
}

/// Only the op knows which of its extents meet in one tensor, so a draft may be too large.
Draft draw_draft(Choices& choices, const Op& op, Scale scale) {
  constexpr int kTries = 24;
  Sizes sizes(choices, scale);
  for (int tries = 0; tries < kTries; ++tries) {
    Draft draft = op.draft(sizes);
    const bool fits = largest_input(draft) <= kMaxDrawnElements &&
                      (scale == Scale::Vast || element_count(draft.output) <= kMaxDrawnElements);
    if (fits) return draft;
  }
  Sizes tiny(choices, Scale::Tiny);
  return op.draft(tiny);
}

void draw_data(Choices& choices, Draft& draft, Case& request) {
  const Signature& signature = request.op->signature();
  const ValueFunction& shared = draw_palette(choices);
  for (std::size_t at = 0; at < draft.shapes.size(); ++at) {
    if (signature.inputs[at].type != InputType::Values) {
      request.inputs.push_back(draw_entries(choices, draft.shapes[at], draft.entry_bound));
    } else {
      const ValueFunction& palette = choices.one_in(3) ? draw_palette(choices) : shared;
      request.inputs.push_back(draw_values(choices, draft.shapes[at], palette));
    }
  }
  request.arguments = std::move(draft.arguments);
  for (const auto& [name, type] : signature.parameters) {
    if (type == ParameterType::Word) request.arguments.emplace(name, draw_word(choices));
    if (type == ParameterType::Flag) request.arguments.emplace(name, choices.one_in(2));
  }
}

Window draw_window(Choices& choices, std::uint64_t cells) {
  const int deepest = cells > kMaxDrawnElements ? 10 : depth_for(cells) + 1;
  Window window{.depth = static_cast<int>(choices.between(0, deepest))};
  const std::uint64_t reach = std::min(window.slots(), cells);
  window.base = choices.pick<std::uint64_t>({0, choices.between(0, cells - reach),
                                             choices.between(0, cells - reach),
                                             cells - choices.between(0, reach), cells + 1});
  const std::uint64_t inside = std::min(cells, window.base + choices.between(0, reach));
  window.count = choices.pick({cells, cells, inside, inside, choices.between(0, cells)});
  return window;
}

Schedule draw_schedule(Choices& choices, Often split, int depth) {
  Schedule schedule;
  if (has(choices, split, 3)) {
    const int most = depth > kMaxDrawnSplits ? kMaxDrawnSplits : depth + 2;
    schedule.splits = static_cast<int>(choices.between(0, most));
  }
  // Without splits, the library cuts large work by the number of threads.
  if (choices.one_in(schedule.splits ? 2 : 6)) schedule.threads = choices.pick({1, 2, 3, 8});
  switch (choices.weighted({3, 3, 1, 1})) {
    case 1: schedule.offset = static_cast<int>(choices.between(1, kMaxOffset)); break;
    case 2: schedule.fence = Fence::End; break;
    case 3: schedule.fence = choices.pick({Fence::End, Fence::Start}); break;
    default: break;
  }
  return schedule;
}

}  // namespace

Case generate(Choices& choices, const Focus& focus) {
  Case request{.op = draw_op(choices, focus.ops)};
  const Scale scale = draw_scale(choices, focus);
  Draft draft = draw_draft(choices, *request.op, scale);
  const std::uint64_t cells = element_count(draft.output);
  const bool vast = cells > kMaxDrawnElements;
  if (std::max(cells, largest_input(draft)) > oracle::shape::kProvedCapacity) {
    request.large = !choices.one_in(scale == Scale::Edge ? 2 : 8);
  }
  draw_data(choices, draft, request);

  // A spoiled request may be valid with another size, which a window drawn for this one would not
  // fit, and which must stay within the capacity.
  if (!request.large && has(choices, focus.spoiled, 5)) {
    for (std::size_t left = 1 + choices.weighted({4, 4, 2}); left > 0; --left) {
      spoil(choices, request, draft.entry_bound);
    }
  } else if (vast || (has(choices, focus.split, 3) && !choices.one_in(4))) {
    request.window = draw_window(choices, cells);
  }
  request.schedule = draw_schedule(choices, focus.split,
                                   request.window ? request.window->depth : depth_for(cells));
  return request;
}

}  // namespace tensorlaws
