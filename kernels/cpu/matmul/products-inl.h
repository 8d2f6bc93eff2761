// The loops of the product that other kernels call, on their own instruction set.
#if defined(TENSORLAWS_MATMUL_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_MATMUL_PRODUCTS_INL_H
#undef TENSORLAWS_MATMUL_PRODUCTS_INL_H
#else
#define TENSORLAWS_MATMUL_PRODUCTS_INL_H
#endif

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// Computes a rectangle of a product.
void multiply(const TypedLines& left, const TypedLines& right, int64_t terms,
              const Rectangle& sums);

/// The same with both operands in place, for blocks that are in the cache. The sums start from what
/// they hold if it `resumes`. The right operand has a line stride of 1, and at least a vector of
/// lines.
void accumulate_in_place(const Lines& left, const Lines& right, int64_t terms, bool resumes,
                         const Rectangle& sums);

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
