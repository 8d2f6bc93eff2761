// Each op's entry point for the executor. See the members of Device for their contracts.
#pragma once

#include "cuda/queue.h"
#include "plan/device.h"

namespace tensorlaws::kernels::internal::gpu {

bool all_below(const Queue& queue, const Entries& indices, int64_t size);

void write(const Queue& queue, const ElementwiseWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const ProductWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const GatherWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const ScatterWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const SumWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const CopyWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const PlaceWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const LinearWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const SquaredErrorWork& work, const WriteRanges& write_ranges);
void write(const Queue& queue, const EntropyWork& work, const WriteRanges& write_ranges);

}  // namespace tensorlaws::kernels::internal::gpu
