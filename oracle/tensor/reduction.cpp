#include "tensor/reduction.h"

#include "base/f32.h"

namespace tensorlaws::oracle::reduction {

F32 sequential_sum(ListView<F32> values, F32 accumulator) {
  for (const F32 value : values) accumulator = f32::add(accumulator, value);
  return accumulator;
}

Result<F32> natural_sum_loop(Nat fuel, const core::Tensor& tensor, Nat cursor, F32 accumulator) {
  for (; fuel != 0; --fuel, ++cursor) {
    const U32 index = u32::from_nat(cursor);
    if (index != cursor) return Fail(Error::InvalidIndex);
    const Result<F32> value = core::read_flat(tensor, index);
    if (!value) return value;
    accumulator = f32::add(accumulator, *value);
  }
  return accumulator;
}

F32 array_sum(Nat fuel, Nat cursor, F32 accumulator, const Array<F32>& array) {
  for (; fuel != 0; --fuel, ++cursor) {
    accumulator = f32::add(accumulator, array::get(array, u32::from_nat(cursor)));
  }
  return accumulator;
}

F32 tensor_sum(Nat count, const core::Tensor& tensor) {
  return tensor.storage ? array_sum(count, 0, 0.0F, tensor.storage->array) : 0.0F;
}

Result<core::Tensor> sum(const core::Tensor& tensor) {
  return core::new_(shape::Shape{}, tensor_sum(tensor.shape.elements, tensor));
}

}  // namespace tensorlaws::oracle::reduction
