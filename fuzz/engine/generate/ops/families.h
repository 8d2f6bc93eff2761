// The shape generators of the built-in ops, a file for each family.
#pragma once

#include <string_view>
#include <utility>

#include "engine/generate/shapes.h"
#include "engine/generate/sizes.h"
#include "engine/spec/catalogue.h"

namespace tensorlaws {

void add_elementwise_shapes(ShapeGenerators& all);
void add_matmul_shapes(ShapeGenerators& all);
void add_lookup_shapes(ShapeGenerators& all);
void add_reduction_shapes(ShapeGenerators& all);
void add_layout_shapes(ShapeGenerators& all);
void add_slice_shapes(ShapeGenerators& all);
void add_loss_shapes(ShapeGenerators& all);

/// The same inputs, called in the same way, for another built-in op.
inline Case as_op(Case test, std::string_view op, Arguments arguments) {
  test.request.op = built_in_ops().named(op);
  test.request.arguments = std::move(arguments);
  return test;
}

}  // namespace tensorlaws
