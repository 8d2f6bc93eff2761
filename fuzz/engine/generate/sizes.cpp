#include "engine/generate/sizes.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace tensorlaws {

/// A size of about 2^bits. Tiles and blocks are powers of two or three times one, and loops
/// go wrong at their multiples and beside them.
std::uint32_t Sizes::size_near(std::uint64_t bits) {
  const std::uint64_t top = std::uint64_t{1} << bits;
  const std::uint64_t anywhere = choices_.between(top / 2 + 1, top);
  const auto round = choices_.pick<std::uint64_t>(
      {top, top, top * 3 / 4, anywhere, anywhere / 16 * 16, anywhere / 6 * 6});
  const std::uint64_t size = std::max(round, top / 2 + 1) + choices_.pick({1, 2, 0}) - 1;
  return std::clamp<std::uint64_t>(size, 1, UINT32_MAX);
}

std::vector<std::size_t> Sizes::distinct_axes(std::size_t wanted, std::size_t count) {
  std::vector<std::size_t> axes(count);
  std::iota(axes.rbegin(), axes.rend(), 0);
  // Images and matrices have their long axes last.
  const bool anywhere = !choices_.one_in(4);
  for (std::size_t at = 0; anywhere && at < std::min(wanted, count); ++at) {
    std::swap(axes[at], axes[choices_.between(at, count - 1)]);
  }
  axes.resize(std::min(wanted, count));
  return axes;
}

/// Lengthens `axes` of the axes, so that the product of all sizes is about 2^bits.
void Sizes::lengthen(Dims& sizes, std::uint64_t bits, std::size_t axes, Spread spread) {
  const std::vector<std::size_t> chosen = distinct_axes(axes, sizes.size());
  for (const std::size_t axis : chosen) sizes[axis] = 1;
  std::uint64_t room = bits - std::min<std::uint64_t>(bits, depth_for(element_count(sizes)));
  std::size_t left = chosen.size();
  for (const std::size_t axis : chosen) {
    std::uint64_t share = room / left;
    if (left > 1 && spread == Spread::Random) share = choices_.between(0, room);
    if (left > 1 && spread == Spread::OneLong) share = std::min(share, choices_.between(4, 5));
    sizes[axis] = size_near(share);
    room -= share;
    --left;
  }
  if (spread != Spread::Identical) return;
  for (const std::size_t axis : chosen) sizes[axis] = sizes[chosen.front()];
}

/// Libraries change to their packed, threaded or less precise kernels only when no axis is short.
void Sizes::enlarge_all(Dims& sizes, std::optional<std::size_t> main_axis) {
  const std::span last = std::span(sizes).last(std::min<std::size_t>(sizes.size(), 3));
  const std::size_t form = choices_.weighted({3, 2, 4});
  const std::uint64_t bits =
      form == 2 ? choices_.between(5, 7) : 6 + choices_.weighted({2, 3, 3, 3, 2});
  for (std::uint32_t& size : last) size = size_near(bits + choices_.pick({1, 1, 2, 0}) - 1);
  if (form == 1) std::ranges::fill(last, last.front());
  if (form != 2) return;
  std::uint32_t& longest =
      main_axis && !choices_.one_in(3) ? sizes[*main_axis] : last[choices_.below(last.size())];
  longest = size_near(choices_.between(12, 14));
}

/// A corner tile has code of its own, which runs when all axes have the same kind of tail at once.
/// Nearly every tile divides 48.
void Sizes::align_tails(Dims& sizes) {
  constexpr std::uint32_t kTiles = 48;
  const int beside = choices_.pick({-1, -1, 1, 0});
  for (std::uint32_t& size : sizes) {
    if (size >= kTiles / 2) size = (size + kTiles / 2) / kTiles * kTiles + beside;
  }
}

