// tensor/core.bend: a shape together with storage of its length.
#pragma once

#include <optional>

#include "base/f32_type.h"
#include "shape/shape.h"
#include "storage/storage.h"

namespace tensorlaws::oracle::core {

/// Core.Dynamic, and Core.Tensor, whose shape Bend passes beside it.
struct Tensor {
  shape::Shape shape;
  storage::Storage storage;
};

/// Core.new
Result<Tensor> new_(const shape::Shape& shape, F32 fill);

/// Core.from_values
Result<Tensor> from_values(const shape::Shape& shape, ListView<F32> values);

/// Core.construct
Result<Tensor> construct(const List<U32>& dimensions, ListView<F32> values);

/// Core.read_flat
Result<F32> read_flat(const Tensor& tensor, U32 i);

/// Core.write_flat
Result<void> write_flat(Tensor& tensor, U32 i, F32 value);

/// Core.read_coordinate
Result<F32> read_coordinate(const Tensor& tensor, ListView<U32> coordinates);

/// Core.observe: the model's reading, which wraps like `route`.
std::optional<F32> observe(const Tensor& tensor, U32 index);

/// Core.checked_observe: the same, but nothing past the length.
std::optional<F32> checked_observe(const Tensor& tensor, U32 index);

/// The step that ends every operation (`parallel_allocated`, `allocated`, `built`): allocate the
/// output and, unless it is empty, replace its array with `build(depth, length)`.
template <class Build>
Result<Tensor> filled(const shape::Shape& output, const Build& build) {
  Result<Tensor> tensor = new_(output, 0.0F);
  if (!tensor) return tensor;
  if (storage::Storage& storage = tensor->storage) {
    storage->array = build(storage->depth, storage->length);
  }
  return tensor;
}

}  // namespace tensorlaws::oracle::core
