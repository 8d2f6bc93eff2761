// What each op's file gives the executor. They mean what the members of Device mean.
#pragma once

#include "cuda/queue.h"
#include "plan/device.h"

namespace tensorlaws::kernels::internal::gpu {

bool all_below(const Queue& queue, const Entries& entries, int64_t extent);

void write(const Queue& queue, const ElementwiseWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const ProductWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const GatherWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const ScatterWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const SumWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const CopyWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const PlaceWork& work, const WriteRanges& write_ranges);

}  // namespace tensorlaws::kernels::internal::gpu
