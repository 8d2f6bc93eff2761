#include "engine/generate/generate.h"

#include <algorithm>

#include "engine/case/skip.h"
#include "engine/generate/corrupt.h"
#include "engine/generate/data.h"
#include "engine/generate/draft.h"
#include "engine/generate/earlier.h"
#include "engine/generate/layout.h"
#include "engine/generate/order_proof.h"
#include "engine/generate/program_sizes.h"
#include "engine/generate/program_values.h"
#include "engine/spec/program/program_op.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

bool has(Choices& choices, Frequency often, std::uint64_t one_in) {
  return often == Frequency::Sometimes ? choices.one_in(one_in) : often == Frequency::Always;
}

/// A family's share does not depend on how many ops it has. One with two inputs or many arguments
/// has far more kinds of case, and gets twice the share of another.
Op draw_op(Choices& choices, std::span<const Op> ops) {
  choices.begin(Part::Op);
  std::vector<std::vector<Op>> families;
  for (const Op& op : ops) {
    const auto family =
        std::ranges::find(families, op->signature().family,
                          [](const auto& members) { return members.front()->signature().family; });
    (family == families.end() ? families.emplace_back() : *family).push_back(op);
  }
  std::vector<std::size_t> shares;
  for (std::size_t at = 0; at < families.size(); ++at) {
    const Signature& first = families[at].front()->signature();
    shares.insert(shares.end(), first.inputs.size() > 1 || first.parameters.size() > 3 ? 2 : 1, at);
  }
  return choices.pick(families[choices.pick(shares)]);
}

/// Kernels have short cuts for the simplest factors.
float draw_scalar(Choices& choices) {
  return choices.one_in(3) ? choices.pick({0.0F, 0.0F, 1.0F, 1.0F, -1.0F, 2.0F})
                           : draw_value(choices);
}

/// The classes of values for each input that a case has now and then, instead of the usual ones.
std::vector<std::string_view> draw_aimed_classes(Choices& choices, const Focus& focus,
                                                 const Request& request) {
  const std::span borders = focus.shapes->borders(*request.op);
  if (!borders.empty() && choices.one_in(3)) return {borders.begin(), borders.end()};
  if (!has_narrow_type(request) || !choices.one_in(8)) return {};
  return {request.inputs.size(), choices.pick<std::string_view>({"ties", kEveryFunction})};
}

void draw_data(Choices& choices, Scale scale, const Focus& focus, const Draft& draft,
               Request& request) {
  const Rules rules = focus.target->rules_for(*request.op);
  const Signature& signature = request.op->signature();
  choices.begin(Part::FirstInput);
  // The zero panels change the first input, so their choices belong to its `Part`.
  const bool has_panels = scale != Scale::Tiny && !focus.plain_values && choices.one_in(12);
  SeededChoices panels(choices.below(kSeeds), 0);
  // A short sum has few terms for a NaN to hide.
  const bool special_values = scale == Scale::Tiny && !focus.plain_values && choices.one_in(3);
  const ValueFunction& drawn = draw_value_class(choices);
  const ValueFunction& shared =
      special_values ? value_function(choices.pick({"edges", "edges", "hazards"})) : drawn;
  const std::vector<std::string_view> aimed = draw_aimed_classes(choices, focus, request);
  for (std::size_t at = 0; at < draft.shapes.size(); ++at) {
    if (at == 1) choices.begin(Part::OtherInputs);
    Input& input = request.inputs[at];
    if (signature.inputs[at].is_index()) {
      input = draw_indices(choices, draft.shapes[at], draft.index_bound);
    } else if (focus.plain_values) {
      input = {input.type, draft.shapes[at], Seeded{"dense", choices.below(kSeeds)}};
    } else {
      const ValueFunction& usual = at > 0 && choices.one_in(2) ? draw_value_class(choices) : shared;
      input = draw_values(choices, draft.shapes[at],
                          aimed.empty() ? usual : value_function(aimed[at]), input.type);
    }
  }
  choices.begin(Part::Scalars);
  // A large case costs too much to be spent on values that leave its cells undecided.
  // And in any order, the rounding of a narrow output hides a mistake in most sums.
  const bool needs_sharp_sums = has_free_order(request, rules) ||
                                (signature.sums != Sums::Nothing && is_narrow(request.out_type));
  if (focus.long_sum) {
    make_signs(choices, request);
  } else if (needs_sharp_sums &&
             (choices.level(Aspect::OrderProof, {scale < Scale::Large ? 1U : 4U,
                                                 scale < Scale::Large ? 1U : 3U, 1}) < 2 ||
              focus.plain_values) &&
             !special_values) {
    make_order_proof(choices, draft, *focus.target, request, focus.plain_values);
  }
  // Wild values leave most of such an op's cells NaN or undecided, whatever the order.
  if (const auto& sharpen = focus.shapes->sharpener(*request.op);
      sharpen && !special_values &&
      (focus.plain_values || !choices.one_in(rules.is_strict() ? 2 : 5)))
    sharpen(choices, request);
  if (has_panels && !request.inputs.empty()) {
    const std::size_t zeros = panels.below(request.inputs.size());
    put_zeros_beside_specials(panels, request.inputs[zeros],
                              request.inputs[(zeros + 1) % request.inputs.size()]);
  }
  bound_values(focus.target->values, request);
  for (const auto& [name, type] : signature.parameters) {
    if (type == ParameterType::Scalar) request.arguments.emplace(name, draw_scalar(choices));
    if (type == ParameterType::Flag) request.arguments.emplace(name, choices.one_in(2));
  }
}

