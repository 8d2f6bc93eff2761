#include "engine/generate/earlier.h"

#include <algorithm>
#include <array>
#include <limits>

#include "engine/generate/data.h"
#include "engine/generate/generate.h"
#include "engine/generate/program_values.h"

namespace tensorlaws {
namespace {

/// How an earlier call differs from the one that is judged.
enum class Difference : std::uint8_t { Data, Shapes, Arguments, Op, AllNan, OneElement };

void change_data(Choices& choices, Request& request) {
  for (Input& input : request.inputs) {
    if (is_float(input.type)) {
      const SeededValues dense({"dense", choices.below(UINT32_MAX)}, input.type);
      const WritableElements values = input.elements();
      for (std::size_t at = 0; at < values.size(); ++at) values.set_value(at, dense(at));
    } else if (choices.one_in(2)) {
      std::ranges::reverse(input.indices());
    } else {
      std::ranges::fill(input.indices(), 0);
    }
  }
}

/// A cache may be keyed by a few sampled values.
void change_one_element(Choices& choices, Request& request) {
  for (Input& input : request.inputs) {
    if (data_size(input) == 0) continue;
    const std::uint64_t at = choices.below(data_size(input));
    if (is_float(input.type)) {
      const float value = input.elements()[at].as_float();
      input.elements().set_value(at, value == 0 ? 1 : -value);
    } else {
      input.indices()[at] = choices.pick(input.indices());
    }
  }
}

void change_arguments(Choices& choices, Request& request) {
  for (auto& [name, argument] : request.arguments) {
    if (auto* scalar = std::get_if<float>(&argument)) *scalar = draw_value(choices);
    if (auto* flag = std::get_if<bool>(&argument)) *flag = !*flag;
    if (auto* list = std::get_if<Integers>(&argument)) std::ranges::reverse(*list);
    if (auto* integer = std::get_if<std::int64_t>(&argument)) {
      const bool is_axis = request.op->signature().type_of(name) == ParameterType::Axis;
      const std::size_t rank = std::max<std::size_t>(operand_shape(request).size(), 1);
      *integer = is_axis ? static_cast<std::int64_t>(choices.below(rank))
                         : *integer ^ choices.pick({1, 0});
    }
  }
}

void swap_inputs(Case& test, std::size_t one, std::size_t other) {
  std::swap(test.request.inputs[one], test.request.inputs[other]);
  std::map<std::size_t, View> swapped;
  for (const auto& [at, view] : test.layout.views) {
    swapped[at == one ? other : at == other ? one : at] = view;
  }
  test.layout.views = std::move(swapped);
}

/// The same numbers of elements, in other shapes.
void rearrange(Choices& choices, Case& test) {
  std::vector<Input>& inputs = test.request.inputs;
  if (inputs.empty()) return;
  const auto [first, second] = choices.pair_below(inputs.size());
  if (first == second) return void(std::ranges::reverse(inputs[first].shape));
  if (inputs[first].type == inputs[second].type && choices.one_in(3)) {
    return swap_inputs(test, first, second);
  }
  // The first, the second, or both.
  const std::size_t which = choices.below(3);
  const std::size_t axis = choices.below(3);
  const auto move_last_axis = [axis](Dims& shape) {
    if (shape.size() >= 2) std::swap(shape.back(), shape[axis % (shape.size() - 1)]);
  };
  if (which != 1) move_last_axis(inputs[first].shape);
  if (which != 0) move_last_axis(inputs[second].shape);
}

Case full_of_nan(Choices& choices, const Focus& focus) {
  // Use separate choices, since `generate` would restart each `Part` of the caller's.
  SeededChoices seeded(choices.below(UINT32_MAX), 0);
  Case other = expanded(bare_call(generate(seeded, focus)));
  for (Input& input : other.request.inputs) {
    if (!is_float(input.type)) continue;
    input.elements().fill(rounded(input.type, std::numeric_limits<float>::quiet_NaN()));
  }
  return other;
}

}  // namespace

Case draw_earlier(Choices& choices, const Case& test, const Declaration& target,
                  const ShapeGenerators& shapes, Scale largest) {
  if (test.request.program) {
    // Its shapes follow from its program, so only the values can differ.
    Case earlier = bare_call(test);
    draw_program_values(choices, {.ordinary_values = true}, earlier.request);
    bound_values(target.values, earlier.request);
    return earlier;
  }
  // A target that compiles each shape gets only the differences that keep the shapes.
  const Difference difference = target.reuse > 1
                                    ? choices.pick({Difference::Data, Difference::OneElement})
                                    : static_cast<Difference>(choices.weighted({3, 4, 1, 1, 3, 2}));
  if (difference == Difference::AllNan && shapes.has(*test.request.op)) {
    return full_of_nan(choices, {.ops = std::array{test.request.op},
                                 .shapes = &shapes,
                                 .smallest = std::min(Scale::Small, largest),
                                 .largest = largest,
                                 .corrupted = Frequency::Never,
                                 .split = Frequency::Never,
                                 .target = &target});
  }
  // It has no `large` and no window, so it is just refused if it is past the capacity.
  Case earlier = expanded(bare_call(test));
  switch (difference) {
    case Difference::AllNan:
    case Difference::Data: change_data(choices, earlier.request); break;
    case Difference::Shapes: rearrange(choices, earlier); break;
    case Difference::Arguments:
      change_arguments(choices, earlier.request);
      shapes.refit(earlier.request);
      break;
    case Difference::Op: return shapes.simpler_op(earlier).value_or(earlier);
    case Difference::OneElement: change_one_element(choices, earlier.request); break;
  }
  return earlier;
}

}  // namespace tensorlaws
