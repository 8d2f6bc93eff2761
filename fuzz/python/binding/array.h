// A Python object as a flat buffer. NumPy's C interface reads and makes the arrays: nanobind's own
// go through DLPack, which takes longer than a whole small call of NumPy's.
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
  /// These copy only what is not yet in that form. `name` is the parameter's.
  static Array of_values(nb::handle object, const char* name);
  static Array of_entries(nb::handle object, const char* name);

  /// Of float32, and not cleared.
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

/// The caller's `out`. Where the kernels cannot write it directly, they write an array that is
/// then copied to it.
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

/// As Python shows a tuple.
nb::str show(kernels::Extents shape);

}  // namespace tensorlaws::python
