// Our extension: one way for the laws to read an input, whether it is a tree or flat.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "base/array.h"
#include "storage/model.h"
#include "storage/refinement.h"

namespace tensorlaws::oracle {

/// Stands for a law's pair of arguments `(depth, array)`. It does not own what it reads.
template <class T>
class Reader {
 public:
  /// Reads as the laws are written: `observe(depth, array, route(depth, U32.from_nat(position)))`.
  Reader(Nat depth, const Array<T>& array) : depth_(depth), tree_(&array) {}

  /// Reads by 64-bit position, so the laws reach past the proved capacity. Nothing wraps.
  explicit Reader(ListView<T> words) : words_(words) {}

  /// The same, for `count` words that are too many to keep.
  Reader(Nat count, std::function<T(Nat)> word_at) : count_(count), word_at_(std::move(word_at)) {}

  std::optional<T> at(Nat position) const {
    if (tree_ != nullptr) {
      return model::observe(depth_, *tree_, refinement::route(depth_, u32::from_nat(position)));
    }
    if (position < words_.size()) return words_[position];
    if (position < count_) return word_at_(position);
    return std::nullopt;
  }

 private:
  Nat depth_ = 0;
  const Array<T>* tree_ = nullptr;
  ListView<T> words_;
  Nat count_ = 0;
  std::function<T(Nat)> word_at_;
};

}  // namespace tensorlaws::oracle
