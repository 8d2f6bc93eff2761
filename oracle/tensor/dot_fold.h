// tensor/dot_fold.bend: what it means to sum products in order.
#pragma once

#include "base/f32_type.h"

namespace tensorlaws::oracle::dot_fold {

/// DotFold.Factors
struct Factors {
  F32 left;
  F32 right;
};

/// DotFold.dot_fold: each product is rounded, then added.
F32 dot_fold(ListView<Factors> values, F32 accumulator);

}  // namespace tensorlaws::oracle::dot_fold
