#include "generate/spoil.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "generate/data.h"
#include "ops/op.h"

namespace tensorlaws {
namespace {

using Int64 = std::numeric_limits<std::int64_t>;

/// A spoiled shape past this size gets no data, so that refusals stay quick.
constexpr std::uint64_t kMaxRefilled = 1 << 12;

void spoil_shape(Choices& choices, Dims& shape) {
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
      for (std::uint32_t& extent : shape) extent = extent > 8 ? 2 : extent + choices.between(1, 2);
      break;
    default:
      // Products that are just too large, or that wrap to little in 32 or 64 bits.
      for (std::uint32_t& extent : shape) {
        if (&extent == &*place || choices.one_in(2)) {
          extent = choices.pick({(1U << 20U) + 1, 1025U, 1U << 16U, 1U << 31U, UINT32_MAX});
        }
      }
  }
}

/// Repeats the data that is there, so that entries stay in range.
void resize(Input& input, std::uint64_t count) {
  expand(input);
  std::visit(
      [count](auto& data) {
        const std::size_t old = data.size();
        data.resize(count);
        for (std::size_t at = old; old > 0 && at < count; ++at) data[at] = data[at % old];
      },
      input.data);
}

void spoil_input_shape(Choices& choices, Input& input, InputType type) {
  expand(input);
  if (type == InputType::IndexList) {
    input.shape = {static_cast<std::uint32_t>(choices.below(data_size(input) + 3))};
    resize(input, input.shape[0]);
    return;
  }
  spoil_shape(choices, input.shape);
  const std::uint64_t count = element_count(input.shape);
  resize(input, count <= std::max(kMaxRefilled, 2 * data_size(input)) ? count : 0);
}

void spoil_count(Choices& choices, Input& input) {
  const std::uint64_t count = data_size(input);
  resize(input, choices.pick<std::uint64_t>({count + 1, count == 0 ? 2 : count - 1, 0}));
}

void spoil_entry(Choices& choices, Input& input, std::int64_t bound) {
  expand(input);
  auto& entries = std::get<Entries>(input.data);
  const std::uint64_t position =
      choices.pick<std::uint64_t>({0, entries.size() - 1, choices.below(entries.size())});
  if (choices.one_in(4)) {
    // Only the high bits are wrong.
    entries[position] ^= std::int64_t{1} << choices.pick({8, 16, 24, 31, 32, 32, 48, 63});
    return;
  }
  // The last five are in range once they are cut to 32 bits or wrapped from the end.
  entries[position] = choices.pick<std::int64_t>({bound, bound, bound + 1, INT32_MAX, Int64::max(),
                                                  INT32_MIN, -1, -bound, std::int64_t{1} << 32U,
                                                  -(std::int64_t{1} << 32U), Int64::min()});
}

void spoil_axis(Choices& choices, std::int64_t& axis, std::int64_t rank) {
  axis = choices.pick<std::int64_t>({rank, -rank - 1, rank, -rank - 1, 0, 4, -5,
                                     std::int64_t{1} << 32U, Int64::max(), Int64::min()});
}

void spoil_axes(Choices& choices, Integers& axes, std::int64_t rank) {
  const std::size_t mistake = axes.empty() ? 3 : choices.weighted({3, 3, 1, 2});
  const auto place = axes.begin() + static_cast<std::ptrdiff_t>(
                                        choices.below(std::max<std::size_t>(axes.size(), 1)));
  if (mistake == 0) return spoil_axis(choices, *place, rank);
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

void spoil_integer(Choices& choices, std::int64_t& value, std::int64_t extent) {
  // The last is right in its low bits.
  const std::int64_t near = std::clamp(value, -extent - 1, extent + 1);
  value = choices.pick<std::int64_t>({0, 0, -1, near + 1, near - 1, extent, extent + 1, -extent - 1,
                                      Int64::max(), Int64::min(), near + (std::int64_t{1} << 32U)});
}

void spoil_sizes(Choices& choices, Integers& sizes) {
  if (!sizes.empty() && choices.one_in(2)) {
    sizes[choices.below(sizes.size())] = choices.pick({-1, -1, 0});
    return;
  }
  // One that is inferred stays so, wherever it ends up.
  const auto inferred = std::erase(sizes, -1);
  Dims known(sizes.begin(), sizes.end());
  spoil_shape(choices, known);
  sizes.assign(known.begin(), known.end());
  sizes.insert(sizes.begin() + static_cast<std::ptrdiff_t>(choices.below(sizes.size() + 1)),
               inferred, -1);
}

void spoil_argument(Choices& choices, Case& request, ParameterType type, Argument& argument) {
  const Dims& operand = operand_shape(request);
  const std::optional<std::size_t> axis = axis_of(request);
  switch (type) {
    case ParameterType::Axis:
      return spoil_axis(choices, std::get<std::int64_t>(argument), std::ssize(operand));
    case ParameterType::Integer:
      return spoil_integer(choices, std::get<std::int64_t>(argument), axis ? operand[*axis] : 0);
    case ParameterType::Axes:
      return spoil_axes(choices, std::get<Integers>(argument), std::ssize(operand));
    case ParameterType::Sizes: return spoil_sizes(choices, std::get<Integers>(argument));
    default: return spoil_shape(choices, std::get<Dims>(argument));
  }
}

}  // namespace

void spoil(Choices& choices, Case& request, std::uint32_t entry_bound) {
  std::vector<std::function<void()>> mistakes;
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    Input& input = request.inputs[at];
    const InputType type = request.op->signature().inputs[at].type;
    mistakes.insert(mistakes.end(), 4, [&, type] { spoil_input_shape(choices, input, type); });
    if (type != InputType::IndexList) mistakes.emplace_back([&] { spoil_count(choices, input); });
    if (type != InputType::Values && data_size(input) > 0) {
      mistakes.insert(mistakes.end(), 5, [&] { spoil_entry(choices, input, entry_bound); });
    }
  }
  for (auto& [name, argument] : request.arguments) {
    if (std::holds_alternative<float>(argument) || std::holds_alternative<bool>(argument)) continue;
    const ParameterType type = request.op->signature().type_of(name);
    // Where there is one input, most refusals are about the arguments.
    mistakes.insert(mistakes.end(), request.inputs.size() == 1 ? 6 : 3,
                    [&, type, held = &argument] { spoil_argument(choices, request, type, *held); });
  }
  choices.pick(mistakes)();
}

}  // namespace tensorlaws
