#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace tensorlaws::python {

/// All that a script needs to show the finding in a file's first case.
nanobind::dict read_finding(const std::string& file);

}  // namespace tensorlaws::python
