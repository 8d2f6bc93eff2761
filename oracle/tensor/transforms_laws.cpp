#include "tensor/transforms_laws.h"

#include "base/f32.h"
#include "storage/model.h"
#include "tensor/axis.h"
#include "tensor/values.h"

namespace tensorlaws::oracle::transforms_laws {
namespace {

bool same_copy(std::optional<F32> a, std::optional<F32> b) {
  return a && b ? f32::same_copy(*a, *b) : !a && !b;
}

/// `observe` wraps, so this many indices reach every word of the tree, the padding included.
Nat slots(const core::Tensor& tensor) {
  return tensor.storage ? model::capacity(tensor.storage->depth) : 0;
}

}  // namespace

List<U32> inverse_axes(const shape::Shape& input, ListView<U32> axes) {
  return shape::words(axis::inverse_axes(input.dimensions.size(), shape::naturals(axes)));
}

std::optional<F32> expected_output(ListView<U32> axes, const layout::Plan& plan,
                                   const core::Tensor& source, U32 index) {
  const Result<layout::Mapping> mapping = layout::map_index(source.shape, axes, plan, index);
  return mapping ? core::checked_observe(source, mapping->index) : std::nullopt;
}

bool Prefix(ListView<U32> axes, const layout::Plan& plan, const core::Tensor& original,
            const core::Tensor& target, Nat cursor) {
  for (U32 index = 0; index < cursor; ++index) {
    const std::optional<F32> word = core::checked_observe(target, index);
    if (!word || !same_copy(word, expected_output(axes, plan, original, index))) return false;
  }
  return true;
}

bool PublicMeaning(ListView<U32> axes, const core::Tensor& original,
                   const Result<core::Tensor>& result) {
  if (!result) return true;
  const Result<layout::Plan> plan = layout::permutation(original.shape, axes);
  return plan && result->shape.dimensions == plan->output.dimensions &&
         Prefix(axes, *plan, original, *result, plan->output.elements);
}

bool ReshapeMeaning(const core::Tensor& original, const List<U32>& dimensions,
                    const Result<core::Tensor>& result) {
  if (!result) return true;
  if (result->shape.dimensions != dimensions ||
      shape::logical_numel(original.shape.dimensions) != shape::logical_numel(dimensions)) {
    return false;
  }
  for (U32 index = 0; index < slots(original) || index < slots(*result); ++index) {
    if (!same_copy(core::observe(*result, index), core::observe(original, index))) return false;
  }
  return true;
}

bool PermuteContract(const shape::Shape& input, ListView<F32> values, ListView<U32> axes,
                     const Result<core::Tensor>& result) {
  if (!result || result->shape.dimensions != axis::order(input.dimensions, shape::naturals(axes)) ||
      result->shape.elements != input.elements) {
    return false;
  }
  for (U32 index = 0; index < input.elements; ++index) {
    const std::optional<Nat> source = values::permute_source(input, axes)(index);
    const Result<F32> word = core::read_flat(*result, index);
    if (!source || *source >= values.size() || !word || !f32::same_copy(*word, values[*source])) {
      return false;
    }
  }
  return true;
}

}  // namespace tensorlaws::oracle::transforms_laws