/// The first cell of a row, a matrix or a batch, where the next outer coordinate steps up.
std::uint64_t draw_axis_boundary(Choices& choices, const Dims& shape) {
  const std::uint64_t cells = element_count(shape);
  if (cells == 0 || shape.size() < 2) return 0;
  const auto axis = static_cast<std::ptrdiff_t>(choices.between(1, shape.size() - 1));
  const std::uint64_t stride = element_count(Dims(shape.begin() + axis, shape.end()));
  return choices.below(cells) / stride * stride;
}

Window draw_window(Choices& choices, const Dims& shape) {
  const std::uint64_t cells = element_count(shape);
  const int deepest = cells > kMaxDrawnElements ? 10 : depth_for(cells) + 1;
  Window window{.depth = static_cast<int>(choices.between(0, deepest))};
  const std::uint64_t reach = std::min(window.slots(), cells);
  const std::uint64_t anywhere = choices.between(0, cells - reach);
  const std::uint64_t boundary = draw_axis_boundary(choices, shape);
  const std::uint64_t across = boundary - std::min(boundary, choices.between(1, window.slots()));
  window.base = choices.pick<std::uint64_t>({0, anywhere, anywhere, across, across, across,
                                             cells - choices.between(0, reach), cells + 1});
  const std::uint64_t inside = std::min(cells, window.base + choices.between(0, reach));
  window.count = choices.pick({cells, cells, inside, inside, choices.between(0, cells)});
  return window;
}

Schedule draw_schedule(Choices& choices, const Focus& focus, int depth) {
  choices.begin(Part::Schedule);
  Schedule schedule;
  const bool is_split =
      focus.target->splits &&
      (focus.split == Frequency::Sometimes
           ? choices.level(Aspect::Splits, {focus.target->can.windows ? 2U : 1U, 1}) == 1
           : focus.split == Frequency::Always);
  if (is_split) {
    const int most = depth > kMaxDrawnSplits ? kMaxDrawnSplits : depth + 2;
    // With splits == depth, each piece is one slot, and some pieces hold only padding.
    schedule.splits =
        choices.one_in(4) ? std::min(depth, most) : static_cast<int>(choices.between(0, most));
  }
  if (!focus.target->can.uses_executor) return schedule;
  // Without splits, the library cuts large work by the number of threads.
  if (choices.one_in(schedule.splits ? 2 : 6)) schedule.threads = choices.pick({1, 2, 3, 8});
  // One thread in shuffled order costs nothing, and exposes any piece that depends on another.
  if (schedule.splits && !schedule.threads && choices.one_in(2)) schedule.threads = 1;
  return schedule;
}

