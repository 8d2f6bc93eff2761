// Seeded values of each type. They are the same on every machine.
#pragma once

#include <initializer_list>

#include "kernels/halves/reference.h"

namespace tensorlaws::halves {

/// A linear congruential generator, of which only the upper bits are used.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) { state_ ^= bits(); }

  Bits bits() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<Bits>(state_ >> 32U);
  }

  std::int64_t below(std::int64_t bound) { return (std::uint64_t{bits()} * bound) >> 32U; }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + below(most - least + 1);
  }
  bool one_in(std::int64_t count) { return below(count) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

 private:
  std::uint64_t state_;
};

enum class Fill {
  /// Near 1, with every bit of the fraction in use, so that the order of a sum shows.
  Ordinary,
  /// One in eight is a zero, 1, an infinity, a NaN or an end of the range.
  Special,
  /// Subnormals, and the least normal numbers.
  Tiny,
  AnyBits,
  /// Each 16-bit value in turn. In float32, kPerBorder floats at and after each value of the
  /// output's type.
  Every,
  /// The same with zero for each NaN, since a NaN sends its neighbours down another path.
  EveryNumber,
  Ones,
};

inline constexpr std::int64_t kHalfValues = 1 << 16;
inline constexpr std::int64_t kPerBorder = 6;

/// A value of `half` and the border after it, at which rounding turns, with the floats beside both.
inline Bits near_border(const Type& half, std::int64_t number) {
  const auto bits = static_cast<Bits>(number / kPerBorder % kHalfValues);
  const Bits size = bits & ~half.sign();
  Bits centre = widened(half, bits);
  if (number % kPerBorder >= 3 && size < half.infinity()) {
    const double middle = (magnitudes(half)[size] + magnitudes(half)[size + 1]) / 2;
    centre = (centre & kFloat32.sign()) | std::bit_cast<Bits>(static_cast<float>(middle));
  }
  return centre + static_cast<Bits>(number % 3) - 1;
}

inline Bits draw_value(Fill fill, const Type& type, const Type& output, std::int64_t number,
                       Random& random) {
  const Bits any = random.bits() >> (32 - 8 * type.bytes());
  const Bits sign = any & type.sign();
  const Bits binade = type.fraction() + 1;
  const Bits one = type.bias() * binade;
  switch (fill) {
    case Fill::Ordinary: break;
    case Fill::Special:
      if (!random.one_in(8)) break;
      return sign | random.pick<Bits>({0, 1, one, type.infinity() - 1, type.infinity(),
                                       type.infinity() + 1, type.infinity() | any});
    case Fill::Tiny: return sign | any % (2 * binade);
    case Fill::AnyBits: return any;
    case Fill::Every: return type == kFloat32 ? near_border(output, number) : number % kHalfValues;
    case Fill::EveryNumber: {
      const Bits bits = draw_value(Fill::Every, type, output, number, random);
      return type.is_nan(bits) ? 0 : bits;
    }
    case Fill::Ones: return one;
  }
  return sign | (one - 2 * binade + any % (4 * binade));
}

}  // namespace tensorlaws::halves