/// Fits a size to the target's limits. A short axis becomes a few times `multiple_of`.
std::uint32_t Sizes::within_limits(std::uint64_t size) const {
  const Limits& limits = target_.limits;
  const std::uint64_t unit = limits.multiple_of;
  const std::uint64_t least = (limits.min_extent + unit - 1) / unit;
  const std::uint64_t units = size <= 4 ? size : (size + unit - 1) / unit;
  return std::min(units < least ? least + units % 4 : units, limits.max_extent / unit) * unit;
}

Dims Sizes::draw_by_scale(std::size_t count, std::optional<std::size_t> main_axis) {
  if (count == 0) return {};
  Dims sizes(count);
  if (main_size_ && main_axis) {
    for (std::uint32_t& size : sizes) size = choices_.between(3, 5);
    sizes[*main_axis] = *main_size_;
    return sizes;
  }
  for (std::uint32_t& size : sizes) size = choices_.between(1, scale_ == Scale::Tiny ? 4 : 3);
  const auto some_axes_get = [&](std::uint64_t least, std::uint64_t most) {
    const std::uint64_t bits = choices_.between(least, most);
    const std::size_t axes = choices_.between(1, 3);
    const Spread spread = static_cast<Spread>(choices_.weighted({5, 4, 2}));
    if (scale_ == Scale::Large && choices_.one_in(4))
      return lengthen(sizes, bits + 2, 3, Spread::OneLong);
    lengthen(sizes, bits, axes, spread);
  };
  switch (scale_) {
    case Scale::Tiny:
      // Equal sizes let a mix-up of two axes pass a check of sizes.
      if (choices_.one_in(4)) std::ranges::fill(sizes, sizes[0]);
      break;
    case Scale::Small: some_axes_get(3, 9); break;
    case Scale::Medium: some_axes_get(9, 14); break;
    case Scale::Large: some_axes_get(14, 18); break;
    case Scale::OneLongAxis: {
      const std::uint64_t bits = 10 + choices_.weighted({3, 3, 4, 3, 1, 1, 1, 3, 1});
      const std::size_t axis = main_axis && choices_.one_in(2) ? *main_axis : choices_.below(count);
      sizes[axis] = choices_.one_in(3) ? 1U << bits : size_near(bits);
      break;
    }
    case Scale::AllAxesLarge: enlarge_all(sizes, main_axis); break;
    case Scale::PastInt32: {
      const std::vector<std::size_t> axes = distinct_axes(2, count);
      sizes[axes.front()] = size_near(choices_.between(12, 19));
      sizes[axes.back()] = ((1U << 31U) + (1U << 27U)) / sizes[axes.front()];
      break;
    }
    case Scale::Millions: some_axes_get(18, 26); break;
    case Scale::WindowOnly:
      // Aim at outputs that exceed the caches, and at sizes where arithmetic on positions overflows
      // although the positions still fit.
      switch (choices_.weighted({4, 2, 1})) {
        case 0: lengthen(sizes, choices_.between(26, 32), 2, Spread::Balanced); break;
        case 1: lengthen(sizes, choices_.between(33, 35), 2, Spread::Balanced); break;
        default: lengthen(sizes, choices_.between(22, 25), 2, Spread::Random);
      }
      break;
    case Scale::AtCapacity: {
      std::ranges::fill(sizes, 1);
      const std::vector<std::size_t> axes = distinct_axes(2, count);
      const std::uint64_t share = choices_.between(0, 10);
      sizes[axes.front()] <<= share;
      sizes[axes.back()] <<= 20 - share;
      sizes[axes.back()] += choices_.pick({0, 0, 1, -1});
      break;
    }
    case Scale::Empty:
      for (std::uint32_t& size : sizes) {
        size = choices_.pick<std::uint32_t>(
            {size, size, size, size, size, 0, 33, 1U << 31U, UINT32_MAX});
        if (!target_.takes_oversized_empties()) size = std::min(size, 65U);
      }
      sizes[choices_.below(count)] = 0;
      break;
  }
  const bool has_tiles =
      scale_ == Scale::Medium || scale_ == Scale::Large || scale_ == Scale::AllAxesLarge;
  if (has_tiles && choices_.one_in(5)) align_tails(sizes);
  return sizes;
}

}  // namespace tensorlaws
