#include "engine/generate/shapes.h"

#include "engine/generate/ops/families.h"
#include "engine/support/error.h"

namespace tensorlaws {

void ShapeGenerators::add(const std::string& op, ShapeGenerator generator) {
  generators_.insert_or_assign(op, std::move(generator));
}

Draft ShapeGenerators::draft(const Spec& op, Sizes& sizes) const {
  if (!generators_.contains(op.name()))
    throw UserError("cases of {} cannot be generated, only replayed", op.name());
  return generators_.at(op.name()).draft(sizes);
}

std::optional<Case> ShapeGenerators::simpler_op(const Case& test) const {
  const auto found = generators_.find(test.request.op->name());
  if (found == generators_.end() || !found->second.simpler_op) return std::nullopt;
  return found->second.simpler_op(test);
}

void ShapeGenerators::refit(Request& request) const {
  const auto found = generators_.find(request.op->name());
  if (found != generators_.end() && found->second.refit) found->second.refit(request);
}

const ShapeGenerators& built_in_shapes() {
  static const ShapeGenerators kGenerators = [] {
    ShapeGenerators all;
    add_elementwise_shapes(all);
    add_matmul_shapes(all);
    add_lookup_shapes(all);
    add_reduction_shapes(all);
    add_layout_shapes(all);
    add_slice_shapes(all);
    add_loss_shapes(all);
    return all;
  }();
  return kGenerators;
}

}  // namespace tensorlaws
