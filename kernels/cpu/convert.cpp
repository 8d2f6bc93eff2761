#include "cpu/convert.h"

#include "cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

template <class From, bool kKeepsNans = true>
struct Widened {
  const From* values;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return kKeepsNans ? load_exactly(d, values + position) : load(d, values + position);
  }
};

template <class To>
struct Rounded {
  const float* values;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D /*d*/, int64_t position) const {
    if constexpr (kLanes<D> > kLanes<Widest>) {
      const Widest floats;
      return round_pair<To>(hn::LoadU(floats, values + position),
                            hn::LoadU(floats, values + position + kLanes<Widest>));
    } else {
      const hn::Rebind<float, D> floats;
      return round_to<To>(floats, hn::LoadU(floats, values + position));
    }
  }
};

template <class Source, class From, class Out, class D = hn::ScalableTag<Out>>
HWY_NOINLINE void convert_lines(const Conversion& conversion) {
  const int64_t from_stride = conversion.from_stride;
  const int64_t to_stride = conversion.to_stride;
  const bool one_line = from_stride == conversion.columns && to_stride == conversion.columns;
  const int64_t rows = one_line ? 1 : conversion.rows;
  const int64_t columns = one_line ? conversion.rows * conversion.columns : conversion.columns;
  if constexpr (kLanes<D> > 1) {
    if (columns < kLanes<D>) return convert_lines<Source, From, Out, Narrower<D>>(conversion);
  }
  const auto* const from = conversion.from.as<From>();
  auto* const to = conversion.to.as<Out>();
  const bool streamed = conversion.streamed;
  for (int64_t row = 0; row < rows; ++row) {
    const Source source{from + row * from_stride};
    write_vectors(D(), source, to + row * to_stride, columns, streamed);
  }
}

void widen_lines(const Conversion& conversion) {
  if (conversion.from.type == Type::BFloat16) {
    return convert_lines<Widened<BFloat16>, BFloat16, float>(conversion);
  }
  if (!conversion.keeps_nans) {
    return convert_lines<Widened<Float16, !kHasFloat16>, Float16, float>(conversion);
  }
  convert_lines<Widened<Float16>, Float16, float>(conversion);
}

void round_lines(const Conversion& conversion) {
  if (conversion.to.type == Type::BFloat16) {
    return convert_lines<Rounded<BFloat16>, float, std::uint16_t>(conversion);
  }
  convert_lines<Rounded<Float16>, float, std::uint16_t>(conversion);
}

/// From one 16-bit type to the other.
void convert_through_floats(const Conversion& all) {
  HWY_ALIGN float floats[tuning::kWidenedValues];
  const auto convert_part = [&](const TypedRectangle& part) HWY_ATTR {
    widen_lines({.from = all.from + (part.row * all.from_stride + part.column),
                 .to = {floats},
                 .columns = part.columns,
                 .rows = part.rows,
                 .from_stride = all.from_stride,
                 .to_stride = part.columns});
    round_lines(rounding(dense_at(floats, part), part, all.streamed));
  };
  for_each_part(TypedRectangle{0, 0, all.rows, all.columns, all.to_stride, all.to},
                tuning::kWidenedValues, convert_part);
}

Compiled<Convert> compiled() { return {HWY_TARGET, convert}; }

}  // namespace

void convert(const Conversion& conversion) {
  if (conversion.to.is_float32()) return widen_lines(conversion);
  if (conversion.from.is_float32()) return round_lines(conversion);
  convert_through_floats(conversion);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

HWY_EXPORT(compiled);

Convert* converter(Isa isa) { return loop_for(isa, HWY_DISPATCH_TABLE(compiled)); }

}  // namespace tensorlaws::kernels::internal
#endif
