// PyTorch's tensors, read and made through DLPack, which runs none of PyTorch's ops.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "call.h"

namespace tensorlaws::python {

/// A contiguous CPU tensor of a kernel's type or of booleans, whose memory holds its values. An
/// overload with such a parameter does not match any other argument.
class PlainTensor {
 public:
  bool borrow(nb::handle object);

  kernels::Extents shape() const { return shape_; }
  std::int64_t size() const { return size_; }
  DType type() const { return type_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  /// In a shape with as many elements. Values at an odd address, as in a mapped file, are copied.
  kernels::Tensor as(kernels::Extents shape) const;
  kernels::Tensor tensor() const { return as(shape_); }

  /// For the right operand of a product, which in float32 may be at any address.
  kernels::Tensor weights() const;

 private:
  nb::object capsule_;
  kernels::Extents shape_;
  std::int64_t size_ = 0;
  DType type_{};
  std::span<const std::byte> bytes_;
  mutable std::vector<std::byte> aligned_;
};

/// Runs an accepted plan into a new tensor, whose shape has as many elements as the plan's.
nb::object tensor_of(const kernels::Plan& plan, kernels::Extents shape, DType type);

/// Runs an accepted plan whose result only another one reads.
std::vector<float> floats_of(const kernels::Plan& plan);

/// Whether gradients or autocast are on.
bool has_more_than_inference();

}  // namespace tensorlaws::python

template <>
struct nanobind::detail::type_caster<tensorlaws::python::PlainTensor> {
  NB_TYPE_CASTER(tensorlaws::python::PlainTensor, const_name("torch.Tensor"))

  bool from_python(handle object, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    return value.borrow(object);
  }
};
