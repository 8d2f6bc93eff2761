#include "engine/generate/program_values.h"

#include <algorithm>
#include <cmath>

#include "engine/generate/data.h"
#include "engine/spec/program/outputs.h"
#include "engine/spec/program/program.h"

namespace tensorlaws {
namespace {

/// A larger input is given by a seed, so that its case fits a file.
constexpr std::uint64_t kMostListedValues = 1 << 22;

/// What a program does with an input, as far as that calls for special values.
struct InputUse {
  /// It may be -inf.
  bool is_logit = false;
  /// A root or a logarithm is taken of it, or something is divided by it.
  bool is_positive = false;
};

/// For each step.
std::vector<InputUse> uses_in(const Program& program) {
  using enum Primitive;
  std::vector<InputUse> uses(program.steps.size());
  for (std::size_t at = uses.size(); at-- > 0;) {
    const Step& step = program.steps[at];
    const auto has_constant = [&] {
      return program.operand(step, 0).op == Constant || program.operand(step, 1).op == Constant;
    };
    const bool keeps =
        step.op == AsStrided || step.op == Cast || step.op == Where ||
        ((step.op == Add || step.op == Multiply || step.op == Divide) && has_constant());
    for (const std::size_t operand : step.operands) {
      uses[operand].is_logit |= is_softmax(step.op) || step.op == LogSumExp ||
                                (uses[at].is_logit && (keeps || step.op == Add));
      uses[operand].is_positive |= keeps && uses[at].is_positive;
    }
    if (step.op == Sqrt || step.op == Rsqrt || step.op == Log || step.op == Log1p ||
        step.op == Power)
      uses[step.operands[0]].is_positive = true;
    if (step.op == Divide) uses[step.operands[1]].is_positive = true;
  }
  return uses;
}

/// One axis of a tensor. A line is all elements that differ only along it.
struct AxisOf {
  std::uint64_t size = 1;
  std::uint64_t stride = 1;

