// tensor/signed_LAWS.bend: what the inference of a size is measured against.
#pragma once

#include "tensor/signed.h"

namespace tensorlaws::oracle::signed_laws {

/// SignedLaws.exacts
inline List<signed_::Extent> exacts(ListView<U32> dimensions) {
  return {dimensions.begin(), dimensions.end()};
}

/// SignedLaws.classify
constexpr signed_::Product classify(Nat bound, Nat product) {
  using enum signed_::Product::Is;
  if (product == 0) return {ZeroProduct};
  if (product > bound) return {Beyond};
  return {Within, product};
}

}  // namespace tensorlaws::oracle::signed_laws
