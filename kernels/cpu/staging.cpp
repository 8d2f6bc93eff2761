#include "cpu/staging.h"

#include <hwy/cache_control.h>

#include "cpu/convert.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

float* own_buffer() {
  struct alignas(kCacheLine * sizeof(float)) Buffer {
    float cells[tuning::kStagedCells];
  };
  // Not cleared, so that a page that is never used takes no memory.
  static thread_local const auto kBuffer = std::make_unique_for_overwrite<Buffer>();
  return kBuffer->cells;
}

}  // namespace

Staging::Staging(int64_t cells)
    : allocated_(cells > tuning::kStagedCells ? std::make_unique_for_overwrite<float[]>(cells)
                                              : nullptr),
      floats_(allocated_ ? allocated_.get() : own_buffer()) {}

void write_converted(Type type, Isa isa, const TypedRange& range, int64_t at_once, bool streamed,
                     const std::function<void(const TypedRange&)>& write) {
  Convert* const convert = converter(isa);
  const Staging staging(at_once);
  for (int64_t at = range.begin; at < range.end; at += at_once) {
    const int64_t cells = std::min(at_once, range.end - at);
    write({at, at + cells, {staging.floats(), type}});
    convert({.from = {staging.floats(), type},
             .to = range.out + (at - range.begin),
             .columns = cells,
             .streamed = streamed});
  }
  if (streamed) hwy::FlushStream();
}

}  // namespace tensorlaws::kernels::internal
