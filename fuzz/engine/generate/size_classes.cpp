#include "engine/generate/size_classes.h"

#include <algorithm>

namespace tensorlaws {
namespace {

constexpr std::uint32_t kTile = 64;
constexpr std::uint32_t kLeastLong = 1024;

std::uint32_t draw_usual_size(Choices& choices, SizeClass wanted) {
  const auto beside = [&](std::uint64_t round, std::uint64_t room) {
    return choices.pick<std::uint64_t>(
        {round + 1, round - 1, round + choices.between(1, room), round + choices.between(1, room)});
  };
  const auto tiles = choices.pick<std::uint32_t>({128, 128, 192, 256, 256, 384, 512, 768});
  switch (wanted) {
    case SizeClass::One: return 1;
    case SizeClass::Tiny: return choices.pick({2, 2, 3, 3, 4, 5, 6, 7});
    case SizeClass::WithinTile: {
      const auto vectors = choices.pick<std::uint32_t>({8, 16, 16, 32, 32, 48, 64});
      return choices.one_in(3) ? vectors : beside(vectors, 15);
    }
    case SizeClass::WholeTiles: return tiles;
    case SizeClass::TilesAndTail: return beside(choices.one_in(5) ? kTile : tiles, kTile - 1);
    case SizeClass::Long: {
      const std::uint32_t round = kLeastLong << choices.weighted({4, 3, 3, 2, 1, 1, 2, 1});
      return choices.one_in(3) ? round : beside(round, round / 2);
    }
  }
  std::unreachable();
}

}  // namespace

SizeClass class_of_size(std::uint64_t size) {
  if (size < 8) return size <= 1 ? SizeClass::One : SizeClass::Tiny;
  if (size <= kTile) return SizeClass::WithinTile;
  if (size >= kLeastLong) return SizeClass::Long;
  return size % kTile == 0 ? SizeClass::WholeTiles : SizeClass::TilesAndTail;
}

std::optional<std::uint32_t> least_in_class(const Dimension& dimension, SizeClass wanted) {
  for (std::uint64_t number = 0; number < dimension.choices(); ++number) {
    const std::uint32_t size = dimension.size(number);
    if (size > 0 && class_of_size(size) == wanted) return size;
    if (size >= kLeastLong) break;
  }
  return std::nullopt;
}

std::uint32_t draw_in_class(Choices& choices, const Dimension& dimension, SizeClass wanted) {
  const auto is_wanted = [&](std::uint32_t size) {
    return size > 0 && class_of_size(size) == wanted;
  };
  Dims listed;
  std::ranges::copy_if(dimension.listed, std::back_inserter(listed), is_wanted);
  if (!listed.empty()) return choices.pick(listed);
  constexpr int kTries = 8;
  for (int tries = 0; tries < kTries; ++tries) {
    const std::uint32_t size = dimension.at_most(draw_usual_size(choices, wanted));
    if (is_wanted(size)) return size;
  }
  return least_in_class(dimension, wanted).value();
}

}  // namespace tensorlaws
