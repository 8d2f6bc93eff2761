#include "generate/earlier.h"

#include <algorithm>
#include <array>
#include <limits>

#include "generate/data.h"
#include "generate/generate.h"

namespace tensorlaws {
namespace {

void change_data(Choices& choices, Case& request) {
  for (Input& input : request.inputs) {
    if (auto* values = std::get_if<Values>(&input.data)) {
      const std::uint64_t seed = choices.below(UINT32_MAX);
      for (std::size_t at = 0; at < values->size(); ++at) {
        (*values)[at] = value_function("dense").value(random_bits(seed, at) % kValueBits);
      }
    } else if (choices.one_in(2)) {
      std::ranges::reverse(std::get<Entries>(input.data));
    } else {
      std::ranges::fill(std::get<Entries>(input.data), 0);
    }
  }
}

/// A cache may be keyed by a few sampled words.
void change_one_element(Choices& choices, Case& request) {
  for (Input& input : request.inputs) {
    if (data_size(input) == 0) continue;
    const std::uint64_t at = choices.below(data_size(input));
    if (auto* values = std::get_if<Values>(&input.data)) {
      (*values)[at] = (*values)[at] == 0 ? 1 : -(*values)[at];
    } else {
      auto& entries = std::get<Entries>(input.data);
      entries[at] = choices.pick(std::span(entries));
    }
  }
}

void change_arguments(Choices& choices, Case& request) {
  for (auto& [name, argument] : request.arguments) {
    if (auto* word = std::get_if<float>(&argument)) *word = draw_word(choices);
    if (auto* flag = std::get_if<bool>(&argument)) *flag = !*flag;
    if (auto* list = std::get_if<Integers>(&argument)) std::ranges::reverse(*list);
    if (auto* integer = std::get_if<std::int64_t>(&argument)) {
      const bool is_axis = request.op->signature().type_of(name) == ParameterType::Axis;
      const std::size_t rank = std::max<std::size_t>(operand_shape(request).size(), 1);
      *integer = is_axis ? static_cast<std::int64_t>(choices.below(rank))
                         : *integer ^ choices.pick({1, 0});
    }
  }
  request.op->refit(request);
}

/// The same numbers of elements, in other shapes.
void rearrange(Choices& choices, Case& request) {
  Input& first = request.inputs.front();
  Input& last = request.inputs.back();
  if (&first == &last) return void(std::ranges::reverse(first.shape));
  if (first.data.index() == last.data.index() && choices.one_in(3)) return std::swap(first, last);
  const std::size_t which = choices.below(3);
  const std::size_t axis = choices.below(3);
  for (Input* input : {&first, &last}) {
    Dims& shape = input->shape;
    if (shape.size() < 2 || (input == &first && which == 1) || (input == &last && which == 0))
      continue;
    std::swap(shape.back(), shape[axis % (shape.size() - 1)]);
  }
}

Case full_of_nan(Choices& choices, const Op* op, const Declaration& target, Scale largest) {
  // From a seed, since the generator would begin its parts anew.
  SeededChoices seeded(choices.below(UINT32_MAX), 0);
  Case other = expanded(generate(seeded, {.ops = std::array{op},
                                          .smallest = std::min(Scale::Small, largest),
                                          .largest = largest,
                                          .spoiled = Often::Never,
                                          .split = Often::Never,
                                          .target = &target}));
  for (Input& input : other.inputs) {
    if (auto* values = std::get_if<Values>(&input.data)) {
      std::ranges::fill(*values, std::numeric_limits<float>::quiet_NaN());
    }
  }
  return {.op = op, .inputs = std::move(other.inputs), .arguments = std::move(other.arguments)};
}

}  // namespace

Case draw_earlier(Choices& choices, const Case& request, const Declaration& target, Scale largest) {
  // Only the first and the last way keep the shapes.
  const std::size_t way =
      target.reuse > 1 ? choices.pick({0U, 5U}) : choices.weighted({3, 4, 1, 1, 3, 2});
  if (way == 4) return full_of_nan(choices, request.op, target, largest);
  // Without `large` and a window, a vast request is just refused.
  Case earlier =
      expanded({.op = request.op, .inputs = request.inputs, .arguments = request.arguments});
  switch (way) {
    case 0: change_data(choices, earlier); break;
    case 1: rearrange(choices, earlier); break;
    case 2: change_arguments(choices, earlier); break;
    case 5: change_one_element(choices, earlier); break;
    default: earlier = request.op->as_plainer_op(earlier).value_or(earlier);
  }
  return earlier;
}

}  // namespace tensorlaws
