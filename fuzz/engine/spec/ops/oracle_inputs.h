// A request's inputs in the oracle's types.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "engine/spec/spec.h"
#include "extension/reader.h"
#include "shape/shape.h"
#include "tensor/core.h"

namespace tensorlaws {

using OracleShapes = std::vector<oracle::shape::Shape>;

oracle::shape::Limit limit_of(const Request& request);

/// What every op does first: constructs each float input in turn, then each shape argument.
oracle::Result<OracleShapes> construct_shapes(const Request& request);

/// A float input that was constructed within the proved capacity, as a tree.
oracle::core::Tensor tree_of(const Request& request, std::size_t input);

/// A window of what a program gave whole, for a program that has no `build`.
oracle::Array<float> window_of(const oracle::core::Tensor& output, const Window& window);

oracle::Reader<float> reader_of(const Request& request, std::size_t input);

oracle::List<oracle::U32> indices_of(const Request& request, std::size_t input);

/// "left[0,1] = 2 (0x40000000)"
std::string show_read(const Request& request, std::size_t input, std::uint64_t position);

/// An output whose cells copy the first input's values at `source(cell)`. The caller must still set
/// `by_program`.
Output copied(const Request& request, Dims shape,
              const std::function<std::uint64_t(std::uint64_t)>& source);

/// Unwraps a value that a law read. A valid plan never reads outside its inputs.
template <class T>
T was_read(std::optional<T> read) {
  if (!read) throw std::logic_error("a law read outside its input");
  return *std::move(read);
}

}  // namespace tensorlaws
