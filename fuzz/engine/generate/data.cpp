#include "engine/generate/data.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "engine/tensor/view.h"

#include "engine/spec/program/program.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMaxChosenElements = 24;
constexpr std::uint64_t kMaxEditedElements = 1 << 16;

/// Favours the ends of a buffer, where a loop's head and tail work.
std::uint64_t draw_position(Choices& choices, std::uint64_t count) {
  const std::uint64_t near = choices.below(std::min<std::uint64_t>(count, 4));
  return choices.pick({near, count - 1 - near, choices.below(count), choices.below(count)});
}

/// Copies or swaps indices, between neighbours, lanes of a vector, blocks, or the two ends.
void disturb_pair(Choices& choices, std::span<std::int64_t> indices) {
  const std::uint64_t last = indices.size() - 1;
  const std::uint64_t distance = std::min(
      last, choices.pick<std::uint64_t>({1, last, std::uint64_t{1} << choices.between(1, 10)}));
  const std::uint64_t first = choices.between(0, last - distance);
  if (choices.one_in(2)) return std::swap(indices[first], indices[first + distance]);
  indices[first + distance] = indices[first];
}

void shuffle(std::span<std::int64_t> indices, std::uint64_t seed) {
  for (std::size_t at = 1; at < indices.size(); ++at) {
    std::swap(indices[at], indices[random_bits(seed, at) % (at + 1)]);
  }
}

/// Zeroes every value in some range of coordinates on one axis.
void clear_slab(Choices& choices, Input& input) {
  const std::size_t axis = choices.below(input.shape.size());
  const std::uint64_t size = input.shape[axis];
  const auto inner = static_cast<std::uint64_t>(contiguous_strides(input.shape)[axis]);
  const std::uint64_t length = choices.pick({size, (size + 1) / 2, choices.between(1, size)});
  const std::uint64_t from = choices.one_in(2) ? size - length : 0;
  const WritableElements values = input.elements();
  for (std::uint64_t line = 0; line < values.size(); line += size * inner) {
    values.subspan(line + from * inner, length * inner).fill({input.type, 0});
  }
}

}  // namespace

const ValueFunction& draw_value_class(Choices& choices) {
  // Mostly finite values: in a long sum one NaN would hide every other term.
  static constexpr std::array kNames{"integers", "dense", "cancelling", "sparse", "tiny",
                                     "mixed",    "edges", "bits",       "hazards"};
  return value_function(kNames[choices.level(Aspect::Values, {4, 8, 2, 2, 2, 2, 3, 1, 1})]);
}

float draw_value(Choices& choices, DType type) {
  const ValueFunction& value_class = draw_value_class(choices);
  return value_class.value(choices.below(kValueBits), type);
}

Input draw_values(Choices& choices, Dims shape, const ValueFunction& value_class, DType type) {
  const std::uint64_t count = element_count(shape);
  Input input(type, std::move(shape));
  if (count == 0) return input;
  const std::size_t form = choices.weighted({12, 3, 1});
  if (count <= kMaxChosenElements) {
    input.resize(count);
    for (std::uint64_t at = 0; at < count; ++at) {
      input.elements().set_value(at, value_class.value(choices.below(kValueBits), type));
    }
  } else {
    input.seeded = Seeded{std::string(value_class.name), choices.below(kSeeds)};
  }
  if (form == 0 || count > kMaxEditedElements) return input;

  expand(input);
  const WritableElements values = input.elements();
  if (form == 1) {  // A few odd values among ordinary ones.
    for (std::uint64_t edits = choices.between(1, 3); edits > 0; --edits) {
      const std::uint64_t position = draw_position(choices, count);
      values.set_value(position, value_function("edges").value(choices.below(kValueBits), type));
    }
  } else {  // One value everywhere.
    values.fill(rounded(type, draw_value(choices, type)));
  }
  return input;
}

void put_zeros_beside_specials(Choices& choices, Input& one, Input& other) {
  const auto is_editable = [](const Input& input) {
    return is_float(input.type) && !input.shape.empty() && data_size(input) > 0 &&
           data_size(input) <= 4 * kMaxEditedElements;
  };
  if (is_editable(one)) {
    expand(one);
    clear_slab(choices, one);
  }
  if (!is_editable(other)) return;
  expand(other);
  const WritableElements values = other.elements();
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (std::uint64_t edits = choices.between(1, 4); edits > 0; --edits) {
    const std::uint64_t position = draw_position(choices, values.size());
    values.set_value(
        position, choices.pick({kInfinity, -kInfinity, std::numeric_limits<float>::quiet_NaN()}));
  }
}

Input draw_indices(Choices& choices, Dims shape, std::uint32_t bound) {
  const std::uint64_t count = element_count(shape);
  Input input{std::move(shape), Indices{}};
  const IndexFunction& pattern =
      index_functions()[choices.level(Aspect::IndexPattern, {5, 2, 1, 2, 4})];
  if (count == 0) return input;
  bound = std::max(bound, 1U);
  if (count <= kMaxChosenElements && pattern.name == "uniform") {
    input.resize(count);
    for (std::int64_t& index : input.indices())
      index = static_cast<std::int64_t>(choices.below(bound));
  } else {
    input.seeded = Seeded{std::string(pattern.name), choices.below(kSeeds), bound};
  }
  if (count > kMaxEditedElements) return input;

  expand(input);
  const std::span indices = input.indices();
  if (pattern.name == "cyclic" && count <= bound && !choices.one_in(3)) {  // A run with no wrap.
    std::iota(indices.begin(), indices.end(), choices.between(0, bound - count));
  }
  if (pattern.name == "cyclic" && choices.one_in(3)) shuffle(indices, choices.below(kSeeds));
  if (choices.one_in(4)) std::ranges::sort(indices);
  if (choices.one_in(5)) std::ranges::reverse(indices);
  if (choices.one_in(3)) {  // A pattern with one exception, which a fast path may not notice.
    const std::uint64_t position = draw_position(choices, count);
    const std::int64_t neighbour = indices[position > 0 ? position - 1 : count > 1 ? 1 : 0];
    indices[position] = choices.pick<std::int64_t>(
        {0, bound - 1, static_cast<std::int64_t>(choices.below(bound)), neighbour, neighbour});
  }
  if (choices.one_in(5)) disturb_pair(choices, indices);
  return input;
}

void bound_values(const std::optional<Interval>& range, Request& request) {
  const auto bound = [](const std::optional<Interval>& within, Input& input) {
    if (!within || !is_float(input.type)) return;
    if (input.seeded) input.seeded->within = within;
    const WritableElements values = input.elements();
    for (std::uint64_t at = 0; at < values.size(); ++at) {
      values.set_value(at, moved_into(*within, input.type, values[at].as_float()));
    }
  };
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    bound(range, request.inputs[at]);
    if (request.program) bound(request.program->steps[at].range, request.inputs[at]);
  }
}

}  // namespace tensorlaws