  std::uint64_t place(std::uint64_t at) const { return at / stride % size; }
  std::uint64_t line(std::uint64_t at) const { return at / stride / size * stride + at % stride; }
};

/// Mostly a long one, since those are where loops have several rounds.
AxisOf draw_axis_of(Choices& choices, const Dims& shape) {
  if (shape.empty()) return {};
  const std::size_t longest = std::ranges::max_element(shape) - shape.begin();
  const auto axis =
      choices.pick<std::size_t>({shape.size() - 1, longest, choices.below(shape.size())});
  return {shape[axis], static_cast<std::uint64_t>(contiguous_strides(shape)[axis])};
}

/// An end, either side of the border between two tiles, or anywhere.
std::uint64_t draw_place(Choices& choices, std::uint64_t size) {
  const std::uint64_t tile = std::uint64_t{1} << choices.between(2, 10);
  const std::uint64_t border = choices.between(0, (size - 1) / tile) * tile;
  return choices.pick<std::uint64_t>({size - 1, size - 1, 0, border,
                                      std::max<std::uint64_t>(border, 1) - 1, choices.below(size),
                                      choices.below(size)});
}

/// Close to a standard normal value, and the same on every platform.
double bell_value(std::uint64_t seed, std::uint64_t at) {
  const std::uint64_t bits = random_bits(seed, at);
  const std::uint64_t sum =
      (bits & 0x1FFFFFU) + (bits >> 21U & 0x1FFFFFU) + (bits >> 42U & 0x1FFFFFU);
  return (static_cast<double>(sum) - 0x1.8p21) * 0x1.00001p-20;
}

double power_of_two(Choices& choices, int least, int most) {
  return std::ldexp(1.0, least + static_cast<int>(choices.below(most - least + 1)));
}

using Doubles = std::vector<double>;

enum class ValuePattern : std::uint8_t {
  Dense,
  SmallIntegers,
  Positive,
  Sparse,
  OneHot,
  OneSlice,
  Constant,
  ConstantLines,
  Zero
};

Doubles draw_pattern(Choices& choices, const Dims& shape, ValuePattern pattern) {
  const std::uint64_t seed = choices.below(kSeeds);
  const AxisOf axis = draw_axis_of(choices, shape);
  const std::uint64_t place = draw_place(choices, axis.size);
  const std::uint64_t one_in =
      choices.pick<std::uint64_t>({2, 8, std::max<std::uint64_t>(axis.size / 4, 2)});
  const auto constant = choices.pick<double>({1, 1, -1, 0.5, bell_value(seed, 0)});
  const auto value_at = [&](std::uint64_t at) -> double {
    switch (pattern) {
      case ValuePattern::Dense: return bell_value(seed, at);
      case ValuePattern::SmallIntegers: return static_cast<double>(random_bits(seed, at) % 7) - 3;
      case ValuePattern::Positive: return std::abs(bell_value(seed, at));
      case ValuePattern::Sparse:
        return random_bits(~seed, at) % one_in == 0 ? bell_value(seed, at) : 0;
      case ValuePattern::OneHot:
        return axis.place(at) == random_bits(seed, axis.line(at)) % axis.size ? constant : 0;
      case ValuePattern::OneSlice: return axis.place(at) == place ? bell_value(seed, at) : 0;
      case ValuePattern::Constant: return constant;
      case ValuePattern::ConstantLines: return bell_value(seed, axis.line(at));
      case ValuePattern::Zero: return 0;
    }
    std::unreachable();
  };
  Doubles values(element_count(shape));
  for (std::uint64_t at = 0; at < values.size(); ++at) values[at] = value_at(at);
  return values;
}

/// A step, a spike or a ramp along one axis, as makes a running maximum move.
void draw_relief(Choices& choices, const Dims& shape, bool is_ordinary, Doubles& values) {
  const AxisOf axis = draw_axis_of(choices, shape);
  const std::uint64_t place = draw_place(choices, axis.size);
  const double height = choices.pick({1, 1, -1}) * power_of_two(choices, 1, is_ordinary ? 4 : 7);
  const std::size_t form = choices.weighted({3, 3, 1});
  for (std::uint64_t at = 0; at < values.size(); ++at) {
    const std::uint64_t own = axis.place(at);
    values[at] += form == 2 ? height * static_cast<double>(own) / static_cast<double>(axis.size)
                  : (form == 0 ? own == place : own >= place) ? height
                                                              : 0;
  }
}

/// True for the elements that stay. Masks come in runs as well as at random.
std::vector<bool> draw_mask(Choices& choices, const Dims& shape) {
  const std::uint64_t seed = choices.below(kSeeds);
  const AxisOf axis = draw_axis_of(choices, shape);
  const std::uint64_t place = draw_place(choices, axis.size);
  const std::uint64_t run = std::uint64_t{1} << choices.between(2, 7);
  const std::size_t form = choices.weighted({3, 2, 2, 2, 2, 2, 1, 1});
  const auto stays = [&](std::uint64_t at) {
    const std::uint64_t own = axis.place(at);
    switch (form) {
      case 0: return random_bits(seed, at) % 2 == 0;
      case 1: return own <= place;
      case 2: return own >= place;
      case 3: return own <= random_bits(seed, axis.line(at)) % axis.size;
      case 4: return own >= random_bits(seed, axis.line(at)) % axis.size;
      case 5: return own == place || random_bits(seed + axis.line(at), own / run) % 2 == 0;
      case 6: return own == place;
      default: return true;
    }
  };
  std::vector<bool> mask(element_count(shape));
  for (std::uint64_t at = 0; at < mask.size(); ++at) mask[at] = stays(at);
  return mask;
}

constexpr auto kPatternWeights = std::to_array<unsigned>({36, 10, 8, 10, 10, 8, 8, 6, 4});

Doubles draw_floats(Choices& choices, const Step& input, const InputUse& use, bool is_ordinary,
                    std::size_t pattern) {
  Doubles values = draw_pattern(choices, input.shape, static_cast<ValuePattern>(pattern));
  if (choices.one_in(5)) draw_relief(choices, input.shape, is_ordinary, values);
  // A narrow type holds nothing beside a large offset.
  const int most_offset = is_ordinary ? 3 : std::min(format_of(input.type).precision() - 2, 12);
  double offset =
      choices.one_in(8) ? choices.pick({1, 1, -1}) * power_of_two(choices, 0, most_offset) : 0;
  // A softmax must not care, but a running maximum may start at 0 or -10000.
  if (use.is_logit && !is_ordinary && choices.one_in(8))
    offset = choices.pick({1, -1, -1}) * power_of_two(choices, 6, 15);
  const double scale = !choices.one_in(4)                 ? 1
                       : is_ordinary || choices.one_in(2) ? power_of_two(choices, -4, 2)
                                                          : power_of_two(choices, -12, 9);
  for (double& value : values) value = (value + offset) * scale;
  if (use.is_logit && !input.range && format_of(input.type).has_infinity && choices.one_in(8)) {
    const std::vector<bool> mask = draw_mask(choices, input.shape);
    for (std::uint64_t at = 0; at < values.size(); ++at)
      values[at] = mask[at] ? values[at] : -INFINITY;
  }
  return values;
}

/// Small magnitudes, as a layer has. Sums over so many stay sharp if few are other than zero, or if
/// all have one sign.
Seeded draw_weights(Choices& choices) {
  const std::uint64_t seed = choices.below(kSeeds);
  const std::size_t form = choices.weighted({1, 1, 2});
  if (form == 0) return {.function = "dense", .seed = seed, .scale = -6};
  return {.function = std::string(form == 1 ? kOddFunction : kPositiveOddFunction),
          .seed = seed,
          .bits = 8,
          .one_in = choices.pick({16U, 256U}),
          .scale = -6};
}

void fill_floats(Choices& choices, const InputUse& use, const Doubles& values, Input& input) {
  const bool is_positive = use.is_positive && !choices.one_in(8);
  const double largest = largest_finite(input.type);
  const WritableElements elements = input.elements();
  for (std::uint64_t at = 0; at < values.size(); ++at) {
    double value = values[at];
    if (is_positive && std::isfinite(value)) value = value == 0 ? 1 : std::abs(value);
    if (std::isfinite(value)) value = std::clamp(value, -largest, largest);
    elements.set_value(at, static_cast<float>(value));
  }
}

void fill_integers(Choices& choices, const Step& declared, Input& input) {
  const WritableElements elements = input.elements();
  if (input.type == DType::Bool) {
    const std::vector<bool> mask = draw_mask(choices, input.shape);
    const bool flips = choices.one_in(4);
    for (std::uint64_t at = 0; at < mask.size(); ++at)
      elements.set(at, {input.type, mask[at] != flips ? 1U : 0U});
    return;
  }
  // Any int32 will do for int64 too, and its products stay exact for longer.
  const int bits = 8 * static_cast<int>(std::min<std::size_t>(size_of(input.type), 4));
  const std::int64_t lowest = input.type == DType::UInt8 ? 0 : -(std::int64_t{1} << (bits - 1));
  const auto clamped = [&](float end) {
    return std::llround(std::clamp<double>(end, static_cast<double>(lowest),
                                           static_cast<double>(lowest) + std::ldexp(1, bits) - 1));
  };
  const std::int64_t least = clamped(declared.range ? std::ceil(declared.range->least) : -INFINITY);
  const std::uint64_t count =
      clamped(declared.range ? std::floor(declared.range->most) : INFINITY) - least + 1;
  const std::uint64_t seed = choices.below(kSeeds);
  const std::size_t form = choices.weighted({4, 2, 1, 1});
  const IndexFunction function = choices.pick(index_functions());
  for (std::uint64_t at = 0; at < elements.size(); ++at) {
    const std::uint64_t random = random_bits(seed, at);
    const auto small = static_cast<std::int64_t>(random % 7) - 3;
    const std::uint64_t above_least =
        form == 0   ? random % count
        : form == 1 ? function.index(seed, at, count)
        : form == 2
            ? random % 2 * (count - 1)
            : std::clamp<std::int64_t>(small - least, 0, static_cast<std::int64_t>(count) - 1);
    elements.set(at, integer_element(input.type, least + static_cast<std::int64_t>(above_least)));
  }
  if (!declared.sentinel || choices.one_in(3)) return;
  const std::vector<bool> stays = draw_mask(choices, input.shape);
  for (std::uint64_t at = 0; at < elements.size(); ++at) {
    if (!stays[at]) elements.set(at, integer_element(input.type, *declared.sentinel));
  }
}

bool has_masked_logit(const Input& input) {
  return is_float(input.type) && !input.seeded &&
         std::ranges::count(input.widened(), -INFINITY) > 0;
}

bool may_give_nan(const Request& request, const Rules& rules) {
  const Request whole = expanded(request);
  const std::vector<Output> outputs = specify(whole).value();
  std::array<Admitted, 64> room;
  for (const Output& output : outputs) {
    const std::uint64_t cells = element_count(output.shape);
    for (std::uint64_t first = 0; first < cells; first += room.size()) {
      const std::span row =
          std::span(room).first(std::min<std::uint64_t>(room.size(), cells - first));
      output.admit(first, rules, row);
      if (std::ranges::any_of(row, &Admitted::undecided)) return true;
    }
  }
  return false;
}

/// A row that is masked whole has no softmax, and a kernel may rightly assert that it has one.
void unmask_if_undefined(const Rules& rules, Request& request) {
  if (std::ranges::none_of(request.inputs, has_masked_logit) || !may_give_nan(request, rules))
    return;
  for (Input& input : request.inputs) {
    const WritableElements elements = input.elements();
    for (std::uint64_t at = 0; is_float(input.type) && at < elements.size(); ++at) {
      if (elements[at].as_float() == -INFINITY) elements.set_value(at, -32);
    }
  }
}

}  // namespace

double undecided_share(const Request& request, const Rules& rules) {
  constexpr std::uint64_t kSamples = 64;
  const Request whole = expanded(request);
  const std::vector<Output> outputs = specify(whole).value();
  double undecided = 0;
  for (const Output& output : outputs) {
    const std::uint64_t cells = element_count(output.shape);
    for (std::uint64_t sample = 0; sample < kSamples && cells > 0; ++sample) {
      Admitted admitted;
      output.admit(random_bits(cells, sample) % cells, rules, {&admitted, 1});
      if (admitted.undecided || admitted.too_wide)
        undecided += static_cast<double>(cells) / kSamples;
    }
  }
  return undecided / static_cast<double>(std::max<std::uint64_t>(cell_count(outputs), 1));
}

void draw_decidable_values(Choices& choices, const Focus& focus, Request& request) {
  // A small case is cheap enough to waste, unless it gives just one number, as a loss does. And a
  // gross mistake shows in undecided cells too.
  constexpr double kLeastCost = 0x1p16;
  constexpr double kTolerated = 0.15;
  constexpr int kMostDraws = 5;
  const Declaration& target = *focus.target;
  const Program& program = *request.program;
  const bool is_scalar = std::ranges::all_of(program.outputs, [&](const ProgramOutput& output) {
    return program.steps[output.step].shape.empty();
  });
  const bool is_steered =
      (is_scalar || program.cost() >= kLeastCost) && program.cost() <= kMostRememberedCost;
  std::vector<Input> best;
  Focus drawing = focus;
  double least = INFINITY;
  for (int draws = 0; draws < kMostDraws && least > kTolerated; ++draws) {
    draw_program_values(choices, drawing, request);
    if (focus.is_dry_run) return;
    // Plain values leave long sums undecided.
    drawing.plain_values = false;
    bound_values(target.values, request);
    unmask_if_undefined(target.rules_for(*request.op), request);
    if (!is_steered) return;
    const double share = undecided_share(request, target.rules_for(*request.op));
    if (share < least) best = request.inputs;
    least = std::min(least, share);
  }
  request.inputs = std::move(best);
}

void draw_program_values(Choices& choices, const Focus& focus, Request& request) {
  choices.begin(Part::FirstInput);
  const std::vector<InputUse> uses = uses_in(*request.program);
  // With many inputs, one pattern or another would leave most results zero.
  const std::uint64_t plain_in_eight = focus.plain_values ? 8 : choices.pick({0, 0, 4, 4, 6, 8});
  std::optional<std::size_t> planned = choices.planned(Aspect::Values, kPatternWeights);
  if (focus.plain_values) planned.reset();
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    if (at == 1) choices.begin(Part::OtherInputs);
    const Step& declared = request.program->steps[at];
    Input& input = request.inputs[at] = {declared.type, declared.shape};
    if (is_float(input.type) && element_count(input.shape) > kMostListedValues) {
      input.seeded = draw_weights(choices);
      continue;
    }
    input.resize(element_count(input.shape));
    if (input.size() == 0) continue;
    if (!is_float(input.type)) {
      fill_integers(choices, declared, input);
      continue;
    }
    const bool is_plain = !planned && choices.below(8) < plain_in_eight;
    const std::size_t pattern =
        planned ? *std::exchange(planned, std::nullopt) : choices.weighted(kPatternWeights);
    fill_floats(choices, uses[at],
                is_plain ? draw_pattern(choices, input.shape, ValuePattern::Dense)
                         : draw_floats(choices, declared, uses[at], focus.ordinary_values, pattern),
                input);
  }
}

}  // namespace tensorlaws
