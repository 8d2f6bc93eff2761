// Base's Array: a binary tree with a value in each leaf.
#pragma once

#include <array>
#include <memory>
#include <utility>

#include "base/nat.h"

namespace tensorlaws::oracle {

/// Array: nothing keeps it balanced. As in Bend it has one owner, who may write in place.
template <class T>
class Array {
 public:
  /// ALeaf
  static Array leaf(T value) { return Array(value, nullptr); }

  /// ANode
  static Array node(Array low, Array high) {
    return Array(T{}, std::make_unique<Halves>(Halves{std::move(low), std::move(high)}));
  }

  /// Array.clone
  Array(const Array& other)
      : value_(other.value_),
        halves_(other.is_leaf() ? nullptr : std::make_unique<Halves>(*other.halves_)) {}
  Array& operator=(const Array& other) { return *this = Array(other); }
  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;
  ~Array() = default;

  bool is_leaf() const { return halves_ == nullptr; }
  const T& value() const { return value_; }
  const Array& low() const { return halves_->front(); }
  const Array& high() const { return halves_->back(); }
  T& value() { return value_; }
  Array& low() { return halves_->front(); }
  Array& high() { return halves_->back(); }

 private:
  using Halves = std::array<Array, 2>;

  Array(T value, std::unique_ptr<Halves> halves) : value_(value), halves_(std::move(halves)) {}

  T value_;
  std::unique_ptr<Halves> halves_;
};

namespace array {

/// Array.new
template <class T>
Array<T> new_(Nat depth, T value) {
  if (depth == 0) return Array<T>::leaf(value);
  return Array<T>::node(new_(depth - 1, value), new_(depth - 1, value));
}

/// Array.size: trusts that the tree is balanced, and measures only its low edge.
template <class T>
U32 size(const Array<T>& array) {
  return array.is_leaf() ? 1 : size(array.low()) << 1U;
}

/// The descent that Array.get.go and Array.swap.go share: the leaf of slot `i` among `n`.
template <class Tree>
Tree& go(Tree& array, U32 n, U32 i) {
  Tree* at = &array;
  while (!at->is_leaf()) {
    n >>= 1U;
    const bool low = i < n;
    at = low ? &at->low() : &at->high();
    i = low ? i : i - n;
  }
  return *at;
}

/// Array.get: an index past the end wraps around.
template <class T>
T get(const Array<T>& array, U32 i) {
  const U32 n = size(array);
  return go(array, n, i & (n - 1)).value();
}

/// Array.set
template <class T>
Array<T> set(Array<T> array, U32 i, T value) {
  const U32 n = size(array);
  go(array, n, i & (n - 1)).value() = value;
  return array;
}

}  // namespace array
}  // namespace tensorlaws::oracle
