// An elementwise operation whose inputs and output all have one 16-bit type. It widens, computes
// and rounds in registers.
//
// The conversions here take no care of NaNs. In bfloat16 they need none: unless a scalar is a NaN,
// a NaN's lower half is zero, and rounding leaves it alone. In float16 they quiet a NaN, which is
// wrong only where it is copied or matched.
#if defined(TENSORLAWS_ELEMENTWISE_FUSED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_ELEMENTWISE_FUSED_INL_H
#undef TENSORLAWS_ELEMENTWISE_FUSED_INL_H
#else
#define TENSORLAWS_ELEMENTWISE_FUSED_INL_H
#endif

#include "cpu/elementwise/apply-inl.h"
#include "cpu/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

using WidestHalves = hn::ScalableTag<std::uint16_t>;

/// `left` and `right` point at the inputs of the rectangle's first cell, and its lines are at least
/// a vector long. No scalar may be a NaN. Gives false if a copied NaN may have changed, and then
/// the cells must be written again.
using WriteFused = bool(const ElementwiseWork& work, const std::uint16_t* left,
                        const std::uint16_t* right, const RectangleOf<std::uint16_t*>& cells,
                        bool streamed);

#if HWY_TARGET == HWY_SCALAR
template <Elementwise kOperation>
WriteFused* fused_for(Type /*type*/) {
  return nullptr;
}
#else
constexpr bool copies(Elementwise operation) {
  return operation == Elementwise::KeepLeft || operation == Elementwise::ReluLeft ||
         operation == Elementwise::ReluBackward;
}

/// One line of an input. A broadcast value is repeated in `spare`, so one loop serves both strides.
class HalfLine {
 public:
  HWY_INLINE HalfLine(const std::uint16_t* values, int64_t stride, std::uint16_t* spare)
      : values_(stride == 0 ? spare : values), mask_(-stride) {
    if (stride == 0) hn::Store(hn::Set(WidestHalves(), *values), WidestHalves(), spare);
  }

  HWY_INLINE const std::uint16_t* at(int64_t position) const {
    return values_ + (position & mask_);
  }

 private:
  const std::uint16_t* values_;
  int64_t mask_;
};

/// Loads one of the two vectors of floats that a vector of 16-bit values makes. In bfloat16 those
/// are the even and the odd lanes, which need no shuffle.
template <class T>
HWY_INLINE hn::Vec<Widest> load_part(const std::uint16_t* values, int part) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    const hn::RebindToUnsigned<Widest> words;
    const auto pairs = hn::BitCast(words, hn::LoadU(WidestHalves(), values));
    return hn::BitCast(Widest(), part == 0 ? hn::ShiftLeft<16>(pairs)
                                           : hn::And(pairs, hn::Set(words, 0xFFFF0000U)));
  } else {
    return load(Widest(), reinterpret_cast<const T*>(values) + part * kLanes<Widest>);
  }
}

/// Rounds two such parts, and joins them again.
template <class T>
HWY_INLINE hn::Vec<WidestHalves> join_parts(hn::Vec<Widest> first, hn::Vec<Widest> second) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    const hn::RebindToUnsigned<Widest> words;
    const auto even = hn::ShiftRight<16>(carried<16>(words, hn::BitCast(words, first)));
    const auto odd = carried<16>(words, hn::BitCast(words, second));
    return hn::BitCast(WidestHalves(), hn::OrAnd(even, odd, hn::Set(words, 0xFFFF0000U)));
  } else {
    return hn::Combine(WidestHalves(), round_by_instruction(Widest(), second),
                       round_by_instruction(Widest(), first));
  }
}

/// Computes one line for `write_vectors`.
template <Elementwise kOperation, class T>
struct Fused {
  Scalars scalars;
  HalfLine left;
  HalfLine right;
  /// For a copy in float16: the lanes that have had no NaN so far.
  hn::Mask<Widest> numbers;

  HWY_INLINE hn::Vec<WidestHalves> at(WidestHalves /*d*/, int64_t position) {
    hn::Vec<Widest> parts[2];
    HWY_UNROLL(2)
    for (int part = 0; part < 2; ++part) {
      parts[part] = apply<kOperation>(Widest(), scalars, load_part<T>(left.at(position), part),
                                      load_part<T>(right.at(position), part));
    }
    if constexpr (std::is_same_v<T, Float16> && copies(kOperation)) {
      // A sum with a NaN is a NaN.
      const auto sum = hn::Add(parts[0], parts[1]);
      numbers = hn::And(numbers, hn::Eq(sum, sum));
    }
    return join_parts<T>(parts[0], parts[1]);
  }
};

template <Elementwise kOperation, class T>
bool write_fused(const ElementwiseWork& work, const std::uint16_t* left, const std::uint16_t* right,
                 const RectangleOf<std::uint16_t*>& rectangle, bool streamed) {
  // Local copies, so that the compiler knows that the stores cannot alias them.
  const RectangleOf<std::uint16_t*> cells = rectangle;
  const BroadcastAxis across = work.axes[0];
  const BroadcastAxis down = work.axes[1];
  const Scalars scalars = work.scalars;
  HWY_ALIGN std::uint16_t spares[2][kLanes<WidestHalves>];
  auto numbers = hn::FirstN(Widest(), kLanes<Widest>);
  for (int64_t row = 0; row < cells.rows; ++row) {
    Fused<kOperation, T> source{scalars,
                                {left + row * down.left_stride, across.left_stride, spares[0]},
                                {right + row * down.right_stride, across.right_stride, spares[1]},
                                numbers};
    write_vectors(WidestHalves(), source, cells.out + row * cells.row_stride, cells.columns,
                  streamed);
    numbers = source.numbers;
  }
  return hn::AllTrue(Widest(), numbers);
}

/// Null if there is no such loop. `exp` and `log` would gain nothing from one, and the older
/// instruction sets are not worth the time to compile it.
template <Elementwise kOperation>
WriteFused* fused_for([[maybe_unused]] Type type) {
  if constexpr (kHasFloat16 && !works_in_doubles(kOperation)) {
    if (type == Type::BFloat16) return write_fused<kOperation, BFloat16>;
    if constexpr (kOperation != Elementwise::Matches) {
      if (type == Type::Float16) return write_fused<kOperation, Float16>;
    }
  }
  return nullptr;
}
#endif

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
