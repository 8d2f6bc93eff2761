// The families of built-in ops. A new one adds a line here, and one to `built_in_ops`.
#pragma once

#include "engine/spec/catalogue.h"

namespace tensorlaws {

void add_elementwise_ops(Catalogue& ops);
void add_matmul_ops(Catalogue& ops);
void add_lookup_ops(Catalogue& ops);
void add_reduction_ops(Catalogue& ops);
void add_layout_ops(Catalogue& ops);
void add_slice_ops(Catalogue& ops);
void add_linear_ops(Catalogue& ops);
void add_loss_ops(Catalogue& ops);

}  // namespace tensorlaws
