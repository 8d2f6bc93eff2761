// Every size at which a kernel changes its path. A test checks that the generator reaches both
// sides of the tile sizes.
#pragma once

#include <cstdint>

namespace tensorlaws::kernels::tuning {

/// Less work than this is not worth handing to another thread.
inline constexpr double kCyclesPerPiece = 30000;
/// More pieces than threads even out threads that run at different speeds.
inline constexpr int kPiecesPerThread = 2;

/// The rows of a product's register tile. Its columns are one to four vectors.
inline constexpr std::int64_t kTileRows = 6;
/// A product packs this many terms of this many rows and columns at a time.
inline constexpr std::int64_t kBlockTerms = 256;
inline constexpr std::int64_t kBlockRows = 96;
inline constexpr std::int64_t kBlockColumns = 512;

/// A scatter's range scans its slab's whole index if it is at least this fraction of the slab.
inline constexpr std::int64_t kMaxScansPerSlab = 16;

}  // namespace tensorlaws::kernels::tuning
