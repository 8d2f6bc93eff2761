// Converts vectors between float32 and the two 16-bit types.
//
// Highway's own conversions serve only where they are one float16 instruction. Its others truncate,
// or get infinities and NaNs wrong.
//
// A NaN keeps its sign and the top of its payload, so widening and then rounding changes no bit. If
// rounding drops a set bit of the payload, it sets the last one that it keeps, so a NaN stays a
// NaN.
#if defined(TENSORLAWS_HALVES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_HALVES_INL_H
#undef TENSORLAWS_HALVES_INL_H
#else
#define TENSORLAWS_HALVES_INL_H
#endif

#include <cstdint>
#include <type_traits>

#include "cpu/convert.h"
#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// `converter`'s function for this instruction set.
void convert(const Conversion& conversion);

/// A pointer to one of these selects the conversion of a load.
enum class Float16 : std::uint16_t {};
enum class BFloat16 : std::uint16_t {};

#if HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64
inline constexpr bool kHasFloat16 = true;
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
inline constexpr bool kHasFloat16 = true;
#else
inline constexpr bool kHasFloat16 = false;
#endif

/// As many 16-bit lanes as `D` has lanes.
template <class D>
using Bits16 = hn::Rebind<std::uint16_t, D>;

/// What float32's exponent field has more than float16's, for the same value.
inline constexpr std::int32_t kExtraBias = (127 - 15) << 23;
inline constexpr std::int32_t kFloat16Infinity = 0x7C00;

/// Unlike the instructions, this keeps every bit of a NaN.
template <class D>
HWY_INLINE hn::Vec<D> widen_float16_by_bits(D d, hn::Vec<Bits16<D>> halves) {
  const hn::RebindToSigned<D> ints;
  const auto bits = hn::PromoteTo(ints, halves);
  const auto magnitude = hn::And(bits, hn::Set(ints, 0x7FFF));
  const auto bias = hn::Set(ints, kExtraBias);
  // Adding the bias again fills the exponent of an infinity or a NaN with ones.
  const auto again =
      hn::IfThenElseZero(hn::Gt(magnitude, hn::Set(ints, kFloat16Infinity - 1)), bias);
  const auto normal = hn::Add(hn::Add(hn::ShiftLeft<13>(magnitude), bias), again);
  const auto subnormal =
      hn::BitCast(ints, hn::Mul(hn::ConvertTo(d, magnitude), hn::Set(d, 0x1p-24F)));
  const auto value = hn::IfThenElse(hn::Lt(magnitude, hn::Set(ints, 0x400)), subnormal, normal);
  return hn::BitCast(d, hn::Or(value, hn::ShiftLeft<16>(hn::Xor(bits, magnitude))));
}

/// Hides that the floats came from float16. Otherwise clang 19 compares them as float16, one lane
/// at a time, and relu then loses the sign of -0.0.
template <class V>
HWY_INLINE V hidden_from_clang(V floats) {
#if HWY_COMPILER_CLANG && HWY_ARCH_X86
  asm("" : "+v"(floats.raw));
#elif HWY_COMPILER_CLANG && HWY_ARCH_ARM_A64
  asm("" : "+w"(floats.raw));
#endif
  return floats;
}

/// For arithmetic: a signalling NaN may become quiet.
template <class T, class D>
HWY_INLINE hn::Vec<D> widen(D d, hn::Vec<Bits16<D>> halves) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), halves)));
  } else if constexpr (kHasFloat16) {
    return hidden_from_clang(
        hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), halves)));
  } else {
    return widen_float16_by_bits(d, halves);
  }
}

/// Loads a vector of floats for arithmetic, from float, Float16 or BFloat16.
template <class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* values) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(d, values);
  } else {
    return widen<T>(d, hn::LoadU(Bits16<D>(), reinterpret_cast<const std::uint16_t*>(values)));
  }
}

template <class D>
HWY_INLINE bool has_nan(D d, hn::Vec<D> values) {
  return !hn::AllTrue(d, hn::Eq(values, values));
}

/// The same for a copy, which keeps every bit of a NaN.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_exactly(D d, const T* values) {
  const auto floats = load(d, values);
  if constexpr (std::is_same_v<T, Float16> && kHasFloat16) {
    if (HWY_UNLIKELY(has_nan(d, floats))) {
      const auto* bits = reinterpret_cast<const std::uint16_t*>(values);
      return widen_float16_by_bits(d, hn::LoadU(Bits16<D>(), bits));
    }
  }
  return floats;
}

template <class T>
HWY_INLINE float load_one(const T* value) {
  return hn::GetLane(load(hn::CappedTag<float, 1>(), value));
}

