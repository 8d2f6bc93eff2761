// Every size at which a kernel changes its path. The tests take their sizes from here, and check
// that the generator reaches both sides of each but the counts of cycles.
#pragma once

#include <cstdint>

namespace tensorlaws::kernels::tuning {

/// Less work than this is not worth handing to another thread.
inline constexpr double kCyclesPerThread = 15000;
/// From these on, a thread's share is cut again, to even out threads that run at different speeds.
inline constexpr double kCyclesForTwoPieces = 2e5;
inline constexpr double kCyclesForThreePieces = 4e6;

/// An output of this many cells would only push the inputs out of the caches, so it is written
/// past them, wherever a line of it has kMinStreamedLine cells.
inline constexpr std::int64_t kStreamedCells = 1 << 22;
inline constexpr std::int64_t kMinStreamedLine = 256;

/// The rows of a product's register tile. Its columns are one to four vectors.
inline constexpr std::int64_t kTileRows = 6;
/// A product packs this many terms at a time, of this many rows and columns.
inline constexpr std::int64_t kBlockTerms = 512;
inline constexpr std::int64_t kBlockRows = 1536;
inline constexpr std::int64_t kBlockColumns = 128;
/// The left side is packed this many rows ahead of its first use.
inline constexpr std::int64_t kPackedAheadRows = 96;
/// With no more rows the right side is read once, in the order in which it lies.
inline constexpr std::int64_t kFewRows = 12;
/// That, like a sum of rows, reads this many rows at once, or as many as make kNearWords, across
/// this many columns.
inline constexpr std::int64_t kStreamedTerms = 8;
inline constexpr std::int64_t kNearWords = 4096;
inline constexpr std::int64_t kStreamedColumns = 16384;
/// If it lies by columns, this many terms of each.
inline constexpr std::int64_t kLongTerms = 1024;
/// With no more columns the left side is used too little to be worth packing.
inline constexpr std::int64_t kFewColumns = 16;

/// A matrix by a vector takes fewer rows at once if their length is a multiple of this.
inline constexpr std::int64_t kPageWords = 1024;

/// A transposition writes this many rows at once.
inline constexpr std::int64_t kTurnedRows = 32;
/// The backward of a slice clears this many cells at a time, and places words while they are near.
inline constexpr std::int64_t kClearedCells = 4096;

/// A scatter of single words looks for a run of equal entries after every so many.
inline constexpr std::int64_t kRun = 16;
/// A copy fetches rows ahead of time from a slab of more words than this.
inline constexpr std::int64_t kFetchedSlab = 1 << 16;
/// A scatter's range scans its slab's whole index if it is at least this fraction of the slab.
inline constexpr std::int64_t kMaxScansPerSlab = 16;
/// Each task that checks an index gets at least this many entries.
inline constexpr std::int64_t kEntriesPerCheck = 1 << 16;

}  // namespace tensorlaws::kernels::tuning
