// Every threshold at which a kernel changes its path. The tests take their sizes from here, and
// check that the generator reaches both sides of each, except for the cycle counts and the
// sizes for 16-bit types.
#pragma once

#include <cstdint>

namespace tensorlaws::kernels::tuning {

/// Less work than this is not worth handing to another thread.
inline constexpr double kCyclesPerThread = 15000;
/// From these costs on, a thread's share is split further, to balance threads of different speeds.
inline constexpr double kCyclesForTwoPieces = 2e5;
inline constexpr double kCyclesForThreePieces = 4e6;

/// An output of this many cells would only evict the inputs from the caches, so its lines of at
/// least kMinStreamedLine cells are written with non-temporal stores.
inline constexpr std::int64_t kStreamedCells = 1 << 22;
inline constexpr std::int64_t kMinStreamedLine = 256;

/// The rows of a product's register tile. Its columns are one to four vectors.
inline constexpr std::int64_t kTileRows = 6;
/// A product packs this many terms at a time, of this many rows and columns.
inline constexpr std::int64_t kBlockTerms = 512;
inline constexpr std::int64_t kBlockRows = 1536;
inline constexpr std::int64_t kBlockColumns = 128;
/// Processors with AVX-512 have room for more columns in L2.
inline constexpr std::int64_t kWideBlockColumns = 256;
/// The left operand is packed this many rows at a time, just before they are first used.
inline constexpr std::int64_t kPackedAheadRows = 96;
/// With at most this many rows, the right operand is read once, in memory order.
inline constexpr std::int64_t kFewRows = 12;
/// That path, and a sum over rows, read kStreamedTerms rows at once, or enough rows to make
/// kNearValues floats, across kStreamedColumns columns.
inline constexpr std::int64_t kStreamedTerms = 8;
inline constexpr std::int64_t kNearValues = 4096;
inline constexpr std::int64_t kStreamedColumns = 16384;
/// If the right operand is column-major, that path packs this many terms of each column at a time.
inline constexpr std::int64_t kLongTerms = 1024;
/// With at most this many columns, the left operand is reused too little to be worth packing.
inline constexpr std::int64_t kFewColumns = 16;

/// The floats in a page. If the length of its rows is a multiple of this, a sum along them takes
/// fewer at once, and a matrix-vector product staggers them, to avoid cache set conflicts.
inline constexpr std::int64_t kPageValues = 1024;

/// With at most this many rows, a column-major right operand is transposed in registers instead.
inline constexpr std::int64_t kDotRows = 4;
/// From this many values on, each lane of a matrix-vector product reads a run of the matrix's rows.
inline constexpr std::int64_t kStreamedMatrix = 1 << 16;

/// A transposition writes this many rows at once.
inline constexpr std::int64_t kTurnedRows = 32;
/// The backward of a slice clears this many cells at a time, and fills them while they are cached.
inline constexpr std::int64_t kClearedCells = 4096;

/// A scatter of single values checks for a run of equal indices once in this many.
inline constexpr std::int64_t kRun = 16;
/// A gather prefetches single rows from a slab of more floats than this, and may prefetch a smaller
/// slab whole.
inline constexpr std::int64_t kFetchedSlab = 1 << 16;
/// A scatter's range scans all its slab's indices if it covers at least 1 / this of the slab. A
/// shorter range uses sorted indices instead.
inline constexpr std::int64_t kMaxScansPerSlab = 16;
/// Each task of a bounds check gets at least this many indices.
inline constexpr std::int64_t kIndicesPerCheck = 1 << 16;

/// A loss goes through its steps with this many values at a time, which stay in L1.
inline constexpr std::int64_t kLossCells = 2048;

/// A softmax or a norm sums this many rows at once, one in each lane. Shorter rows than
/// kShortRow get their exponentials together, as one line.
inline constexpr std::int64_t kSummedRows = 16;
inline constexpr std::int64_t kShortRow = 64;
/// That many longer rows than this do not stay in L2 with their exponentials.
inline constexpr std::int64_t kLongRow = 4096;
/// Attention gives each query a lane if a matrix has at least this many, and otherwise takes them
/// one at a time. With lanes, it keeps at most kCachedScores scores, or one vector for each key.
inline constexpr std::int64_t kManyQueries = 6;
inline constexpr std::int64_t kCachedScores = 1 << 17;
/// It multiplies this many keys at a time, whose scores stay in L1.
inline constexpr std::int64_t kBlockKeys = 96;

/// Where a 16-bit input is not widened as it is loaded, this many values are widened at a time.
inline constexpr std::int64_t kWidenedValues = 1024;
/// An elementwise op that copies float16 values looks for NaNs among this many at a time.
inline constexpr std::int64_t kFusedCells = 1 << 14;
/// Cells wait to be converted to the output's type in blocks of this size, which stay in L2.
inline constexpr std::int64_t kCachedCells = 1 << 16;
/// A product with a 16-bit output keeps at most this many float32 sums, in rows of at least this
/// many columns. Each such part packs its operands again.
inline constexpr std::int64_t kStagedCells = 1 << 20;
inline constexpr std::int64_t kStagedColumns = 1024;

}  // namespace tensorlaws::kernels::tuning
