// What each op gives the code that cuts work into pieces.
#pragma once

#include <cstdint>

namespace tensorlaws::kernels::internal {

using std::int64_t;

/// An instruction set, as Highway's bit for it.
enum class Isa : std::int64_t {};

/// The output's cells from `begin` up to `end`. `out[0]` is cell `begin`.
struct Range {
  int64_t begin;
  int64_t end;
  float* out;
};

/// What cutting an output costs, for when the library chooses the pieces.
struct Cost {
  /// The time for the whole output, roughly in cycles.
  double cycles;
  /// Pieces are cut at multiples of this many cells.
  int64_t grain;
};

/// An accepted request with at least one cell.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Writes a range that is not empty, and nothing beside it.
  virtual void write(Isa isa, const Range& range) const = 0;

  virtual Cost cost() const = 0;
};

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// Cuts `range` at the multiples of `block`, and calls `visit(block's number, part)` for each part.
/// A part's `begin` and `end` count from the start of its block.
template <class Visit>
void for_each_block(const Range& range, int64_t block, const Visit& visit) {
  int64_t number = range.begin / block;
  int64_t begin = range.begin % block;
  float* out = range.out;
  for (int64_t left = range.end - range.begin; left > 0; ++number, begin = 0) {
    const int64_t cells = left < block - begin ? left : block - begin;
    visit(number, Range{begin, begin + cells, out});
    out += cells;
    left -= cells;
  }
}

}  // namespace tensorlaws::kernels::internal
