// Attention keeps the scores of a few queries at a time. The running maximum of flash attention
// would round differently, so a query's scores are all known before its first exponential.
#include "cpu/fused/attention_loops.h"

#include "cpu/dispatch.h"
#include "cpu/fused/visibility.h"
#include "cpu/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/attention_loops.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/fused/row_sums-inl.h"
#include "cpu/fused/softmax-inl.h"
#include "cpu/fused/typed-inl.h"
#include "cpu/matmul/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

using tuning::kBlockKeys;

constexpr int64_t kWidth = kLanes<Widest>;

/// The inputs of one matrix.
struct Head {
  InputPointer query;
  InputPointer key;
  InputPointer value;
  int64_t size;
  float scale;
  Visibility visibility;
};

// A query that sees no key has the maximum -inf. With these two it gets shares of 0.
HWY_INLINE Floats safe_maximum(Floats maximum) {
  return hn::IfThenZeroElse(hn::Eq(maximum, splat(-INFINITY)), maximum);
}
HWY_INLINE Floats safe_total(Floats total) {
  return hn::IfThenElse(hn::Eq(total, splat(0)), splat(1), total);
}

struct Times {
  const float* values;
  float factor;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return hn::Mul(hn::LoadU(d, values + position), hn::Set(d, factor));
  }
};

/// For few queries, as in generation. The lanes hold different keys, and then different columns.
void write_few(Head& head, const TypedRectangle& cells) {
  const int64_t keys = head.visibility.keys_for({cells.row, cells.row + cells.rows});
  const int64_t count = cells.rows * keys;
  const Staging staging(2 * count + cells.rows * cells.columns);
  float* const one = staging.floats();
  float* const other = one + count;
  const Rectangle sums = dense_at(other + count, cells);
  if (keys == 0) {
    std::fill_n(sums.out, sums.rows * sums.columns, 0.0F);
  } else {
    multiply({head.query + cells.row * head.size, head.size, 1}, {head.key, head.size, 1},
             head.size, {0, 0, cells.rows, keys, keys, one});
    store_line(Times{one, head.scale}, other, 0, count);
    for (int64_t row = 0; row < cells.rows; ++row) {
      float* const scores = other + row * keys;
      head.visibility.hide(cells.row + row, {0, keys}, scores, 1);
      const float maximum = hn::GetLane(safe_maximum(splat(greatest_of(scores, keys))));
      map_line(ShiftedExp{maximum}, scores, one + row * keys, keys);
    }
    float totals[tuning::kSummedRows];
    sum_rows<Terms::Values>({one, keys, cells.rows, keys}, nullptr, totals);
    for (int64_t row = 0; row < cells.rows; ++row) {
      const float total = hn::GetLane(safe_total(splat(totals[row])));
      store_line(Shares{one + row * keys, total}, other + row * keys, 0, keys);
    }
    multiply({{other}, keys, 1}, {head.value + cells.column, 1, head.size}, keys, sums);
  }
  if (!cells.out.is_float32()) return convert(rounding(sums, cells));
  for (int64_t row = 0; row < cells.rows; ++row) {
    std::copy_n(sums.out + row * sums.row_stride, cells.columns,
                cells.out.as<float>() + row * cells.row_stride);
  }
}

/// Sets `to[column * to_stride + row]`.
void transpose(const Rows from, float* HWY_RESTRICT to, int64_t to_stride) {
  const Widest d;
  const int64_t rows = from.count / kWidth * kWidth;
  const int64_t columns = from.columns / kTransposedTerms * kTransposedTerms;
  for (int64_t row = 0; row < rows; row += kWidth) {
    for (int64_t column = 0; column < columns; column += kTransposedTerms) {
      Floats turned[kTransposedTerms];
      load_transposed(d, from[row] + column, from.stride, turned);
      HWY_UNROLL(4)
      for (int at = 0; at < kTransposedTerms; ++at)
        hn::StoreU(turned[at], d, to + (column + at) * to_stride + row);
    }
  }
  for (int64_t row = 0; row < from.count; ++row) {
    for (int64_t column = row < rows ? columns : 0; column < from.columns; ++column)
      to[column * to_stride + row] = from[row][column];
  }
}

/// Queries that have a lane each. Everything is kept transposed, so the softmax needs no shuffle,
/// and the keys and the values are read in place, as left operands.
class QueryLanes {
 public:
  /// `most_lanes` is a whole number of vectors.
  QueryLanes(Head& head, int64_t most_lanes, int64_t keys)
      : head_(head),
        staging_(most_lanes * (head.size + keys) + std::max(most_lanes, kBlockKeys) * head.size),
        transposed_(staging_.floats()),
        scores_(transposed_ + most_lanes * head.size),
        buffer_(scores_ + most_lanes * keys) {}

  void write(const TypedRectangle& cells) {
    lanes_ = ceil_div(cells.rows, kWidth) * kWidth;
    keys_ = head_.visibility.keys_for({cells.row, cells.row + cells.rows});
    const int64_t size = head_.size;
    if (lanes_ > cells.rows) std::fill_n(transposed_, lanes_ * size, 0.0F);
    const float* const queries =
        floats_of(head_.query + cells.row * size, cells.rows * size, buffer_);
    transpose({queries, size, cells.rows, size}, transposed_, lanes_);
    score({cells.row, cells.row + cells.rows});
    exponentiate();
    weigh_values({cells.column, cells.column + cells.columns});
    const Rows sums{transposed_, lanes_, cells.columns, cells.rows};
    if (cells.out.is_float32()) return transpose(sums, cells.out.as<float>(), cells.row_stride);
    transpose(sums, buffer_, cells.columns);
    convert(rounding(dense_at(buffer_, cells), cells));
  }