/// After this, dropping the last `kDropped` bits rounds to nearest even.
template <int kDropped, class D>
HWY_INLINE hn::Vec<D> carried(D words, hn::Vec<D> bits) {
  const auto odd = hn::And(hn::ShiftRight<kDropped>(bits), hn::Set(words, 1));
  return hn::Add(hn::Add(bits, hn::Set(words, (1U << (kDropped - 1)) - 1)), odd);
}

/// After this, the bit before the last `kDropped` is set if any of those is.
template <int kDropped, class D>
HWY_INLINE hn::Vec<D> with_sticky_bit(D words, hn::Vec<D> bits) {
  const auto dropped = hn::Set(words, (1U << kDropped) - 1);
  return hn::Or(bits, hn::Add(hn::And(bits, dropped), dropped));
}

/// Each result is in the upper 16 bits of its lane.
template <class T, class D>
HWY_INLINE hn::Vec<hn::RebindToUnsigned<D>> round_by_bits(D d, hn::Vec<D> values) {
  const hn::RebindToUnsigned<D> words;
  const auto bits = hn::BitCast(words, values);
  const auto is_number = hn::RebindMask(words, hn::Eq(values, values));
  if constexpr (std::is_same_v<T, BFloat16>) {
    return hn::IfThenElse(is_number, carried<16>(words, bits), with_sticky_bit<16>(words, bits));
  } else {
    const auto magnitude = hn::Abs(values);
    const auto is_subnormal = hn::RebindMask(words, hn::Lt(magnitude, hn::Set(d, 0x1p-14F)));
    const auto overflows = hn::RebindMask(words, hn::Ge(magnitude, hn::Set(d, 0x1p16F)));
    const auto rebiased = hn::Sub(hn::BitCast(words, magnitude), hn::Set(words, kExtraBias));
    const auto normal = hn::IfThenElse(overflows, hn::Set(words, kFloat16Infinity),
                                       hn::ShiftRight<13>(carried<13>(words, rebiased)));
    // The last bit of 0.5 is worth the least subnormal, so this addition does the rounding.
    const auto subnormal = hn::BitCast(words, hn::Add(magnitude, hn::Set(d, 0.5F)));
    const auto nan =
        hn::And(hn::ShiftRight<13>(with_sticky_bit<13>(words, bits)), hn::Set(words, 0x7FFF));
    const auto size =
        hn::IfThenElse(is_number, hn::IfThenElse(is_subnormal, subnormal, normal), nan);
    return hn::Or(hn::ShiftLeft<16>(size), hn::And(bits, hn::Set(words, 0x80000000U)));
  }
}

/// Rounds any values to nearest even. It is for rare cases, so it is not inlined.
template <class T, class D>
HWY_NOINLINE hn::Vec<Bits16<D>> round_with_nans(D d, hn::Vec<D> values) {
  return hn::TruncateTo(Bits16<D>(), hn::ShiftRight<16>(round_by_bits<T>(d, values)));
}

template <class D>
HWY_INLINE hn::Vec<Bits16<D>> round_by_instruction(D /*d*/, hn::Vec<D> numbers) {
  return hn::BitCast(Bits16<D>(), hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), numbers));
}

/// Rounds to nearest even.
template <class T, class D>
HWY_INLINE hn::Vec<Bits16<D>> round_to(D d, hn::Vec<D> values) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return hn::TruncateTo(Bits16<D>(), hn::ShiftRight<16>(round_by_bits<T>(d, values)));
  } else {
    if constexpr (kHasFloat16) {
      if (HWY_LIKELY(!has_nan(d, values))) return round_by_instruction(d, values);
    }
    return round_with_nans<T>(d, values);
  }
}

/// The same for two of the widest vectors, which make one of 16-bit values.
template <class T, class V>
HWY_INLINE auto round_pair([[maybe_unused]] V low, [[maybe_unused]] V high) {
#if HWY_TARGET != HWY_SCALAR
  const Widest d;
  const hn::RebindToUnsigned<Widest> words;
  const hn::ScalableTag<std::uint16_t> both;
  // One test serves both, since a sum with a NaN is a NaN.
  if (HWY_UNLIKELY(has_nan(d, hn::Add(low, high)))) {
    return hn::Combine(both, round_with_nans<T>(d, high), round_with_nans<T>(d, low));
  }
  if constexpr (std::is_same_v<T, BFloat16>) {
    return hn::ConcatOdd(both, hn::BitCast(both, carried<16>(words, hn::BitCast(words, high))),
                         hn::BitCast(both, carried<16>(words, hn::BitCast(words, low))));
  } else if constexpr (kHasFloat16) {
    return hn::Combine(both, round_by_instruction(d, high), round_by_instruction(d, low));
  } else {
    return hn::ConcatOdd(both, hn::BitCast(both, round_by_bits<T>(d, high)),
                         hn::BitCast(both, round_by_bits<T>(d, low)));
  }
#endif
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
