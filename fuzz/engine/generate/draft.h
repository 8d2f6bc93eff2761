// Drafts of a built-in op that are within all that the target declares.
#pragma once

#include <optional>

#include "engine/generate/generate.h"

namespace tensorlaws {

/// Whether it has limits, or inputs, sizes or arguments.
bool is_restricted(const Declaration& target);

/// The multiplications of a product, or 0.
double products_of(const Spec& op, const Draft& draft);

/// Of the inputs and the output.
std::uint64_t largest_tensor(const Draft& draft);

/// The draft's request without its elements, which can be measured but not specified.
Request hollow_request(const Op& op, const Draft& draft, const Declaration& target);

/// One draft from `sizes`. Nothing if the target would not take it for another reason than its
/// number of elements.
std::optional<Draft> try_draft(const Op& op, Sizes& sizes, const ShapeGenerators& shapes,
                               const Declaration& target);

/// One whose dimensions have these sizes, or the nearest that the target's limits allow.
std::optional<Draft> draft_of_sizes(Choices& choices, const Op& op, const Dims& sizes,
                                    const Focus& focus);

Draft draw_draft(Choices& choices, const Op& op, Scale scale, const Focus& focus);

/// Throws a UserError if the target's `inputs`, `sizes` and `arguments` leave no case of an op.
void require_drafts(const Focus& focus);

}  // namespace tensorlaws
