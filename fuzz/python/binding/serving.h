#pragma once

#include <nanobind/nanobind.h>

namespace tensorlaws::python {

/// `serve`, `host` and `host_isolated`, which make a Python function a target.
void define_serving(nanobind::module_& module);

}  // namespace tensorlaws::python
