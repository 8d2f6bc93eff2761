// storage/model.bend: the terms in which every law speaks of an array.
#pragma once

#include <cstdint>
#include <optional>

#include "base/array.h"
#include "base/nat.h"

namespace tensorlaws::oracle::model {

/// Model.capacity
constexpr Nat capacity(Nat d) { return Nat{1} << d; }

/// Model.Path: the turns from a root to a leaf, true for the high half. Bend's type carries the
/// depth; here it is passed beside the path, and is at most 63.
class Path {
 public:
  /// The path of depth 0.
  constexpr Path() = default;

  /// Model.Step
  static constexpr Path step(bool bit, Path tail) {
    return Path((tail.turns_ << 1U) | (bit ? 1U : 0U));
  }

  constexpr bool bit() const { return (turns_ & 1U) != 0; }
  constexpr Path tail() const { return Path(turns_ >> 1U); }

 private:
  constexpr explicit Path(std::uint64_t turns) : turns_(turns) {}

  std::uint64_t turns_ = 0;
};

/// Model.offset: how many leaves lie before the end of `path`.
constexpr Nat offset(Nat d, Path path) {
  if (d == 0) return 0;
  const Nat tail = offset(d - 1, path.tail());
  return path.bit() ? capacity(d - 1) + tail : tail;
}

/// Model.same
constexpr bool same(Nat d, Path a, Path b) {
  return d == 0 || (a.bit() == b.bit() && same(d - 1, a.tail(), b.tail()));
}

/// Model.Balanced: every leaf lies at depth `d`.
template <class T>
bool Balanced(Nat d, const Array<T>& array) {
  if (array.is_leaf() || d == 0) return array.is_leaf() && d == 0;
  return Balanced(d - 1, array.low()) && Balanced(d - 1, array.high());
}

/// Model.observe: the word at the end of `path`, or nothing if no leaf is exactly there.
template <class T>
std::optional<T> observe(Nat d, const Array<T>& array, Path path) {
  if (array.is_leaf() != (d == 0)) return std::nullopt;
  if (d == 0) return array.value();
  return observe(d - 1, path.bit() ? array.high() : array.low(), path.tail());
}

/// Model.select
template <class T>
std::optional<T> select(bool b, T value, std::optional<T> old) {
  return b ? std::optional<T>(value) : old;
}

/// A law's "for every path of depth d".
template <class Claim>
bool every_path(Nat d, const Claim& claim, Path tail = {}) {
  if (d == 0) return claim(tail);
  return every_path(d - 1, claim, Path::step(false, tail)) &&
         every_path(d - 1, claim, Path::step(true, tail));
}

}  // namespace tensorlaws::oracle::model
