#pragma once

#include "engine/spec/spec.h"
#include "tensor/batched.h"

namespace tensorlaws {

struct ProductPlan {
  oracle::batched::Layout layout;
  oracle::shape::Shape output;
  /// Which of the case's inputs the layout reads on each side.
  std::size_t left_input;
  std::size_t right_input;
  /// For a request of high rank: where a position of the layout lies in each of the case's inputs.
  std::array<std::function<oracle::Nat(oracle::Nat)>, 2> positions{std::identity(),
                                                                   std::identity()};
};

/// The oracle's plan for a request of this family.
oracle::Result<ProductPlan> product_plan(const Request& request);

/// For a product of two matrices, neither a batch nor a vector.
Signature matrix_product_signature(std::string name, std::string law);

/// Such a product. The orders say whether each matrix has the summed axis last.
Op make_matrix_product(Signature signature, oracle::matrix::Order left,
                       oracle::matrix::Order right);

}  // namespace tensorlaws
