// The op families. A new one adds a line here, and one to `all_ops`.
#pragma once

#include <memory>
#include <vector>

#include "ops/op.h"

namespace tensorlaws {

using Family = std::vector<std::unique_ptr<Op>>;

Family elementwise_ops();
Family matmul_ops();
Family lookup_ops();
Family reduction_ops();
Family layout_ops();
Family slice_ops();

}  // namespace tensorlaws
