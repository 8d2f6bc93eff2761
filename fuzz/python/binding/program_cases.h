// What the engine does for one random program: it draws, judges, shrinks and saves its cases.
#pragma once

#include <nanobind/nanobind.h>

namespace tensorlaws::python {

void define_program_cases(nanobind::module_& module);

}  // namespace tensorlaws::python
