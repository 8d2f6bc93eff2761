#include "engine/generate/corrupt.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "engine/generate/data.h"
#include "engine/spec/spec.h"

namespace tensorlaws {
namespace {

using Int64 = std::numeric_limits<std::int64_t>;

/// A corrupted shape with more elements than this gets no data, so that refusals stay quick.
constexpr std::uint64_t kMaxRefilled = 1 << 12;

void corrupt_shape(Choices& choices, Dims& shape) {
  const std::size_t mistake = shape.empty() ? 1 : choices.weighted({6, 2, 2, 1, 1, 1, 4, 1});
  const std::size_t axis = choices.below(std::max<std::size_t>(shape.size(), 1));
  const auto place = shape.begin() + static_cast<std::ptrdiff_t>(axis);
  switch (mistake) {
    case 0: *place = choices.pick<std::uint32_t>({*place + 1, *place - 1, 1, 0, *place * 2}); break;
    case 1: shape.insert(place, choices.pick({1U, 2U})); break;
    case 2: shape.erase(place); break;
    case 3:
      shape.insert(place, std::max<std::size_t>(shape.size() + 1, 5) - shape.size(), 1);
      break;
    case 4: shape.clear(); break;
    case 5: std::swap(*place, shape.back()); break;
    case 6:
      // Another tensor altogether, so that several checks fail at once.
      for (std::uint32_t& size : shape) size = size > 8 ? 2 : size + choices.between(1, 2);
      break;
    default:
      // Products that are just too large, or that wrap to little in 32 or 64 bits.
      for (std::uint32_t& size : shape) {
        if (&size == &*place || choices.one_in(2)) {
          size = choices.pick({(1U << 20U) + 1, 1025U, 1U << 16U, 1U << 31U, UINT32_MAX});
        }
      }
  }
}

/// Repeats the data that is there, so that indices stay in range.
void resize(Input& input, std::uint64_t count) {
  expand(input);
  const std::size_t old = input.bytes.size();
  input.resize(count);
  for (std::size_t at = old; old > 0 && at < input.bytes.size(); ++at) {
    input.bytes[at] = input.bytes[at - old];
  }
}

void corrupt_input_shape(Choices& choices, Input& input, InputType type) {
  expand(input);
  if (type == InputType::IndexList) {
    input.shape = {static_cast<std::uint32_t>(choices.below(data_size(input) + 3))};
    resize(input, input.shape[0]);
    return;
  }
  corrupt_shape(choices, input.shape);
  const std::uint64_t count = element_count(input.shape);
  resize(input, count <= std::max(kMaxRefilled, 2 * data_size(input)) ? count : 0);
}

void corrupt_count(Choices& choices, Input& input) {
  const std::uint64_t count = data_size(input);
  resize(input, choices.pick<std::uint64_t>({count + 1, count == 0 ? 2 : count - 1, 0}));
}

void corrupt_index(Choices& choices, Input& input, std::int64_t bound) {
  expand(input);
  const std::span indices = input.indices();
  const std::uint64_t position =
      choices.pick<std::uint64_t>({0, indices.size() - 1, choices.below(indices.size())});
  if (choices.one_in(4)) {
    // Only the high bits are wrong.
    indices[position] ^= std::int64_t{1} << choices.pick({8, 16, 24, 31, 32, 32, 48, 63});
    return;
  }
  // The last five are in range once they are cut to 32 bits or wrapped from the end.
  indices[position] = choices.pick<std::int64_t>({bound, bound, bound + 1, INT32_MAX, Int64::max(),
                                                  INT32_MIN, -1, -bound, std::int64_t{1} << 32U,
                                                  -(std::int64_t{1} << 32U), Int64::min()});
}

void corrupt_axis(Choices& choices, std::int64_t& axis, std::int64_t rank) {
  axis = choices.pick<std::int64_t>({rank, -rank - 1, rank, -rank - 1, 0, 4, -5,
                                     std::int64_t{1} << 32U, Int64::max(), Int64::min()});
}

void corrupt_axes(Choices& choices, Integers& axes, std::int64_t rank) {
  const std::size_t mistake = axes.empty() ? 3 : choices.weighted({3, 3, 1, 2});
  const auto place = axes.begin() + static_cast<std::ptrdiff_t>(
                                        choices.below(std::max<std::size_t>(axes.size(), 1)));
  if (mistake == 0) return corrupt_axis(choices, *place, rank);
  if (mistake == 2) return void(axes.erase(place));
  // An axis that is there already, perhaps counted from the other end.
  std::int64_t again = axes.empty() ? rank : choices.pick(std::span(axes));
  if (-rank <= again && again < rank && choices.one_in(2)) again += again < 0 ? rank : -rank;
  if (mistake == 1) {
    *place = again;
  } else {
    axes.insert(place, again);
  }
}

void corrupt_integer(Choices& choices, std::int64_t& value, std::int64_t size) {
  // The last candidate is wrong only above its low 32 bits.
  const std::int64_t near = std::clamp(value, -size - 1, size + 1);
  value = choices.pick<std::int64_t>({0, 0, -1, near + 1, near - 1, size, size + 1, -size - 1,
                                      Int64::max(), Int64::min(), near + (std::int64_t{1} << 32U)});
}

void corrupt_sizes(Choices& choices, Integers& sizes) {
  if (!sizes.empty() && choices.one_in(2)) {
    sizes[choices.below(sizes.size())] = choices.pick({-1, -1, 0});
    return;
  }
  // Set aside each -1 (an inferred size), and put it back at a random position afterwards.
  const auto inferred = std::erase(sizes, -1);
  Dims known(sizes.begin(), sizes.end());
  corrupt_shape(choices, known);
  sizes.assign(known.begin(), known.end());
  sizes.insert(sizes.begin() + static_cast<std::ptrdiff_t>(choices.below(sizes.size() + 1)),
               inferred, -1);
}

void corrupt_argument(Choices& choices, Request& request, ParameterType type, Argument& argument) {
  const Dims& operand = operand_shape(request);
  const std::optional<std::size_t> axis = axis_of(request);
  switch (type) {
    case ParameterType::Axis:
      return corrupt_axis(choices, std::get<std::int64_t>(argument), std::ssize(operand));
    case ParameterType::Integer:
      return corrupt_integer(choices, std::get<std::int64_t>(argument), axis ? operand[*axis] : 0);
    case ParameterType::Axes:
      return corrupt_axes(choices, std::get<Integers>(argument), std::ssize(operand));
    case ParameterType::Sizes: return corrupt_sizes(choices, std::get<Integers>(argument));
    default: return corrupt_shape(choices, std::get<Dims>(argument));
  }
}

}  // namespace

void corrupt(Choices& choices, Request& request, std::uint32_t index_bound) {
  std::vector<std::function<void()>> mistakes;
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    Input& input = request.inputs[at];
    const InputType type = request.op->signature().inputs[at].type;
    mistakes.insert(mistakes.end(), 4, [&, type] { corrupt_input_shape(choices, input, type); });
    if (type != InputType::IndexList) mistakes.emplace_back([&] { corrupt_count(choices, input); });
    if (type != InputType::Values && data_size(input) > 0) {
      mistakes.insert(mistakes.end(), 5, [&] { corrupt_index(choices, input, index_bound); });
    }
  }
  for (auto& [name, argument] : request.arguments) {
    if (std::holds_alternative<float>(argument) || std::holds_alternative<bool>(argument)) continue;
    const ParameterType type = request.op->signature().type_of(name);
    // Where there is one input, most refusals are about the arguments.
    mistakes.insert(
        mistakes.end(), request.inputs.size() == 1 ? 6 : 3,
        [&, type, held = &argument] { corrupt_argument(choices, request, type, *held); });
  }
  if (!mistakes.empty()) choices.pick(mistakes)();
}

}  // namespace tensorlaws
