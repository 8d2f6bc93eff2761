// A Python object as a flat buffer. This uses NumPy's C API, because nanobind's arrays go through
// DLPack, which takes longer than a whole small NumPy call.
#pragma once

#include <nanobind/nanobind.h>
#include <tensorlaws/kernels.h>

#include <cstddef>
#include <memory>
#include <span>

#include "engine/target/kernel_types.h"

namespace tensorlaws::python {

namespace nb = nanobind;

/// Must be called before an Array is made.
void import_numpy();

/// NumPy's own, or that of ml_dtypes.
nb::object numpy_dtype(DType type);

/// A row-major, aligned NumPy array in the machine's byte order. Its accessors need no GIL.
class Array {
 public:
  /// For floats of one of these types, and for indices. They copy only if the object is not already
  /// in this form. `name` is the parameter's name, for error messages.
  static Array of_values(nb::handle object, const char* name,
                         std::span<const DType> types = kKernelTypes);
  /// For the right operand of a product whose left one is `left`. If both are float32, it need not
  /// be aligned.
  static Array of_weights(nb::handle object, const char* name, const Array& left);
  static Array of_indices(nb::handle object, const char* name);
  static Array of_booleans(nb::handle object, const char* name);

  /// An uninitialized array.
  static Array allocate(kernels::Extents shape, DType type);

  const char* name() const { return name_; }
  const nb::object& object() const { return object_; }
  kernels::Extents shape() const { return shape_; }
  std::size_t size() const { return size_; }
  DType type() const { return type_; }
  /// It was made from a Python number.
  bool is_number() const { return is_number_; }
  std::span<std::byte> bytes() const { return bytes_; }

  kernels::Tensor tensor() const { return kernel_tensor(shape_, type_, bytes_); }
  kernels::Entries entries() const;

  bool overlaps(const Array& other) const;

 private:
  friend class Destination;
  Array(nb::object array, const char* name, DType type);

  nb::object object_;
  const char* name_;
  DType type_;
  kernels::Extents shape_;
  std::size_t size_;
  std::span<std::byte> bytes_;
  bool is_number_ = false;
};

/// The caller's `out`. If the kernels cannot write it directly, they write a temporary array, which
/// `finish` copies to it.
class Destination {
 public:
  Destination(nb::handle out, kernels::Extents shape, std::span<const Array* const> inputs);

  const Array& written() const { return written_; }
  void finish() const;

 private:
  static Array place_for(const nb::object& out, kernels::Extents shape,
                         std::span<const Array* const> inputs);

  nb::object out_;
  Array written_;
};

/// Where NumPy gets the memory of new arrays.
class ArrayAllocator {
 public:
  virtual ~ArrayAllocator() = default;
  virtual void* allocate(std::size_t bytes, bool zeroed) = 0;
  virtual void* reallocate(void* data, std::size_t bytes) = 0;
  virtual void release(void* data) = 0;
};

/// A handler for `set_array_handler`. Each array that it allocates keeps it alive.
nb::object make_array_handler(std::shared_ptr<ArrayAllocator> allocator);

/// For the current thread. Gives the handler that it had.
nb::object set_array_handler(const nb::object& handler);

/// Formats a shape as a Python tuple.
nb::str show(kernels::Extents shape);

}  // namespace tensorlaws::python
