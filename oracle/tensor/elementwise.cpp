#include "tensor/elementwise.h"

#include <algorithm>
#include <bit>

#include "base/f32.h"

namespace tensorlaws::oracle::elementwise {
namespace {

constexpr U32 kNegativeZero = 0x80000000;
constexpr U32 kNegativeInfinity = 0xFF800000;
constexpr U32 kOne = 0x3F800000;

/// Elementwise.zero_if
F32 zero_if(bool zeroed, F32 value) { return zeroed ? 0.0F : value; }

/// Elementwise.relu
F32 relu(F32 x) { return zero_if(below_zero(x), x); }

/// Elementwise.relu_backward
F32 relu_backward(F32 x, F32 g) { return zero_if(at_most_zero(x), g); }

/// Elementwise.target_gradient
F32 target_gradient(F32 g, F32 count) { return f32::neg(f32::div(g, count)); }

/// Elementwise.row_sum: the addition turns -0.0 into +0.0.
F32 row_sum(bool single, F32 t) { return single ? t : f32::add(t, 0.0F); }

/// Elementwise.step
Result<void> step(const Operation& operation, const shape::BroadcastPlan& plan, U32 index,
                  const core::Tensor& left, const core::Tensor& right, core::Tensor& output) {
  const Result<std::pair<U32, U32>> indices = input_indices(plan, index);
  if (!indices) return Fail(indices.error());
  const Result<F32> left_value = core::read_flat(left, indices->first);
  if (!left_value) return Fail(left_value.error());
  const Result<F32> right_value = core::read_flat(right, indices->second);
  if (!right_value) return Fail(right_value.error());
  return core::write_flat(output, index, scalar(operation, *left_value, *right_value));
}

}  // namespace

U32 bits(F32 x) { return std::bit_cast<U32>(x); }

bool below_zero(F32 x) { return kNegativeZero < bits(x) && bits(x) <= kNegativeInfinity; }

bool at_most_zero(F32 x) {
  return bits(x) == 0 || (kNegativeZero <= bits(x) && bits(x) <= kNegativeInfinity);
}

bool is_one(F32 x) { return bits(x) == kOne; }

F32 scalar(const Operation& operation, F32 left, F32 right) {
  switch (operation.kind) {
    case Kind::Add: return f32::add(left, right);
    case Kind::Sub: return f32::sub(left, right);
    case Kind::Mul: return f32::mul(left, right);
    case Kind::KeepLeft: return left;
    case Kind::NegateLeft: return f32::neg(left);
    case Kind::ReluLeft: return relu(left);
    case Kind::ReluBackward: return relu_backward(left, right);
    case Kind::Divide: return f32::div(left, right);
    case Kind::ExpLeft: return f32::exp(left);
    case Kind::LogLeft: return f32::log(left);
    case Kind::Matches: return zero_if(bits(left) != bits(right), 1.0F);
    case Kind::PickNegated: return zero_if(!is_one(right), f32::neg(left));
    case Kind::MseGrad: return f32::mul(f32::mul(operation.scale, right), left);
    case Kind::OneHotGrad: return zero_if(!is_one(right), target_gradient(left, operation.count));
    case Kind::SoftmaxGrad:
      return f32::neg(f32::mul(f32::exp(right),
                               row_sum(operation.single, target_gradient(left, operation.count))));
    case Kind::Descend: return f32::sub(left, f32::mul(operation.lr, right));
  }
  std::unreachable();
}

Nat left_walk(const shape::Index& map, Nat position) {
  return map ? shape::walk_left(*map, position) : 0;
}

Nat right_walk(const shape::Index& map, Nat position) {
  return map ? shape::walk_right(*map, position) : 0;
}

bool same_left(ListView<shape::Row> rows) {
  if (rows.empty()) return false;
  const shape::Row& row = rows.front();
  if (rows.size() == 1) return row.stride == 1 && row.left == 1;
  return row.left == row.stride && same_left(rows.subspan(1));
}

bool same_right(ListView<shape::Row> rows) {
  if (rows.empty()) return false;
  const shape::Row& row = rows.front();
  if (rows.size() == 1) return row.stride == 1 && row.right == 1;
  return row.right == row.stride && same_right(rows.subspan(1));
}

bool zero_left(ListView<shape::Row> rows) {
  return std::ranges::all_of(rows, [](const shape::Row& row) { return row.left == 0; });
}

bool zero_right(ListView<shape::Row> rows) {
  return std::ranges::all_of(rows, [](const shape::Row& row) { return row.right == 0; });
}

Slot slot_of(bool same, bool zero) {
  if (same) return Slot::OwnSlot;
  return zero ? Slot::FirstSlot : Slot::WalkedSlot;
}

Slot left_slot(const shape::Index& map) {
  return map ? slot_of(same_left(*map), zero_left(*map)) : Slot::WalkedSlot;
}

Slot right_slot(const shape::Index& map) {
  return map ? slot_of(same_right(*map), zero_right(*map)) : Slot::WalkedSlot;
}

F32 cell(const Operation& operation, const shape::Index& map, Nat position, const Array<F32>& la,
         const Array<F32>& ra, bool inside) {
  if (!inside) return 0.0F;
  return scalar(operation, array::get(la, u32::from_nat(left_walk(map, position))),
                array::get(ra, u32::from_nat(right_walk(map, position))));
}

Walk walk(const Request& request) {
  const shape::Index map = shape::index_map(request.plan);
  return {request.operation, map, left_slot(map), right_slot(map)};
}

F32 direct_cell(const Operation& operation, Nat left_index, Nat right_index, const Array<F32>& la,
                const Array<F32>& ra) {
  return scalar(operation, array::get(la, u32::from_nat(left_index)),
                array::get(ra, u32::from_nat(right_index)));
}

F32 cell_by(bool inside, Slot left, Slot right, const Operation& operation, const shape::Index& map,
            Nat position, const Array<F32>& la, const Array<F32>& ra) {
  if (!inside || (left == Slot::WalkedSlot && right == Slot::WalkedSlot)) {
    return cell(operation, map, position, la, ra, inside);
  }
  // Bend spells out the other eight pairs of slots.
  const auto index = [&](Slot slot, const auto& walked) -> Nat {
    if (slot == Slot::OwnSlot) return position;
    return slot == Slot::FirstSlot ? 0 : walked(map, position);
  };
  return direct_cell(operation, index(left, left_walk), index(right, right_walk), la, ra);
}

F32 cell_at(const Walk& walk, Nat position, const parallel::State<F32, F32>& inputs, bool inside) {
  return cell_by(inside, walk.left, walk.right, walk.operation, walk.map, position, inputs.first,
                 inputs.second);
}

Array<F32> build(Nat depth, Nat splits, const Operation& operation,
                 const shape::BroadcastPlan& plan, Nat count, Nat base, const Array<F32>& la,
                 const Array<F32>& ra) {
  return parallel::build(walk, cell_at, Request{operation, plan}, depth, splits, count, base,
                         parallel::State<F32, F32>{la, ra});
}

Nat splits(Nat depth) { return nat::sub(depth, 15); }

const Array<F32>& take(const core::Tensor& dynamic) {
  static const Array<F32> kNoWords = array::new_(0, 0.0F);
  return dynamic.storage ? dynamic.storage->array : kNoWords;
}

Result<core::Tensor> binary(const Operation& operation, const core::Tensor& left,
                            const core::Tensor& right) {
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(left.shape, right.shape);
  if (!plan) return Fail(plan.error());
  return core::filled(plan->output, [&](Nat depth, Nat length) {
    return build(depth, splits(depth), operation, *plan, length, 0, take(left), take(right));
  });
}

Result<core::Tensor> with_scalar(const Operation& operation, const core::Tensor& left, F32 right) {
  const Result<core::Tensor> tensor = core::new_({}, right);
  if (!tensor) return Fail(tensor.error());
  return binary(operation, left, *tensor);
}

Result<std::pair<U32, U32>> input_indices(const shape::BroadcastPlan& plan, U32 index) {
  const Result<Nat> position = shape::flat_checked(plan.output, index);
  if (!position) return Fail(position.error());
  // Flat.project_left_index and project_right_index are the walks, with a proof of their bounds.
  const shape::Index map = shape::index_map(plan);
  return std::pair(u32::from_nat(left_walk(map, *position)),
                   u32::from_nat(right_walk(map, *position)));
}

Result<core::Tensor> loop(Nat fuel, const Operation& operation, const shape::BroadcastPlan& plan,
                          Nat cursor, const core::Tensor& left, const core::Tensor& right,
                          core::Tensor output) {
  for (; fuel != 0; --fuel, ++cursor) {
    if (u32::from_nat(cursor) != cursor) return Fail(Error::InvalidIndex);
    const Result<void> stepped = step(operation, plan, u32::from_nat(cursor), left, right, output);
    if (!stepped) return Fail(stepped.error());
  }
  return output;
}

}  // namespace tensorlaws::oracle::elementwise
