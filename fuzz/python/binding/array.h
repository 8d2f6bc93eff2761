// A Python object as a flat buffer. This uses NumPy's C API, because nanobind's arrays go through
// DLPack, which takes longer than a whole small NumPy call.
#pragma once

#include <nanobind/nanobind.h>
#include <tensorlaws/kernels.h>

#include <cstddef>
#include <span>

namespace tensorlaws::python {

namespace nb = nanobind;

/// Must be called before an Array is made.
void import_numpy();

/// A row-major, aligned NumPy array in the machine's byte order. Its accessors need no GIL.
class Array {
 public:
  /// For float32 values and for indices. They copy only if the object is not already in this form.
  /// `name` is the parameter's name, for error messages.
  static Array of_values(nb::handle object, const char* name);
  static Array of_indices(nb::handle object, const char* name);

  /// An uninitialized float32 array.
  static Array allocate(kernels::Extents shape);

  const char* name() const { return name_; }
  const nb::object& object() const { return object_; }
  kernels::Extents shape() const { return shape_; }
  std::size_t size() const { return size_; }

  std::span<float> values() const { return {reinterpret_cast<float*>(bytes_.data()), size_}; }
  kernels::Tensor tensor() const { return {shape_, values()}; }
  kernels::Entries entries() const;

  bool overlaps(const Array& other) const;

 private:
  friend class Destination;
  Array(nb::object array, const char* name);

  nb::object object_;
  const char* name_;
  kernels::Extents shape_;
  std::size_t size_;
  std::span<std::byte> bytes_;
};

/// The caller's `out`. If the kernels cannot write it directly, they write a temporary array, which
/// `finish` copies to it.
class Destination {
 public:
  Destination(nb::handle out, kernels::Extents shape, std::span<const Array* const> inputs);

  std::span<float> values() const { return written_.values(); }
  void finish() const;

 private:
  static Array place_for(const nb::object& out, kernels::Extents shape,
                         std::span<const Array* const> inputs);

  nb::object out_;
  Array written_;
};

/// Formats a shape as a Python tuple.
nb::str show(kernels::Extents shape);

}  // namespace tensorlaws::python
