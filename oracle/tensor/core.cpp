#include "tensor/core.h"

#include <utility>

#include "storage/model.h"
#include "storage/refinement.h"

namespace tensorlaws::oracle::core {
namespace {

/// Core.attach
Result<Tensor> attach(const shape::Shape& shape, storage::Storage storage) {
  if (storage::length(storage) != shape.elements) return Fail(Error::StorageLengthMismatch);
  return Tensor{shape, std::move(storage)};
}

/// Core.fill_values, from cursor 0. Within the capacity its test for InvalidIndex cannot fail.
Result<Tensor> fill_values(ListView<F32> values, Tensor tensor) {
  for (Nat cursor = 0; cursor < values.size(); ++cursor) {
    const Result<void> written = write_flat(tensor, u32::from_nat(cursor), values[cursor]);
    if (!written) return Fail(written.error());
  }
  return tensor;
}

}  // namespace

Result<Tensor> new_(const shape::Shape& shape, F32 fill) {
  Result<storage::Storage> storage = storage::new_(shape::count(shape), fill);
  if (!storage) return Fail(storage.error());
  return attach(shape, std::move(*storage));
}

Result<Tensor> from_values(const shape::Shape& shape, ListView<F32> values) {
  if (values.size() != shape.elements) return Fail(Error::ValueCountMismatch);
  Result<Tensor> tensor = new_(shape, 0.0F);
  if (!tensor) return tensor;
  return fill_values(values, std::move(*tensor));
}

Result<Tensor> construct(const List<U32>& dimensions, ListView<F32> values) {
  const Result<shape::Shape> shape = shape::construct(dimensions);
  if (!shape) return Fail(shape.error());
  return from_values(*shape, values);
}

Result<F32> read_flat(const Tensor& tensor, U32 i) { return storage::get(tensor.storage, i); }

Result<void> write_flat(Tensor& tensor, U32 i, F32 value) {
  return storage::set(tensor.storage, i, value);
}

Result<F32> read_coordinate(const Tensor& tensor, ListView<U32> coordinates) {
  const Result<Nat> index = shape::flatten_checked(tensor.shape, coordinates);
  if (!index) return Fail(index.error());
  return read_flat(tensor, u32::from_nat(*index));
}

std::optional<F32> observe(const Tensor& tensor, U32 index) {
  if (!tensor.storage) return std::nullopt;
  const Nat depth = tensor.storage->depth;
  return model::observe(depth, tensor.storage->array, refinement::route(depth, index));
}

std::optional<F32> checked_observe(const Tensor& tensor, U32 index) {
  if (!tensor.storage || index >= tensor.storage->length ||
      !storage::index_matches(tensor.storage->depth, tensor.storage->length, index)) {
    return std::nullopt;
  }
  return observe(tensor, index);
}

}  // namespace tensorlaws::oracle::core
