#include "autograd/loss.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "autograd/sum_to_size.h"
#include "base/f32.h"
#include "tensor/elementwise.h"
#include "tensor/matrix.h"
#include "tensor/parallel.h"
#include "tensor/reduction.h"

namespace tensorlaws::oracle::loss {
namespace {

using elementwise::Kind;

/// Loss.max_cell
F32 max_cell(Nat columns, Nat position, const Array<F32>& array, bool inside) {
  return inside ? row_max(columns, position, array) : 0.0F;
}

/// Loss.total_over, of the input's Reduction.sum_dynamic.
Result<core::Tensor> total_over(Nat count, const core::Tensor& input) {
  const Result<core::Tensor> total = reduction::sum(input);
  if (!total) return Fail(total.error());
  return elementwise::with_scalar({Kind::Divide}, *total, count_f32(count));
}

/// Loss.as_words
List<F32> as_words(ListView<U32> targets) {
  List<F32> words;
  for (const U32 target : targets) words.push_back(static_cast<F32>(target));
  return words;
}

/// Loss.classes, from 0.
List<F32> classes(Nat fuel) {
  List<F32> numbers;
  for (Nat next = 0; next < fuel; ++next) numbers.push_back(count_f32(next));
  return numbers;
}

/// From Loss.ce_targeted to `ce_lse`: the log-probabilities. `target` is [rows, 1].
Result<core::Tensor> log_probabilities(const core::Tensor& logits, const shape::Shape& target,
                                       Nat columns) {
  const Result<core::Tensor> maxes = row_maxes(logits, target, columns);
  if (!maxes) return Fail(maxes.error());
  const Result<core::Tensor> shifted = elementwise::binary({Kind::Sub}, logits, *maxes);
  if (!shifted) return Fail(shifted.error());
  const Result<core::Tensor> exps = elementwise::with_scalar({Kind::ExpLeft}, *shifted, 0.0F);
  if (!exps) return Fail(exps.error());
  const Result<core::Tensor> sums = sum_to_size::sum_to_size(*exps, target);
  if (!sums) return Fail(sums.error());
  const Result<core::Tensor> lse = elementwise::with_scalar({Kind::LogLeft}, *sums, 0.0F);
  if (!lse) return Fail(lse.error());
  return elementwise::binary({Kind::Sub}, *shifted, *lse);
}

/// Loss.recorded
Result<Recorded> recorded(core::Tensor left, core::Tensor right, Result<core::Tensor> loss) {
  if (!loss) return Fail(loss.error());
  return Recorded{*std::move(loss), std::move(left), std::move(right)};
}

}  // namespace

F32 count_f32(Nat count) { return static_cast<F32>(u32::from_nat(count)); }

F32 mse_scale(const shape::Shape& shape) {
  return f32::div(2.0F, count_f32(shape::logical_numel(shape.dimensions)));
}

Nat rows(const shape::Shape& shape) {
  return shape.dimensions.empty() ? 0 : shape.dimensions.front();
}

bool one_class(const shape::Shape& shape) {
  return shape.dimensions.size() == 2 && shape.dimensions.back() == 1;
}

F32 max_step(F32 m, F32 v) { return m > v || std::isnan(m) ? m : v; }

F32 row_max(Nat columns, Nat row, const Array<F32>& array) {
  if (columns == 0) return -std::numeric_limits<F32>::infinity();
  const Nat start = row * columns;
  F32 m = array::get(array, u32::from_nat(start));
  for (Nat position = start + 1; position < start + columns; ++position) {
    m = max_step(m, array::get(array, u32::from_nat(position)));
  }
  return m;
}

Array<F32> max_build(Nat depth, Nat splits, Nat columns, Nat count, Nat base,
                     const Array<F32>& array) {
  return parallel::build([](Nat width) { return width; }, max_cell, columns, depth, splits, count,
                         base, array);
}

Result<core::Tensor> row_maxes(const core::Tensor& input, const shape::Shape& target, Nat columns) {
  return core::filled(target, [&](Nat depth, Nat length) {
    return max_build(depth, matrix::splits(depth, columns), columns, length, 0,
                     elementwise::take(input));
  });
}

Result<core::Tensor> mean(const core::Tensor& input) {
  return total_over(shape::logical_numel(input.shape.dimensions), input);
}

Result<Recorded> mse_loss(const core::Tensor& input, const core::Tensor& target) {
  Result<core::Tensor> d = elementwise::binary({Kind::Sub}, input, target);
  if (!d) return Fail(d.error());
  Result<core::Tensor> e = elementwise::binary({Kind::Sub}, target, input);
  if (!e) return Fail(e.error());
  const Result<core::Tensor> squares = elementwise::binary({Kind::Mul}, *d, *d);
  if (!squares) return Fail(squares.error());
  return recorded(*std::move(e), *std::move(d), mean(*squares));
}

bool targets_fit(ListView<U32> targets, Nat rows, Nat columns) {
  return targets.size() == rows &&
         std::ranges::all_of(targets, [&](U32 target) { return target < columns; });
}

Result<core::Tensor> one_hot(ListView<U32> targets, Nat rows, Nat columns) {
  if (rows == 0) return core::construct({0, u32::from_nat(columns)}, {});
  const Result<core::Tensor> down = core::construct({u32::from_nat(rows), 1}, as_words(targets));
  if (!down) return Fail(down.error());
  const Result<core::Tensor> across =
      core::construct({1, u32::from_nat(columns)}, classes(columns));
  if (!across) return Fail(across.error());
  return elementwise::binary({Kind::Matches}, *down, *across);
}

Result<void> ce_dimensioned(const shape::Shape& logits, ListView<U32> targets) {
  const List<U32>& dimensions = logits.dimensions;
  if (dimensions.size() != 2) return Fail(Error::NotLogits);
  if (!targets_fit(targets, dimensions[0], dimensions[1])) return Fail(Error::TargetOutOfRange);
  return {};
}

Result<Recorded> cross_entropy(const core::Tensor& logits, ListView<U32> targets) {
  const Result<void> fits = ce_dimensioned(logits.shape, targets);
  if (!fits) return Fail(fits.error());
  const Nat count = rows(logits.shape);
  const Nat columns = logits.shape.dimensions[1];
  Result<core::Tensor> onehot = one_hot(targets, count, columns);
  if (!onehot) return Fail(onehot.error());
  const Result<shape::Shape> target = shape::construct({u32::from_nat(count), 1});
  if (!target) return Fail(target.error());
  Result<core::Tensor> lp = log_probabilities(logits, *target, columns);
  if (!lp) return Fail(lp.error());
  const Result<core::Tensor> picked = elementwise::binary({Kind::PickNegated}, *lp, *onehot);
  if (!picked) return Fail(picked.error());
  return recorded(*std::move(lp), *std::move(onehot), total_over(count, *picked));
}

}  // namespace tensorlaws::oracle::loss
