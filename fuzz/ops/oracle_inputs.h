// A case's inputs in the oracle's types.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "case/case.h"
#include "extension/reader.h"
#include "ops/op.h"
#include "shape/shape.h"
#include "tensor/core.h"

namespace tensorlaws {

using Shapes = std::vector<oracle::shape::Shape>;

oracle::Nat capacity_of(const Case& request);

/// What every op does first: constructs each float input in turn, then each shape argument.
oracle::Result<Shapes> construct_shapes(const Case& request);

/// A float input that was constructed within the proved capacity, as a tree.
oracle::core::Tensor tree_of(const Case& request, std::size_t input);

/// A window of what a program gave whole, for a program that has no `build`.
oracle::Array<float> window_of(const oracle::core::Tensor& output, const Window& window);

oracle::Reader<float> reader_of(const Case& request, std::size_t input);

oracle::List<oracle::U32> entries_of(const Case& request, std::size_t input);

/// "left[0,1] = 2 (0x40000000)"
std::string show_read(const Case& request, std::size_t input, std::uint64_t position);

/// An output whose cells copy the first input's words at `source(cell)`. It still needs its
/// program.
Output copied(const Case& request, Dims shape,
              const std::function<std::uint64_t(std::uint64_t)>& source);

/// What a law read. A planner's plan never reads outside its inputs.
template <class T>
T was_read(std::optional<T> read) {
  if (!read) throw std::logic_error("a law read outside its input");
  return *std::move(read);
}

}  // namespace tensorlaws
