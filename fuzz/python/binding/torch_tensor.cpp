#include "torch_tensor.h"

#include <dlpack/dlpack.h>

#include <memory>
#include <new>
#include <optional>

namespace tensorlaws::python {
namespace {

constexpr const char* kCapsuleName = "dltensor";

struct Torch {
  nb::object module = nb::module_::import_("torch");
  nb::object tensor = module.attr("Tensor");
  nb::object parameter = module.attr("nn").attr("Parameter");
  nb::object is_neg = tensor.attr("is_neg");
  nb::object to_dlpack = module.attr("_C").attr("_to_dlpack");
  nb::object from_dlpack = module.attr("_C").attr("_from_dlpack");
  nb::object is_grad_enabled = module.attr("is_grad_enabled");
  nb::object is_autocast_enabled = module.attr("is_autocast_enabled");
  nb::object cpu = nb::str("cpu");
};

const Torch& torch() {
  // The GIL guards it. It is never freed, since Python has ended by then.
  static const Torch* found = nullptr;
  if (found == nullptr) found = new Torch;
  return *found;
}

std::optional<DType> type_of(DLDataType type) {
  // DLPack 0.8 added this code.
  constexpr int kBoolean = 6;
  if (type.code == kDLFloat && type.bits == 32) return DType::Float32;
  if (type.code == kDLFloat && type.bits == 16) return DType::Float16;
  if (type.code == kDLBfloat) return DType::BFloat16;
  return type.code == kBoolean ? std::optional(DType::Bool) : std::nullopt;
}

/// It owns its shape and its values.
struct NewTensor : DLManagedTensor {
  static constexpr std::align_val_t kAlignment{64};

  NewTensor(kernels::Extents extents, DType type, std::size_t cells)
      : DLManagedTensor{}, shape(extents.begin(), extents.end()) {
    const std::uint8_t width = type == DType::Float32 ? 4 : 2;
    bytes = {static_cast<std::byte*>(operator new(cells * width, kAlignment)), cells * width};
    dl_tensor.data = bytes.data();
    dl_tensor.device = {kDLCPU, 0};
    dl_tensor.ndim = static_cast<int>(shape.size());
    dl_tensor.dtype = {type == DType::BFloat16 ? std::uint8_t{kDLBfloat} : std::uint8_t{kDLFloat},
                       static_cast<std::uint8_t>(8 * width), 1};
    dl_tensor.shape = shape.data();
    deleter = [](DLManagedTensor* self) { delete static_cast<NewTensor*>(self); };
  }
  NewTensor(const NewTensor&) = delete;
  NewTensor& operator=(const NewTensor&) = delete;
  ~NewTensor() { operator delete(bytes.data(), kAlignment); }

  Shape shape;
  std::span<std::byte> bytes;
};

void run_without_gil(const kernels::Plan& plan, DType type, std::span<std::byte> out) {
  // A few cells may be long sums.
  const ReleasedGil released(SIZE_MAX);
  run_into(plan, type, out, default_options());
}

}  // namespace

bool PlainTensor::borrow(nb::handle object) {
  try {
    // A subclass may have ops of its own, and a lazy negation is exported without its sign.
    if (!object.type().is(torch().tensor) && !object.type().is(torch().parameter)) return false;
    if (torch().is_neg(object).is(Py_True)) return false;
    capsule_ = torch().to_dlpack(object);
  } catch (const nb::python_error&) {
    // It is sparse, or has no memory.
    return false;
  }
  const DLTensor& held =
      static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule_.ptr(), kCapsuleName))->dl_tensor;
  const std::optional<DType> type = type_of(held.dtype);
  if (!type || held.device.device_type != kDLCPU || held.data == nullptr) return false;
  type_ = *type;
  shape_ = {held.shape, static_cast<std::size_t>(held.ndim)};
  size_ = 1;
  for (int axis = held.ndim - 1; axis >= 0; --axis) {
    if (held.shape[axis] > 1 && held.strides[axis] != size_) return false;
    size_ *= held.shape[axis];
  }
  bytes_ = {static_cast<const std::byte*>(held.data) + held.byte_offset,
            static_cast<std::size_t>(size_ * held.dtype.bits / 8)};
  return size_ > 0;
}

kernels::Tensor PlainTensor::as(kernels::Extents shape) const {
  if (reinterpret_cast<std::uintptr_t>(bytes_.data()) % (bytes_.size() / size_) == 0)
    return kernel_tensor(shape, type_, bytes_);
  if (aligned_.empty()) aligned_.assign(bytes_.begin(), bytes_.end());
  return kernel_tensor(shape, type_, aligned_);
}

kernels::Tensor PlainTensor::weights() const {
  return type_ == DType::Float32 ? kernel_tensor(shape_, type_, bytes_) : tensor();
}

nb::object tensor_of(const kernels::Plan& plan, kernels::Extents shape, DType type) {
  auto made = std::make_unique<NewTensor>(shape, type, plan.cells());
  run_without_gil(plan, type, made->bytes);
  const nb::capsule capsule(static_cast<DLManagedTensor*>(made.get()), kCapsuleName);
  nb::object tensor = torch().from_dlpack(capsule);
  // PyTorch calls its deleter from now on.
  std::ignore = made.release();
  return tensor;
}

std::vector<float> floats_of(const kernels::Plan& plan) {
  std::vector<float> values(plan.cells());
  run_without_gil(plan, DType::Float32, std::as_writable_bytes(std::span(values)));
  return values;
}

bool has_more_than_inference() {
  return torch().is_grad_enabled().is(Py_True) ||
         torch().is_autocast_enabled(torch().cpu).is(Py_True);
}

}  // namespace tensorlaws::python
