// The classes of a dimension's size. A kernel tends to take another path for each.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/generate/choices.h"
#include "engine/spec/program/reference.h"

namespace tensorlaws {

enum class SizeClass : std::uint8_t { One, Tiny, WithinTile, WholeTiles, TilesAndTail, Long };

/// In the order of the enumeration.
inline constexpr auto kSizeClassNames = std::to_array<std::string_view>(
    {"1", "tiny", "within a tile", "whole tiles", "tiles and a tail", "long"});
inline constexpr std::size_t kSizeClasses = kSizeClassNames.size();

/// For a size from 1 up.
SizeClass class_of_size(std::uint64_t size);

/// Among the sizes that the dimension may have.
std::optional<std::uint32_t> least_in_class(const Dimension& dimension, SizeClass wanted);

/// The dimension must have a size of that class.
std::uint32_t draw_in_class(Choices& choices, const Dimension& dimension, SizeClass wanted);

}  // namespace tensorlaws
