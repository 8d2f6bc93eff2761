#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/spec/spec.h"

namespace tensorlaws {

/// The ops that a file, a declaration or a command line can name.
class Catalogue {
 public:
  /// Throws a std::logic_error if the name is taken.
  void add(Op op);

  /// In the order in which they were added.
  std::span<const Op> all() const { return ops_; }

  std::vector<Op> family(std::string_view name) const;

  /// Throws a UserError that lists the names.
  const Op& named(std::string_view name) const;

 private:
  std::vector<Op> ops_;
};

/// The ops whose laws are proved, in the order of docs/reference/operations.md.
const Catalogue& built_in_ops();

/// Those, the named programs in float32, and a stand-in for the op of any reference, which has a
/// name and nothing else.
const Catalogue& nameable_ops();

}  // namespace tensorlaws
