#include "tensor/batched_laws.h"

#include <cstddef>

#include "base/f32.h"
#include "shape/broadcast.h"

namespace tensorlaws::oracle::batched_laws {
namespace {

using batched::Layout;

std::optional<Factors> read_pair(const Reader<F32>& A, const Reader<F32>& B, Nat lp, Nat rp) {
  const std::optional<F32> left = A.at(lp);
  const std::optional<F32> right = B.at(rp);
  if (!left || !right) return std::nullopt;
  return Factors{*left, *right};
}

/// The two reads of BatchedLaws.LogicalStep.
std::optional<Factors> read_term(const Reader<F32>& A, const Reader<F32>& B, const Layout& layout,
                                 const Place& place, Nat k) {
  const auto& [lo, ro, inner, rows, columns, l1, l2, r1, r2, o2] = layout;
  const auto& [b1, b2, row, column] = place;
  return read_pair(A, B, operand_offset(lo, inner, rows, l1, l2, b1, b2, row, k),
                   operand_offset(ro, inner, columns, r1, r2, b1, b2, column, k));
}

bool observed(const std::optional<Factors>& read, const Factors& claimed) {
  return read && f32::same_copy(read->left, claimed.left) &&
         f32::same_copy(read->right, claimed.right);
}

bool folds_to(ListView<Factors> values, std::optional<F32> value) {
  return value && f32::same_result(*value, dot_fold::dot_fold(values, 0.0F));
}

/// BatchedLaws.vector
bool vector(const List<Nat>& dims) { return dims.size() == 1; }

/// BatchedLaws.promote_left
List<Nat> promote_left(const List<Nat>& dims) {
  return vector(dims) ? List<Nat>{1, dims[0]} : dims;
}

/// BatchedLaws.promote_right
List<Nat> promote_right(const List<Nat>& dims) {
  return vector(dims) ? List<Nat>{dims[0], 1} : dims;
}

/// BatchedLaws.batch_of
List<Nat> batch_of(List<Nat> dims) {
  dims.resize(nat::sub(dims.size(), 2));
  return dims;
}

/// BatchedLaws.rows_of
Nat rows_of(const List<Nat>& dims) { return dims.size() < 2 ? 0 : dims[dims.size() - 2]; }

/// BatchedLaws.columns_of
Nat columns_of(const List<Nat>& dims) { return dims.empty() ? 0 : dims.back(); }

/// BatchedLaws.padded
List<Nat> padded(Nat rank, const List<Nat>& dims) {
  return shape::pad(nat::sub(rank, dims.size()), dims);
}

/// BatchedLaws.broadcast_batch, with its `zip_extents` and `extent`.
List<Nat> broadcast_batch(const List<Nat>& left, const List<Nat>& right) {
  List<Nat> result = padded(right.size(), left);
  const List<Nat> other = padded(left.size(), right);
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    if (result[axis] == 1) result[axis] = other[axis];
  }
  return result;
}

List<Nat> torch_batch(const List<Nat>& left, const List<Nat>& right) {
  return broadcast_batch(batch_of(promote_left(left)), batch_of(promote_right(right)));
}

}  // namespace

bool Strided(Nat fuel, const Reader<F32>& A, const Reader<F32>& B, Nat ls, Nat rs, Nat lp, Nat rp,
             ListView<Factors> values) {
  if (values.size() != fuel) return false;
  for (const Factors& factors : values) {
    if (!observed(read_pair(A, B, lp, rp), factors)) return false;
    lp += ls;
    rp += rs;
  }
  return true;
}

bool CellAt(const Reader<F32>& A, const Reader<F32>& B, const Layout& layout, Nat position,
            std::optional<F32> value) {
  const Nat ls = matrix::stride(layout.left, layout.rows);
  const Nat rs = matrix::stride(layout.right, layout.columns);
  const Nat lp = batched::left_start(layout, position);
  const Nat rp = batched::right_start(layout, position);
  // The proposition asks for some list of factors. Only the one that is read can satisfy it.
  List<Factors> values;
  for (Nat k = 0; k < layout.inner; ++k) {
    values.push_back(read_pair(A, B, lp + k * ls, rp + k * rs).value_or(Factors{}));
  }
  return Strided(layout.inner, A, B, ls, rs, lp, rp, values) && folds_to(values, value);
}