  static constexpr int64_t kMostLanes = 4 * kWidth;

 private:
  /// Leaves each query's greatest score in `measures_`.
  void score(Interval rows) {
    const Widest d;
    const int64_t size = head_.size;
    const int64_t lanes = lanes_;
    const Floats scale = splat(head_.scale);
    std::fill_n(measures_, lanes, -INFINITY);
    for (int64_t first = 0; first < keys_; first += kBlockKeys) {
      const int64_t count = std::min(kBlockKeys, keys_ - first);
      float* const block = scores_ + first * lanes;
      accumulate_in_place({floats_of(head_.key + first * size, count * size, buffer_), size, 1},
                          {transposed_, 1, lanes}, size, false, {0, 0, count, lanes, lanes, block});
      for (int64_t at = 0; at < count * lanes; at += kWidth)
        hn::StoreU(hn::Mul(hn::LoadU(d, block + at), scale), d, block + at);
      for (int64_t row = rows.begin; head_.visibility.hides_any() && row < rows.end; ++row)
        head_.visibility.hide(row, {first, first + count}, block + (row - rows.begin), lanes);
      for (int64_t lane = 0; lane < lanes; lane += kWidth) {
        // Two chains, to hide some of the latency. See `greatest_of` on Max.
        Floats one = hn::LoadU(d, measures_ + lane);
        Floats other = hn::LoadU(d, block + (count - 1) * lanes + lane);
        for (int64_t key = 1; key < count; key += 2) {
          one = hn::Max(one, hn::LoadU(d, block + (key - 1) * lanes + lane));
          other = hn::Max(other, hn::LoadU(d, block + key * lanes + lane));
        }
        hn::StoreU(hn::Max(one, other), d, measures_ + lane);
      }
    }
  }

  /// Leaves each query's total in `measures_`.
  HWY_NOINLINE void exponentiate() {
    const Widest d;
    const int64_t lanes = lanes_;
    HWY_ALIGN float maxima[kMostLanes];
    HWY_ALIGN float totals[kMostLanes] = {};
    for (int64_t lane = 0; lane < lanes; lane += kWidth)
      hn::Store(safe_maximum(hn::LoadU(d, measures_ + lane)), d, maxima + lane);
    float* const end = scores_ + keys_ * lanes;
    int64_t lane = 0;
    for (float* score = scores_; score < end; score += kWidth) {
      const Floats shifted = hn::Sub(hn::LoadU(d, score), hn::Load(d, maxima + lane));
      auto [term, decided] = attempt_term(shifted);
      if (HWY_UNLIKELY(!hn::AllTrue(d, decided))) term = rounded<DoubleExp>(d, shifted);
      hn::StoreU(term, d, score);
      hn::Store(hn::Add(hn::Load(d, totals + lane), term), d, totals + lane);
      lane = lane + kWidth == lanes ? 0 : lane + kWidth;
    }
    std::copy_n(totals, lanes, measures_);
  }

  /// Leaves the sums in `transposed_`.
  void weigh_values(Interval columns) {
    const Widest d;
    const int64_t size = head_.size;
    const int64_t lanes = lanes_;
    if (keys_ == 0) std::fill_n(transposed_, lanes * columns.size(), 0.0F);
    for (int64_t first = 0; first < keys_; first += kBlockKeys) {
      const int64_t count = std::min(kBlockKeys, keys_ - first);
      float* const block = scores_ + first * lanes;
      for (int64_t lane = 0; lane < lanes; lane += kWidth) {
        const Normalizer normalizer(safe_total(hn::LoadU(d, measures_ + lane)));
        for (int64_t at = lane; at < count * lanes; at += lanes)
          hn::StoreU(normalizer.share(hn::LoadU(d, block + at)), d, block + at);
      }
      const float* const values = floats_of(head_.value + first * size, count * size, buffer_);
      accumulate_in_place({values + columns.begin, 1, size}, {block, 1, lanes}, count, first > 0,
                          {0, 0, columns.size(), lanes, lanes, transposed_});
    }
  }

  Head& head_;
  Staging staging_;
  /// The queries, and later their outputs.
  float* transposed_;
  float* scores_;
  /// For values on their way from or to a 16-bit type.
  float* buffer_;
  float measures_[kMostLanes] = {};
  int64_t lanes_ = 0;
  int64_t keys_ = 0;
};

void write(const AttentionWork& work, int64_t matrix, const TypedRectangle& cells) {
  const int64_t first_key = matrix * work.keys * work.size;
  Head head{work.query + matrix * work.rows() * work.size,
            work.key + first_key,
            work.value + first_key,
            work.size,
            work.scale,
            Visibility(work, matrix)};
  if (cells.rows < tuning::kManyQueries) return write_few(head, cells);
  int64_t lanes = QueryLanes::kMostLanes;
  while (lanes > kWidth && (lanes * work.keys > tuning::kCachedScores || lanes >= 2 * cells.rows))
    lanes /= 2;
  QueryLanes queries(head, lanes, work.keys);
  for (int64_t top = 0; top < cells.rows; top += lanes)
    queries.write(cells.part(top, 0, std::min(lanes, cells.rows - top), cells.columns));
}

Compiled<WriteAttention> compiled() { return {HWY_TARGET, write}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

HWY_EXPORT(compiled);

WriteAttention* attention_loops(Isa isa) { return loop_for(isa, HWY_DISPATCH_TABLE(compiled)); }

}  // namespace tensorlaws::kernels::internal
#endif
