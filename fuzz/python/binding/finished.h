// Judges outputs that the caller computed beforehand.
#pragma once

#include <nanobind/nanobind.h>

namespace tensorlaws::python {

void define_finished(nanobind::module_& module);

}  // namespace tensorlaws::python
