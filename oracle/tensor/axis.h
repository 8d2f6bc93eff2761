// tensor/axis_spec.bend: lists put into the order of some axes, and back.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/nat.h"

namespace tensorlaws::oracle::axis {

/// Axis.lookup
template <class A>
std::optional<A> lookup(const List<A>& values, Nat index) {
  return index < values.size() ? std::optional(values[index]) : std::nullopt;
}

/// Axis.gather: item k is `values[axes[k]]`.
template <class A>
std::optional<List<A>> gather(const List<A>& values, ListView<Nat> axes) {
  List<A> items;
  items.reserve(axes.size());
  for (const Nat axis : axes) {
    const std::optional<A> item = lookup(values, axis);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return items;
}

/// Axis.position: where `axis` first stands.
inline std::optional<Nat> position(ListView<Nat> axes, Nat axis) {
  const auto found = std::ranges::find(axes, axis);
  return found == axes.end() ? std::nullopt : std::optional<Nat>(found - axes.begin());
}

/// Axis.select
template <class A>
std::optional<A> select(const List<A>& values, std::optional<Nat> index) {
  return index ? lookup(values, *index) : std::nullopt;
}

/// Axis.scatter: undoes `gather`, for the `rank` axes from `cursor` on.
template <class A>
std::optional<List<A>> scatter(Nat rank, ListView<Nat> axes, const List<A>& coordinates,
                               Nat cursor) {
  List<A> items;
  items.reserve(rank);
  for (; rank != 0; --rank, ++cursor) {
    const std::optional<A> item = select(coordinates, position(axes, cursor));
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return items;
}

/// Axis.indices
inline List<Nat> indices(Nat rank, Nat cursor) {
  List<Nat> numbers(rank);
  std::iota(numbers.begin(), numbers.end(), cursor);
  return numbers;
}

/// Axis.order: empty if an axis is missing.
template <class A>
List<A> order(const List<A>& items, ListView<Nat> axes) {
  return gather(items, axes).value_or(List<A>{});
}

/// Axis.inverse
inline std::optional<List<Nat>> inverse(Nat rank, ListView<Nat> axes) {
  return scatter(rank, axes, indices(rank, 0), 0);
}

/// Axis.inverse_axes: empty if an axis is missing.
inline List<Nat> inverse_axes(Nat rank, ListView<Nat> axes) {
  return inverse(rank, axes).value_or(List<Nat>{});
}

/// Axis.valid, with its `bounded` and `unique`.
inline bool valid(Nat rank, ListView<Nat> axes) {
  return axes.size() == rank && std::ranges::all_of(axes, [&](Nat axis) {
           return axis < rank && std::ranges::count(axes, axis) == 1;
         });
}

}  // namespace tensorlaws::oracle::axis
