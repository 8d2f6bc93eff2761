#pragma once

#include <string>

namespace tensorlaws::testing {

/// Makes this program the worker process of a `make_own_target`. Gives its exit status.
int serve_own_target(const std::string& mistake);

}  // namespace tensorlaws::testing
