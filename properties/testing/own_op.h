// An op that is none of the built-in ones, and differs from them in every way that the engine must
// allow: it has three inputs of any rank, two outputs of different types, an error bound under
// every rule, and no Bend program or kernel.
//
//   result   = a * b + c, within 4 ulp of the larger term, and undecided where that is not finite
//   position = where the first of the greatest values of each line of c stands
#pragma once

#include <memory>
#include <string>

#include "engine/generate/shapes.h"
#include "engine/spec/catalogue.h"
#include "engine/target/target.h"

namespace tensorlaws::testing {

inline constexpr const char* kOwnOp = "fma_argmax";

/// The built-in ops, and then that one.
const Catalogue& own_ops();
const ShapeGenerators& own_shapes();

/// `mistake` is "none", "fused", "coarse", "last-of-equals", "writes-past", "unwritten" or "flat".
std::unique_ptr<Target> make_own_target(const std::string& mistake);

}  // namespace tensorlaws::testing
