// A request between its C++ form and its Python one: an op's name, its tensors, and a dict of its
// other arguments.
#pragma once

#include <nanobind/nanobind.h>

#include <span>
#include <string>

#include "case/case.h"
#include "case/view.h"

namespace tensorlaws::python {

namespace nb = nanobind;

/// Copies the tensors. Raises TypeError for a wrong dtype.
Case request_of(const std::string& op, const nb::sequence& tensors, const nb::dict& arguments);

nb::dict arguments_of(const Case& request);
nb::tuple tuple_of(const Dims& shape);

/// A writable NumPy array on `data`, which `owner` keeps alive. It has int64 or float32.
nb::object array_on(const void* data, bool is_index, const Dims& shape, const Strides& strides,
                    nb::handle owner);

/// With its own copy of the data.
nb::object array_of(const Input& input);

}  // namespace tensorlaws::python
