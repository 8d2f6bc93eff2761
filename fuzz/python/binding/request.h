// A request between its C++ form and its Python one: an op's name, its tensors, and a dict of its
// other arguments.
#pragma once

#include <nanobind/nanobind.h>

#include <span>
#include <string>

#include "engine/case/declaration.h"
#include "engine/judge/specified.h"
#include "engine/spec/request.h"
#include "engine/tensor/view.h"

namespace tensorlaws::python {

namespace nb = nanobind;

/// Copies the tensors. Raises TypeError for a wrong dtype.
Request request_of(const std::string& op, const nb::sequence& tensors, const nb::dict& arguments);

nb::dict dict_of(const Arguments& arguments);
nb::tuple tuple_of(const Dims& shape);

/// A writable NumPy array on `data`, which `owner` keeps alive.
nb::object array_on(const void* data, DType type, const Dims& shape, const Strides& strides,
                    nb::handle owner);

/// With its own copy of the data.
nb::object array_of(const Input& input);

/// With the output's type that a target declares, or else the first input's.
Request request_for(const Declaration& target, const nb::sequence& tensors,
                    const nb::dict& arguments);

void raise_if_refused(const Request& request, const Specified& specified);

}  // namespace tensorlaws::python
