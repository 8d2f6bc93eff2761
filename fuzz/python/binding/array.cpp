#include "array.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
// For the handlers of memory.
#define NPY_TARGET_VERSION NPY_1_22_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <utility>

#include "cpu/float_mode.h"

namespace tensorlaws::python {
namespace {

PyArrayObject* raw(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

kernels::Extents shape_of(nb::handle array) {
  return {PyArray_DIMS(raw(array)), static_cast<std::size_t>(PyArray_NDIM(raw(array)))};
}

nb::object from_dlpack(nb::handle object, const char* name) {
  try {
    return nb::module_::import_("numpy").attr("from_dlpack")(object);
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const nb::str cause(error.value());
    nb::raise_from(error, PyExc_TypeError, "%s cannot be read as a tensor on the CPU: %s", name,
                   cause.c_str());
  }
}

/// A NumPy view of the object's memory. Rejects objects whose memory does not hold their values,
/// such as masked arrays.
nb::object view_of(nb::handle object, const char* name) {
  if (PyArray_CheckExact(object.ptr())) return nb::borrow(object);
  if (PyArray_Check(object.ptr())) {
    if (nb::isinstance(object, nb::module_::import_("numpy.ma").attr("MaskedArray"))) {
      nb::raise_type_error("%s is a masked array; pass %s.filled(...)", name, name);
    }
    return nb::borrow(object);
  }
  if (PyArray_IsScalar(object.ptr(), Generic)) {
    return checked(PyArray_FromScalar(object.ptr(), nullptr));
  }
  if (!nb::hasattr(object, "__dlpack__")) {
    nb::raise_type_error("%s must be a NumPy array or a DLPack tensor, not %s", name,
                         nb::inst_name(object).c_str());
  }
  // PyTorch exports a lazily negated tensor without its sign.
  if (nb::hasattr(object, "is_neg") && nb::bool_(object.attr("is_neg")())) {
    nb::raise_type_error("%s is a negated view; pass %s.resolve_neg()", name, name);
  }
  // NumPy cannot import a bfloat16 through DLPack.
  if (nb::bool_(nb::str(nb::getattr(object, "dtype", nb::none())).attr("endswith")("bfloat16"))) {
    return nb::module_::import_("tensorlaws._frameworks").attr("bfloat16_view")(object);
  }
  nb::object array = from_dlpack(object, name);
  // Given a null data pointer, NumPy allocates uninitialized memory instead of failing.
  if (PyArray_CHKFLAGS(raw(array), NPY_ARRAY_OWNDATA) && PyArray_SIZE(raw(array)) > 0) {
    nb::raise_type_error("%s has no memory of its own", name);
  }
  return array;
}

[[noreturn]] void refuse_dtype(const nb::object& array, const char* name, const char* expected) {
  const nb::object dtype = array.attr("dtype");
  nb::raise_type_error("%s must be %s, not %s", name, expected, nb::str(dtype).c_str());
}

DType type_among(std::span<const DType> types, const nb::object& array, const char* parameter) {
  if (PyArray_TYPE(raw(array)) == NPY_FLOAT32) return DType::Float32;
  const nb::str held(array.attr("dtype").attr("name"));
  std::string expected;
  for (const DType& type : types) {
    if (name(type) == held.c_str()) return type;
    expected += std::string(expected.empty()         ? ""
                            : &type == &types.back() ? " or "
                                                     : ", ") += name(type);
  }
  refuse_dtype(array, parameter, expected.c_str());
}

/// DLPack before 1.0 has no flag for that, and a producer must not export a read-only tensor in it.
bool is_exported_writable(nb::handle tensor) {
  struct VersionedHeader {
    std::array<std::uint32_t, 2> version;
    std::array<void*, 2> context_and_deleter;
    std::uint64_t flags;
  };
  constexpr std::uint64_t kReadOnlyOrCopied = 3;
  // These two export their tensors although those must never change.
  const nb::str library(tensor.type().attr("__module__"));
  if (nb::bool_(library.attr("startswith")(nb::make_tuple("jax", "tensorflow")))) return false;
  try {
    const nb::object capsule =
        tensor.attr("__dlpack__")(nb::arg("max_version") = nb::make_tuple(1, 0));
    if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") == 0) return true;
    const void* header = PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned");
    return (static_cast<const VersionedHeader*>(header)->flags & kReadOnlyOrCopied) == 0;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return true;
  }
}

/// NumPy makes its view read-only if the producer predates DLPack 1.0, and before 2.2.5 always.
nb::object view_of_out(nb::handle out) {
  nb::object array = view_of(out, "out");
  type_among(kKernelTypes, array, "out");
  const bool is_foreign = !PyArray_Check(out.ptr()) && !PyArray_IsScalar(out.ptr(), Generic);
  if (is_foreign && !PyArray_ISWRITEABLE(raw(array)) && is_exported_writable(out)) {
    PyArray_ENABLEFLAGS(raw(array), NPY_ARRAY_WRITEABLE);
  }
  return array;
}

nb::object flat(nb::object array) {
  if (PyArray_ISCARRAY_RO(raw(array))) return array;
  return checked(PyArray_FROM_OTF(array.ptr(), PyArray_TYPE(raw(array)), NPY_ARRAY_IN_ARRAY));
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::object numpy_dtype(DType type) {
  return nb::module_::import_("numpy").attr("dtype")(name(type).data());
}

Array::Array(nb::object array, const char* name, DType type)
    : object_(std::move(array)), name_(name), type_(type), shape_(shape_of(object_)), size_(1) {
  for (const std::int64_t axis_size : shape_) size_ *= axis_size;
  bytes_ = {static_cast<std::byte*>(PyArray_DATA(raw(object_))),
            size_ * PyArray_ITEMSIZE(raw(object_))};
}

Array Array::of_values(nb::handle object, const char* name, std::span<const DType> types) {
  // A Python number is a float32, which is what every op computes in.
  if (PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr())) {
    const kernels::internal::IeeeMode mode;
    Array number(checked(PyArray_FROM_OTF(object.ptr(), NPY_FLOAT32, NPY_ARRAY_FORCECAST)), name,
                 DType::Float32);
    number.is_number_ = true;
    return number;
  }
  nb::object array = view_of(object, name);
  const DType type = type_among(types, array, name);
  return {flat(std::move(array)), name, type};
}

Array Array::of_weights(nb::handle object, const char* name, const Array& left) {
  const bool is_read_in_place = left.type() == DType::Float32 && PyArray_CheckExact(object.ptr()) &&
                                PyArray_TYPE(raw(object)) == NPY_FLOAT32 &&
                                PyArray_IS_C_CONTIGUOUS(raw(object)) &&
                                PyArray_ISNOTSWAPPED(raw(object));
  return is_read_in_place ? Array(nb::borrow(object), name, DType::Float32)
                          : of_values(object, name);
}

Array Array::of_indices(nb::handle object, const char* name) {
  nb::object array = view_of(object, name);
  if (!PyArray_ISSIGNED(raw(array)) || PyArray_ITEMSIZE(raw(array)) < 4) {
    refuse_dtype(array, name, "int64 or int32");
  }
  const DType type = PyArray_ITEMSIZE(raw(array)) == 4 ? DType::Int32 : DType::Int64;
  return {flat(std::move(array)), name, type};
}

Array Array::of_booleans(nb::handle object, const char* name) {
  nb::object array = view_of(object, name);
  if (!PyArray_ISBOOL(raw(array))) refuse_dtype(array, name, "bool");
  return {flat(std::move(array)), name, DType::Bool};
}

Array Array::allocate(kernels::Extents shape, DType type) {
  const int number =
      type == DType::Float32 ? NPY_FLOAT32 : nb::cast<int>(numpy_dtype(type).attr("num"));
  return {checked(PyArray_SimpleNew(static_cast<int>(shape.size()), shape.data(), number)), "out",
          type};
}

kernels::Entries Array::entries() const {
  if (type_ == DType::Int32) {
    return std::span(reinterpret_cast<const std::int32_t*>(bytes_.data()), size_);
  }
  return std::span(reinterpret_cast<const std::int64_t*>(bytes_.data()), size_);
}

bool Array::overlaps(const Array& other) const {
  const std::less<> before;
  return before(bytes_.data(), other.bytes_.data() + other.bytes_.size()) &&
         before(other.bytes_.data(), bytes_.data() + bytes_.size());
}

Destination::Destination(nb::handle out, kernels::Extents shape,
                         std::span<const Array* const> inputs)
    : out_(view_of_out(out)), written_(place_for(out_, shape, inputs)) {
  if (PyArray_IsScalar(out.ptr(), Generic)) nb::raise_type_error("out must not be a scalar");
}

Array Destination::place_for(const nb::object& out, kernels::Extents shape,
                             std::span<const Array* const> inputs) {
  if (!std::ranges::equal(shape_of(out), shape)) {
    throw nb::value_error(nb::str("out has the shape {}, but the result has {}")
                              .format(show(shape_of(out)), show(shape))
                              .c_str());
  }
  if (PyArray_FailUnlessWriteable(raw(out), "out") < 0) throw nb::python_error();
  const DType type = type_among(kKernelTypes, out, "out");
  if (!PyArray_ISCARRAY(raw(out))) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1 && PyArray_STRIDE(raw(out), axis) == 0) {
        throw nb::value_error("out is a broadcast view, whose cells share their memory");
      }
    }
    return Array::allocate(shape, type);
  }
  Array direct(out, "out", type);
  const auto overlaps = [&](const Array* input) { return direct.overlaps(*input); };
  return std::ranges::any_of(inputs, overlaps) ? Array::allocate(shape, type) : std::move(direct);
}

