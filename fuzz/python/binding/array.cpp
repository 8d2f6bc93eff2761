#include "array.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <functional>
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

nb::object float32_view_of(nb::handle object, const char* name) {
  nb::object array = view_of(object, name);
  if (PyArray_TYPE(raw(array)) != NPY_FLOAT32) refuse_dtype(array, name, "float32");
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

Array::Array(nb::object array, const char* name)
    : object_(std::move(array)), name_(name), shape_(shape_of(object_)), size_(1) {
  for (const std::int64_t axis_size : shape_) size_ *= axis_size;
  bytes_ = {static_cast<std::byte*>(PyArray_DATA(raw(object_))),
            size_ * PyArray_ITEMSIZE(raw(object_))};
}

Array Array::of_values(nb::handle object, const char* name) {
  // As in NumPy, a Python number takes the dtype of the other operand: float32.
  if (PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr())) {
    const kernels::internal::IeeeMode mode;
    return {checked(PyArray_FROM_OTF(object.ptr(), NPY_FLOAT32, NPY_ARRAY_FORCECAST)), name};
  }
  return {flat(float32_view_of(object, name)), name};
}

Array Array::of_indices(nb::handle object, const char* name) {
  nb::object array = view_of(object, name);
  if (!PyArray_ISSIGNED(raw(array)) || PyArray_ITEMSIZE(raw(array)) < 4) {
    refuse_dtype(array, name, "int64 or int32");
  }
  return {flat(std::move(array)), name};
}

Array Array::allocate(kernels::Extents shape) {
  return {checked(PyArray_SimpleNew(static_cast<int>(shape.size()), shape.data(), NPY_FLOAT32)),
          "out"};
}

kernels::Entries Array::entries() const {
  if (bytes_.size() == size_ * sizeof(std::int32_t)) {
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
    : out_(float32_view_of(out, "out")), written_(place_for(out_, shape, inputs)) {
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
  if (!PyArray_ISCARRAY(raw(out))) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1 && PyArray_STRIDE(raw(out), axis) == 0) {
        throw nb::value_error("out is a broadcast view, whose cells share their memory");
      }
    }
    return Array::allocate(shape);
  }
  Array direct(out, "out");
  const auto overlaps = [&](const Array* input) { return direct.overlaps(*input); };
  return std::ranges::any_of(inputs, overlaps) ? Array::allocate(shape) : std::move(direct);
}

void Destination::finish() const {
  if (written_.object().is(out_)) return;
  if (PyArray_CopyInto(raw(out_), raw(written_.object())) < 0) throw nb::python_error();
}

nb::str show(kernels::Extents shape) {
  nb::list sizes;
  for (const std::int64_t size : shape) sizes.append(size);
  return nb::repr(nb::tuple(sizes));
}

}  // namespace tensorlaws::python
