#include "generate/data.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "case/view.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMaxChosenElements = 24;
constexpr std::uint64_t kMaxEditedElements = 1 << 16;

/// The ends of a buffer are where a loop's head and tail work.
std::uint64_t draw_position(Choices& choices, std::uint64_t count) {
  const std::uint64_t near = choices.below(std::min<std::uint64_t>(count, 4));
  return choices.pick({near, count - 1 - near, choices.below(count), choices.below(count)});
}

/// Copies or swaps entries, between neighbours, lanes of a vector, blocks, or the two ends.
void disturb_pair(Choices& choices, Entries& entries) {
  const std::uint64_t last = entries.size() - 1;
  const std::uint64_t distance = std::min(
      last, choices.pick<std::uint64_t>({1, last, std::uint64_t{1} << choices.between(1, 10)}));
  const std::uint64_t first = choices.between(0, last - distance);
  if (choices.one_in(2)) return std::swap(entries[first], entries[first + distance]);
  entries[first + distance] = entries[first];
}

void shuffle(Entries& entries, std::uint64_t seed) {
  for (std::size_t at = 1; at < entries.size(); ++at) {
    std::swap(entries[at], entries[random_bits(seed, at) % (at + 1)]);
  }
}

/// Every word with some range of coordinates on one axis.
void clear_slab(Choices& choices, Input& input) {
  const std::size_t axis = choices.below(input.shape.size());
  const std::uint64_t extent = input.shape[axis];
  const auto inner = static_cast<std::uint64_t>(contiguous_strides(input.shape)[axis]);
  const std::uint64_t length = choices.pick({extent, (extent + 1) / 2, choices.between(1, extent)});
  const std::uint64_t from = choices.one_in(2) ? extent - length : 0;
  auto& values = std::get<Values>(input.data);
  for (std::uint64_t line = 0; line < values.size(); line += extent * inner) {
    std::fill_n(&values[line + from * inner], length * inner, 0.0F);
  }
}

}  // namespace

const ValueFunction& draw_palette(Choices& choices) {
  // Mostly finite words: in a long fold one NaN would hide every other term.
  static constexpr std::array kNames{"integers", "dense", "cancelling", "sparse", "tiny",
                                     "mixed",    "edges", "bits",       "hazards"};
  return value_function(kNames[choices.weighted({4, 8, 2, 2, 2, 2, 3, 1, 1})]);
}

float draw_word(Choices& choices) {
  const ValueFunction& palette = draw_palette(choices);
  return palette.value(choices.below(kValueBits));
}

Input draw_values(Choices& choices, Dims shape, const ValueFunction& palette) {
  const std::uint64_t count = element_count(shape);
  Input input{std::move(shape), Values{}};
  if (count == 0 || count > kMaxDrawnElements) return input;
  const std::size_t form = choices.weighted({12, 3, 1});
  if (count <= kMaxChosenElements) {
    Values& values = input.data.emplace<Values>(count);
    for (float& value : values) value = palette.value(choices.below(kValueBits));
  } else {
    input.seeded = Seeded{std::string(palette.name), choices.below(kSeeds)};
  }
  if (form == 0 || count > kMaxEditedElements) return input;

  expand(input);
  auto& values = std::get<Values>(input.data);
  if (form == 1) {  // A few odd words among ordinary ones.
    for (std::uint64_t edits = choices.between(1, 3); edits > 0; --edits) {
      const std::uint64_t position = draw_position(choices, count);
      values[position] = value_function("edges").value(choices.below(kValueBits));
    }
  } else {  // One word everywhere.
    std::ranges::fill(values, draw_word(choices));
  }
  return input;
}

void put_zeros_beside_specials(Choices& choices, Input& one, Input& other) {
  const auto is_editable = [](const Input& input) {
    return std::holds_alternative<Values>(input.data) && !input.shape.empty() &&
           data_size(input) > 0 && data_size(input) <= 4 * kMaxEditedElements;
  };
  if (is_editable(one)) {
    expand(one);
    clear_slab(choices, one);
  }
  if (!is_editable(other)) return;
  expand(other);
  auto& values = std::get<Values>(other.data);
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (std::uint64_t edits = choices.between(1, 4); edits > 0; --edits) {
    const std::uint64_t position = draw_position(choices, values.size());
    values[position] =
        choices.pick({kInfinity, -kInfinity, std::numeric_limits<float>::quiet_NaN()});
  }
}

Input draw_entries(Choices& choices, Dims shape, std::uint32_t bound) {
  const std::uint64_t count = element_count(shape);
  Input input{std::move(shape), Entries{}};
  if (count == 0 || count > kMaxDrawnElements) return input;
  const EntryFunction& pattern = entry_functions()[choices.weighted({5, 2, 1, 2, 4})];
  bound = std::max(bound, 1U);
  if (count <= kMaxChosenElements && pattern.name == "uniform") {
    Entries& entries = input.data.emplace<Entries>(count);
    for (std::int64_t& entry : entries) entry = static_cast<std::int64_t>(choices.below(bound));
  } else {
    input.seeded = Seeded{std::string(pattern.name), choices.below(kSeeds), bound};
  }
  if (count > kMaxEditedElements) return input;

  expand(input);
  auto& entries = std::get<Entries>(input.data);
  if (pattern.name == "cyclic" && count <= bound && !choices.one_in(3)) {  // A run with no wrap.
    std::iota(entries.begin(), entries.end(), choices.between(0, bound - count));
  }
  if (pattern.name == "cyclic" && choices.one_in(3)) shuffle(entries, choices.below(kSeeds));
  if (choices.one_in(4)) std::ranges::sort(entries);
  if (choices.one_in(5)) std::ranges::reverse(entries);
  if (choices.one_in(3)) {  // A pattern with one exception, which a fast path may not notice.
    const std::uint64_t position = draw_position(choices, count);
    const std::int64_t neighbour = entries[position > 0 ? position - 1 : count > 1 ? 1 : 0];
    entries[position] = choices.pick<std::int64_t>(
        {0, bound - 1, static_cast<std::int64_t>(choices.below(bound)), neighbour, neighbour});
  }
  if (choices.one_in(5)) disturb_pair(choices, entries);
  return input;
}

}  // namespace tensorlaws
