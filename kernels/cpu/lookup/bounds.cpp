#include "cpu/lookup/bounds.h"

#include <atomic>
#include <limits>
#include <type_traits>

#include "cpu/dispatch.h"
#include "cpu/tuning.h"
#include "plan/device.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lookup/bounds.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Branch-free: an index is out of range if it, or `last` minus it, has the sign bit set.
template <class IndexType>
bool all_within(std::span<const IndexType> indices, int64_t size) {
  using Bits = std::make_unsigned_t<IndexType>;
  const auto last =
      static_cast<Bits>(std::min<int64_t>(size - 1, std::numeric_limits<IndexType>::max()));
  const auto* bits = reinterpret_cast<const Bits*>(indices.data());
  const hn::ScalableTag<Bits> d;
  const std::size_t lanes = hn::Lanes(d);
  const auto lasts = hn::Set(d, last);
  auto found = hn::Zero(d);
  std::size_t at = 0;
  for (; at + 2 * lanes <= indices.size(); at += 2 * lanes) {
    const auto one = hn::LoadU(d, bits + at);
    const auto other = hn::LoadU(d, bits + at + lanes);
    found = hn::Or(found,
                   hn::Or(hn::Or(one, hn::Sub(lasts, one)), hn::Or(other, hn::Sub(lasts, other))));
  }
  HWY_ALIGN Bits found_lanes[hn::MaxLanes(d)];
  hn::Store(found, d, found_lanes);
  Bits signs = 0;
  for (const Bits lane : found_lanes) signs |= lane;
  for (; at < indices.size(); ++at) signs |= bits[at] | (last - bits[at]);
  return static_cast<IndexType>(signs) >= 0;
}

bool check(const Entries& indices, int64_t size) {
  return std::visit([size](auto span) { return all_within(span, size); }, indices);
}

Compiled<decltype(check)> compiled() { return {HWY_TARGET, check}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

HWY_EXPORT(compiled);

bool all_below(Isa isa, const Entries& indices, int64_t size) {
  return loop_for(isa, HWY_DISPATCH_TABLE(compiled))(indices, size);
}

bool all_below(const Entries& indices, int64_t size, Executor* executor) {
  if (Device* device = executor != nullptr ? executor->internal_device() : nullptr) {
    return device->all_below(indices, size);
  }
  const Isa best = isa_named({});
  const auto check_all = [&](auto span) {
    const int64_t worthwhile = std::ssize(span) / tuning::kIndicesPerCheck;
    const int64_t pieces = executor == nullptr || worthwhile < 2
                               ? 1
                               : std::min<int64_t>(worthwhile, executor->threads());
    if (pieces <= 1) return all_below(best, span, size);
    std::atomic<bool> good = true;
    executor->run(pieces, [&](int64_t piece) {
      const Interval share = Band{piece, piece + 1, pieces}.of(std::ssize(span));
      if (!all_below(best, span.subspan(share.begin, share.size()), size)) good = false;
    });
    return good.load();
  };
  return std::visit(check_all, indices);
}

}  // namespace tensorlaws::kernels::internal
#endif
