// storage/array.bend: reading and writing by path instead of by index.
#pragma once

#include <optional>
#include <utility>

#include "base/array.h"
#include "storage/model.h"

namespace tensorlaws::oracle::array_core {

/// ArrayCore.read_path. Bend's types rule out an unbalanced tree; here it gives nothing.
template <class T>
std::optional<T> read_path(Nat d, const Array<T>& array, model::Path path) {
  if (array.is_leaf() != (d == 0)) return std::nullopt;
  if (d == 0) return array.value();
  return read_path(d - 1, path.bit() ? array.high() : array.low(), path.tail());
}

/// ArrayCore.write_path: changes nothing if no leaf is at the end of the path.
template <class T>
Array<T> write_path(Nat d, Array<T> array, model::Path path, T value) {
  if (array.is_leaf() != (d == 0)) return array;
  if (d == 0) return Array<T>::leaf(value);
  Array<T>& half = path.bit() ? array.high() : array.low();
  half = write_path(d - 1, std::move(half), path.tail(), value);
  return array;
}

}  // namespace tensorlaws::oracle::array_core
