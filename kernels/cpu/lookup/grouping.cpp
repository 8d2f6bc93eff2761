#include "cpu/lookup/grouping.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace tensorlaws::kernels::internal {
namespace {

template <class IndexType>
std::vector<Move> list_moves(const LookupWork& work, std::span<const IndexType> indices) {
  std::vector<Move> moves;
  moves.reserve(indices.size());
  for (int64_t from = 0; from < std::ssize(indices); ++from) {
    int64_t to = indices[from];
    if (work.index_per_cell) {
      const int64_t outer = from / (work.length * work.inner);
      to = (outer * work.table_rows + to) * work.inner + from % work.inner;
    }
    moves.push_back({to, from});
  }
  return moves;
}

/// A radix sort: stable, and linear without a counter for every cell of the output.
void sort_by_destination(std::vector<Move>& moves) {
  constexpr int kDigitBits = 8;
  constexpr int64_t kDigits = 1 << kDigitBits;
  const int64_t largest = moves.empty() ? 0 : std::ranges::max(moves, {}, &Move::to).to;
  std::vector<Move> sorted(moves.size());
  for (int shift = 0; (largest >> shift) != 0; shift += kDigitBits) {
    const auto digit = [shift](const Move& move) { return (move.to >> shift) % kDigits; };
    std::array<int64_t, kDigits> next{};
    for (const Move& move : moves) ++next[digit(move)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
    for (const Move& move : moves) sorted[next[digit(move)]++] = move;
    moves.swap(sorted);
  }
}

}  // namespace

std::span<const Move> Grouping::moves_to(int64_t begin, int64_t end) const {
  std::call_once(sorted_, [this] {
    moves_ = std::visit([this](auto indices) { return list_moves(work_, indices); }, work_.indices);
    sort_by_destination(moves_);
  });
  return {std::ranges::lower_bound(moves_, begin, {}, &Move::to),
          std::ranges::lower_bound(moves_, end, {}, &Move::to)};
}

}  // namespace tensorlaws::kernels::internal
