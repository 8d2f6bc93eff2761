#include "engine/spec/catalogue.h"

#include <stdexcept>

#include "engine/spec/ops/families.h"
#include "engine/spec/program/named.h"
#include "engine/spec/program/program_op.h"
#include "engine/support/error.h"

namespace tensorlaws {

void Catalogue::add(Op op) {
  if (includes(ops_, *op)) throw std::logic_error("two ops are named " + op->name());
  ops_.push_back(std::move(op));
}

std::vector<Op> Catalogue::family(std::string_view name) const {
  std::vector<Op> members = ops_;
  std::erase_if(members, [&](const Op& op) { return op->signature().family != name; });
  return members;
}

const Op& Catalogue::named(std::string_view name) const {
  for (const Op& op : ops_) {
    if (op->name() == name) return op;
  }
  throw UserError("unknown op \"{:.60}\"; it must be one of: {}", name, list_ops(ops_));
}

const Catalogue& built_in_ops() {
  static const Catalogue kOps = [] {
    Catalogue ops;
    add_elementwise_ops(ops);
    add_matmul_ops(ops);
    add_lookup_ops(ops);
    add_reduction_ops(ops);
    add_layout_ops(ops);
    add_slice_ops(ops);
    add_linear_ops(ops);
    add_loss_ops(ops);
    return ops;
  }();
  return kOps;
}

const Catalogue& nameable_ops() {
  static const Catalogue kOps = [] {
    Catalogue ops = built_in_ops();
    for (const std::string& name : program_names()) ops.add(make_named_program(name));
    ops.add(make_program_op(Program{}, {}));
    return ops;
  }();
  return kOps;
}

}  // namespace tensorlaws