void Destination::finish() const {
  if (written_.object().is(out_)) return;
  if (PyArray_CopyInto(raw(out_), raw(written_.object())) < 0) throw nb::python_error();
}

nb::object make_array_handler(std::shared_ptr<ArrayAllocator> allocator) {
  struct Handler : PyDataMem_Handler {
    std::shared_ptr<ArrayAllocator> owned;
  };
  static constexpr auto kOf = [](void* context) { return static_cast<ArrayAllocator*>(context); };
  const PyDataMemAllocator functions{
      allocator.get(),
      [](void* context, std::size_t bytes) { return kOf(context)->allocate(bytes, false); },
      [](void* context, std::size_t count, std::size_t size) {
        return kOf(context)->allocate(count * size, true);
      },
      [](void* context, void* data, std::size_t bytes) {
        return kOf(context)->reallocate(data, bytes);
      },
      [](void* context, void* data, std::size_t /*bytes*/) { kOf(context)->release(data); }};
  PyDataMem_Handler* handler = new Handler{{"tensorlaws", 1, functions}, std::move(allocator)};
  return nb::capsule(handler, "mem_handler", [](void* it) noexcept {
    delete static_cast<Handler*>(static_cast<PyDataMem_Handler*>(it));
  });
}

nb::object set_array_handler(const nb::object& handler) {
  return checked(PyDataMem_SetHandler(handler.ptr()));
}

nb::str show(kernels::Extents shape) {
  nb::list sizes;
  for (const std::int64_t size : shape) sizes.append(size);
  return nb::repr(nb::tuple(sizes));
}

}  // namespace tensorlaws::python
