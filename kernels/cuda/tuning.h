// Every threshold at which a CUDA kernel changes its path. No result depends on them, and they do
// not depend on the device, so every GPU takes the paths that the tests take.
#pragma once

#include <cstdint>

namespace tensorlaws::kernels::internal::gpu {

/// The threads in each block of every kernel.
inline constexpr int kThreads = 256;

/// The largest grid. With more work than this, each block loops.
inline constexpr std::int64_t kMostBlocks = 1 << 13;

/// About one for each multiprocessor of an A100 or an H100. A product takes the largest tile that
/// still makes this many.
inline constexpr std::int64_t kTilesToFill = 128;

/// A product with at most this many rows, or columns, uses a thin tile.
inline constexpr int kThin = 8;

/// A batch or a range with fewer cells, or fewer terms, uses one thread per cell instead of tiles.
inline constexpr std::int64_t kLeastTiledCells = 64;
inline constexpr std::int64_t kLeastTiledTerms = 4;

/// The side of a transposition's tile, and the shortest axis for which tiles pay.
inline constexpr int kTurnedSide = 32;
inline constexpr std::int64_t kLeastTurned = 8;

}  // namespace tensorlaws::kernels::internal::gpu
