#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/tensor/element.h"
#include "engine/tensor/shape.h"

namespace tensorlaws {

using Values = std::vector<float>;
using Indices = std::vector<std::int64_t>;

/// The most elements of any buffer that a case makes: a seeded tensor, an output or a window.
inline constexpr int kMaxSizeLog2 = 28;
inline constexpr std::uint64_t kMaxElements = std::uint64_t{1} << kMaxSizeLog2;

/// The same for the float tensors of a `huge` request.
inline constexpr int kMaxHugeSizeLog2 = 33;

/// A type, a shape, and the bytes of the elements in row-major order. There may be more or fewer
/// elements than the shape asks for, since a target must refuse such a tensor.
struct Tensor {
  Tensor() = default;
  /// Without elements.
  Tensor(DType its_type, Dims its_shape) : type(its_type), shape(std::move(its_shape)) {}
  template <class T>
  Tensor(Dims its_shape, const std::vector<T>& data) : shape(std::move(its_shape)) {
    assign(data);
  }

  DType type = DType::Float32;
  Dims shape;
  std::vector<std::byte> bytes;

  /// How many elements it holds.
  std::uint64_t size() const { return elements().size(); }
  /// New elements are zero.
  void resize(std::uint64_t count) { bytes.resize(count * size_of(type)); }

  /// Replaces the type and the elements.
  template <class Range>
  void assign(const Range& data) {
    const auto given = std::as_bytes(std::span(data));
    type = dtype_of<typename Range::value_type>();
    bytes.assign(given.begin(), given.end());
  }

  Elements elements() const { return {type, bytes}; }
  WritableElements elements() { return {type, bytes}; }

  /// For a tensor of any float type.
  Values widened() const {
    Values values(size());
    for (std::uint64_t at = 0; at < values.size(); ++at) values[at] = elements()[at].as_float();
    return values;
  }

  // For a tensor of float32.
  std::span<const float> values() const { return elements().as<float>(); }
  std::span<float> values() { return elements().as<float>(); }

  // For a tensor of int64.
  std::span<const std::int64_t> indices() const { return elements().as<std::int64_t>(); }
  std::span<std::int64_t> indices() { return elements().as<std::int64_t>(); }
};

}  // namespace tensorlaws
