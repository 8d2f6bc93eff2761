#include "generate/generate.h"

#include <algorithm>

#include "case/file.h"
#include "generate/data.h"
#include "generate/earlier.h"
#include "generate/spoil.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

bool has(Choices& choices, Often often, std::uint64_t one_in) {
  return often == Often::Sometimes ? choices.one_in(one_in) : often == Often::Always;
}

/// Each family gets an equal share, however many ops it has.
const Op* draw_op(Choices& choices, std::span<const Op* const> ops) {
  choices.begin(Part::Op);
  std::vector<std::vector<const Op*>> families;
  for (const Op* op : ops) {
    const auto family =
        std::ranges::find(families, op->signature().family,
                          [](const auto& members) { return members.front()->signature().family; });
    (family == families.end() ? families.emplace_back() : *family).push_back(op);
  }
  return choices.pick(choices.pick(families));
}

std::uint64_t largest_input(const Draft& draft) {
  return element_count(std::ranges::max(draft.shapes, {}, element_count));
}

/// Only the op knows which of its extents meet in one tensor, so a draft may be too large.
Draft draw_draft(Choices& choices, const Op& op, Scale scale) {
  constexpr int kTries = 24;
  choices.begin(Part::Shapes);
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
  choices.begin(Part::FirstInput);
  const ValueFunction& shared = draw_palette(choices);
  for (std::size_t at = 0; at < draft.shapes.size(); ++at) {
    if (at == 1) choices.begin(Part::OtherInputs);
    if (signature.inputs[at].type != InputType::Values) {
      request.inputs.push_back(draw_entries(choices, draft.shapes[at], draft.entry_bound));
    } else {
      const ValueFunction& palette = choices.one_in(3) ? draw_palette(choices) : shared;
      request.inputs.push_back(draw_values(choices, draft.shapes[at], palette));
    }
  }
  choices.begin(Part::Scalars);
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
  choices.begin(Part::Schedule);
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

Scale draw_scale(Choices& choices, const Focus& focus) {
  choices.begin(Part::Scale);
  const auto scale = static_cast<Scale>(choices.weighted({270, 370, 250, 40, 4, 2, 60, 4}));
  return scale == Scale::Empty ? scale : std::clamp(scale, focus.smallest, focus.largest);
}

Case generate(Choices& choices, const Focus& focus) {
  Case request{.op = draw_op(choices, focus.ops)};
  const Scale scale = draw_scale(choices, focus);
  Draft draft = draw_draft(choices, *request.op, scale);
  draw_data(choices, draft, request);

  choices.begin(Part::Mistakes);
  const std::uint64_t cells = element_count(draft.output);
  if (std::max(cells, largest_input(draft)) > oracle::shape::kProvedCapacity) {
    request.large = !choices.one_in(scale == Scale::Edge ? 2 : 8);
  }
  // A spoiled request may be valid with another size. So it gets no window, which would not fit,
  // and it must be held to the capacity.
  const bool spoiled = !request.large && has(choices, focus.spoiled, 5);
  for (std::size_t left = spoiled ? 1 + choices.weighted({4, 4, 2}) : 0; left > 0; --left) {
    spoil(choices, request, draft.entry_bound);
  }
  choices.begin(Part::Window);
  if (!spoiled &&
      (cells > kMaxDrawnElements || (has(choices, focus.split, 3) && !choices.one_in(4)))) {
    request.window = draw_window(choices, cells);
  }
  request.schedule = draw_schedule(choices, focus.split,
                                   request.window ? request.window->depth : depth_for(cells));
  if (choices.one_in(6) && scale <= Scale::Medium) request.after = {draw_earlier(choices, request)};
  return request;
}

}  // namespace tensorlaws