/// May make the request invalid, but only in ways that the target can be sent. Returns whether it
/// changed the request.
bool maybe_corrupt(Choices& choices, const Declaration& target, const Draft& draft,
                   Request& request) {
  const auto corrupt_a_few_times = [&](Request& corrupted) {
    for (std::size_t left = 1 + choices.weighted({4, 4, 2}); left > 0; --left) {
      corrupt(choices, corrupted, draft.index_bound);
    }
  };
  if (target.can.any_request && !is_restricted(target)) {
    corrupt_a_few_times(request);
    bound_values(target.values, request);
    return true;
  }
  if (target.refusals.empty() || request.high_rank) return false;
  const Request whole = expanded(request);
  for (int tries = largest_tensor(draft) < 1 << 14 ? 8 : 2; tries > 0; --tries) {
    Request corrupted = whole;
    corrupt_a_few_times(corrupted);
    bound_values(target.values, corrupted);
    const Specification specification = specify(corrupted);
    if (specification || why_not_sent(target, corrupted, specification)) continue;
    request = std::move(corrupted);
    return true;
  }
  return false;
}

/// The op and the shapes from one source, and all else from another.
class TwoSources : public Choices {
 public:
  TwoSources(Choices& shapes, Choices& rest) : shapes_(shapes), rest_(rest) {}

  std::uint64_t below(std::uint64_t count) override {
    return (part_ <= Part::Shapes ? shapes_ : rest_).below(count);
  }
  void begin(Part part) override { part_ = part; }

 private:
  Choices& shapes_;
  Choices& rest_;
  Part part_ = Part::Op;
};

/// A narrow output or a matrix unit's bound hides a lost term in most long sums, and few cases have
/// any one length. So such a run begins with sums that show every term, at the lengths that models
/// use. Returns nothing for any other case of the run.
std::optional<Case> opening_long_sum(Choices& choices, std::uint64_t number, Focus focus) {
  constexpr std::array kLengths{1024U, 2048U, 4096U, 8192U};
  constexpr std::uint64_t kSpacing = 8;
  constexpr std::uint64_t kOpening = 4 * kLengths.size() * kSpacing;
  if (number >= kOpening || number % kSpacing != kSpacing / 2 || focus.largest < Scale::OneLongAxis)
    return std::nullopt;
  std::vector<Op> sums;
  std::ranges::copy_if(focus.ops, std::back_inserter(sums), [&](const Op& op) {
    return op->signature().sums != Sums::Nothing &&
           (focus.target->types.has_narrow() ||
            focus.target->rules_for(*op).allows(Allowance::MatrixUnit));
  });
  if (sums.empty()) return std::nullopt;
  focus.ops = sums;
  focus.smallest = focus.largest = Scale::OneLongAxis;
  focus.corrupted = Frequency::Never;
  focus.long_sum = kLengths[number / kSpacing % kLengths.size()];
  return generate(choices, focus);
}

Case complete_program(Choices& choices, Request blank, const Focus& focus) {
  Case test{std::move(blank)};
  draw_decidable_values(choices, focus, test.request);
  test.schedule = draw_schedule(choices, focus, kMaxDrawnSplits / 2);
  draw_layout(choices, *focus.target, test);
  return test;
}

/// `is_planned` keeps the whole of the draft: it is neither refused nor cut to a window.
Case complete_draft(Choices& choices, const Op& op, const Draft& draft, Scale scale,
                    bool is_planned, const Focus& focus) {
  const Declaration& target = *focus.target;
  Case test{hollow_request(op, draft, target)};
  Request& request = test.request;
  draw_data(choices, scale, focus, draft, request);

  choices.begin(Part::Mistakes);
  const std::uint64_t cells = element_count(draft.output);
  if (largest_tensor(draft) > oracle::shape::kProvedCapacity) {
    request.large = target.can.sees_large_flag && !is_planned
                        ? !choices.one_in(scale == Scale::AtCapacity ? 2 : 8)
                        : target.takes_large();
  }
  request.huge = is_planned && largest_tensor(draft) > kMaxElements;
  // A corrupted request may still be valid, with another output size. So it gets no window, which
  // might not fit, and it cannot be `large`. Empty tensors are corrupted more often, since kernels
  // tend to return early for them, before their checks.
  const bool corrupted = !request.large &&
                         has(choices, focus.corrupted, scale == Scale::Empty ? 2 : 4) &&
                         maybe_corrupt(choices, target, draft, request);
  choices.begin(Part::Window);
  const bool needs_window = scale == Scale::WindowOnly && cells > kMaxDrawnElements;
  if (target.can.windows && request.op->signature().outputs.size() == 1 && !corrupted &&
      !is_planned && (needs_window || (has(choices, focus.split, 3) && !choices.one_in(4)))) {
    request.window = draw_window(choices, draft.output);
  }
  test.schedule =
      draw_schedule(choices, focus, request.window ? request.window->depth : depth_for(cells));
  draw_layout(choices, target, test);
  const unsigned rarity = scale == Scale::Tiny ? 2 : scale <= Scale::Medium ? 5 : 11;
  if (choices.level(Aspect::EarlierCall, {rarity, 1}) == 1 && scale <= Scale::AllAxesLarge &&
      !request.large) {
    test.after = {
        draw_earlier(choices, test, target, *focus.shapes, std::min(focus.largest, Scale::Medium))};
    bound_values(target.values, test.after.front().request);
  }
  return test;
}

