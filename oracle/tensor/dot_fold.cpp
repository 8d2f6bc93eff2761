#include "tensor/dot_fold.h"

#include "base/f32.h"

namespace tensorlaws::oracle::dot_fold {

F32 dot_fold(ListView<Factors> values, F32 accumulator) {
  for (const Factors& factors : values) {
    accumulator = f32::add(accumulator, f32::mul(factors.left, factors.right));
  }
  return accumulator;
}

}  // namespace tensorlaws::oracle::dot_fold
