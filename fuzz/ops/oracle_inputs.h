// A case's inputs in the oracle's types.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "case/case.h"
#include "extension/reader.h"
#include "shape/shape.h"
#include "tensor/core.h"

namespace tensorlaws {

using Shapes = std::vector<oracle::shape::Shape>;

oracle::Nat capacity_of(const Case& request);

/// What every op does first: constructs each float input in turn, then each shape argument.
oracle::Result<Shapes> construct_shapes(const Case& request);

/// A float input that was constructed within the proved capacity, as a tree.
oracle::core::Tensor tree_of(const Case& request, std::size_t input);

oracle::Reader<float> reader_of(const Case& request, std::size_t input);

oracle::List<oracle::U32> entries_of(const Case& request, std::size_t input);

/// "left[0,1] = 2 (0x40000000)"
std::string show_read(const Case& request, std::size_t input, std::uint64_t position);

/// What a law read. A planner's plan never reads outside its inputs.
template <class T>
T was_read(std::optional<T> read) {
  if (!read) throw std::logic_error("a law read outside its input");
  return *std::move(read);
}

}  // namespace tensorlaws