bool CellSpec(const Reader<F32>& A, const Reader<F32>& B, const Layout& layout, Nat position,
              bool inside, std::optional<F32> value) {
  if (!inside) return value && f32::same_copy(*value, 0.0F);
  return CellAt(A, B, layout, position, value);
}

bool Cells(Nat depth, const Reader<F32>& A, const Reader<F32>& B, const Layout& layout, Nat count,
           Nat base, const Array<F32>& out) {
  return model::every_path(depth, [&](model::Path path) {
    const Nat position = model::offset(depth, path) + base;
    return CellSpec(A, B, layout, position, position < count, model::observe(depth, out, path));
  });
}

Nat cell_position(Nat o2, Nat rows, Nat columns, const Place& place) {
  return (place.b1 * o2 + place.b2) * (rows * columns) + (place.row * columns + place.column);
}

Place place_of(const Layout& layout, Nat position) {
  const Nat line = nat::div(position, layout.columns);
  const Nat batch = nat::div(line, layout.rows);
  return {nat::div(batch, layout.o2), nat::mod(batch, layout.o2), nat::mod(line, layout.rows),
          nat::mod(position, layout.columns)};
}

Nat matrix_offset(matrix::Order order, Nat inner, Nat outers, Nat outer, Nat k) {
  if (order == matrix::Order::Kept) return outer * inner + k;
  return k * outers + outer;
}

Nat operand_offset(matrix::Order order, Nat inner, Nat outers, Nat e1, Nat e2, Nat b1, Nat b2,
                   Nat outer, Nat k) {
  return (shape::broadcast_index(e1, b1) * e2 + shape::broadcast_index(e2, b2)) * (outers * inner) +
         matrix_offset(order, inner, outers, outer, k);
}

bool Logical(Nat fuel, const Reader<F32>& A, const Reader<F32>& B, const Layout& layout,
             const Place& place, Nat k, ListView<Factors> values) {
  if (values.size() != fuel) return false;
  for (const Factors& factors : values) {
    if (!observed(read_term(A, B, layout, place, k), factors)) return false;
    ++k;
  }
  return true;
}

std::optional<List<Factors>> logical_factors(const Reader<F32>& A, const Reader<F32>& B,
                                             const Layout& layout, const Place& place) {
  List<Factors> values;
  values.reserve(layout.inner);
  for (Nat k = 0; k < layout.inner; ++k) {
    const std::optional<Factors> factors = read_term(A, B, layout, place, k);
    if (!factors) return std::nullopt;
    values.push_back(*factors);
  }
  return values;
}

bool LogicalCell(const Reader<F32>& A, const Reader<F32>& B, const Layout& layout,
                 const Place& place, std::optional<F32> value) {
  const std::optional<List<Factors>> values = logical_factors(A, B, layout, place);
  return values && Logical(layout.inner, A, B, layout, place, 0, *values) &&
         folds_to(*values, value);
}

List<Nat> torch_output(const List<Nat>& left, const List<Nat>& right) {
  List<Nat> output = torch_batch(left, right);
  if (!vector(left)) output.push_back(rows_of(promote_left(left)));
  if (!vector(right)) output.push_back(columns_of(promote_right(right)));
  return output;
}

bool torch_geometry(const List<Nat>& left, const List<Nat>& right,
                    const Result<batched::Plan>& result) {
  if (!result) return true;
  const auto& [output, batch, rows, inner, columns, l1, l2, r1, r2, o1, o2, lv, rv] = *result;
  // The five fields of BatchedLaws.Geometry.
  return shape::extents(output) == torch_output(left, right) &&
         List<Nat>{l1, l2, rows, inner} == padded(4, promote_left(left)) &&
         List<Nat>{r1, r2, inner, columns} == padded(4, promote_right(right)) &&
         List<Nat>{o1, o2} == padded(2, torch_batch(left, right)) &&
         (lv == vector(left) && rv == vector(right));
}

}  // namespace tensorlaws::oracle::batched_laws