/// Each choice of sizes costs a trace, and needs many patterns of values. So a few dozen choices
/// take turns for a while. Real kernels have limits, so the run begins with ordinary magnitudes.
Case case_of_reference(std::uint64_t seed, std::uint64_t number, Focus focus) {
  constexpr std::uint64_t kTakingTurns = 48;
  constexpr std::uint64_t kTurns = 6;
  const std::uint64_t reuse = focus.target->reuse;
  SeededChoices shared(
      ~seed, reuse > 1 ? number / reuse
                       : number / (kTakingTurns * kTurns) * kTakingTurns + number % kTakingTurns);
  SeededChoices own(seed, number);
  TwoSources choices(shared, own);
  focus.ordinary_values = number < kOrdinaryCases;
  return generate(choices, focus);
}

}  // namespace

Scale draw_scale(Choices& choices, const Focus& focus) {
  choices.begin(Part::Scale);
  // The first list of weights suits our kernels, whose thresholds we know. Only it includes
  // `WindowOnly`, which is affordable only through a window.
  // Narrow types need more long sums, since each shows less.
  const unsigned long_axis = focus.target->types.has_narrow() ? 150 : 50;
  const auto scale = static_cast<Scale>(
      focus.target->can.windows ? choices.weighted({400, 500, 260, 36, 6, 2, 3, 2, 130, 46})
                                : choices.weighted({800, 1000, 400, 44, long_axis, 18, 5, 2, 160}));
  return scale == Scale::Empty ? scale : std::clamp(scale, focus.smallest, focus.largest);
}

Case generate(Choices& choices, const Focus& focus) {
  const Op op = draw_op(choices, focus.ops);
  if (op->reference() != nullptr)
    return complete_program(choices, draw_program(choices, op, focus), focus);
  const Scale scale = draw_scale(choices, focus);
  return complete_draft(choices, op, draw_draft(choices, op, scale, focus), scale, false, focus);
}

Case generate_for_draft(Choices& choices, const Op& op, const Draft& draft, const Focus& focus) {
  const std::uint64_t largest = largest_tensor(draft);
  const Scale scale = largest <= 1 << 9    ? Scale::Small
                      : largest <= 1 << 14 ? Scale::Medium
                      : largest <= 1 << 18 ? Scale::Large
                                           : Scale::Millions;
  return complete_draft(choices, op, draft, scale, true, focus);
}

Case generate_for_sizes(Choices& choices, const Op& op, const Dims& sizes, const Focus& focus) {
  return complete_program(choices, blank_request(op, sizes).value(), focus);
}

Case generate(std::uint64_t seed, std::uint64_t number, const Focus& focus) {
  if (std::ranges::all_of(focus.ops, &Spec::reference))
    return case_of_reference(seed, number, focus);
  SeededChoices own(seed, number);
  if (focus.target->reuse == 1) {
    std::optional<Case> opening = opening_long_sum(own, number, focus);
    return opening ? *std::move(opening) : generate(own, focus);
  }
  const std::uint64_t shapes = number / focus.target->reuse;
  SeededChoices shared(~seed, shapes);
  TwoSources choices(shared, own);
  // There may be time for only a few shapes, so every op first gets a turn.
  Focus narrowed = focus;
  if (shapes < focus.ops.size()) narrowed.ops = focus.ops.subspan(shapes, 1);
  return generate(choices, narrowed);
}

}  // namespace tensorlaws
