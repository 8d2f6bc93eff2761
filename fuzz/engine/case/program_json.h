// Programs in JSON, as case files and the tracer have them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/spec/program/reference.h"
#include "engine/support/json_field.h"

namespace tensorlaws {

/// The program is well formed, but may be too large to run.
Program read_program(const Field& field);

nlohmann::ordered_json program_to_json(const Program& program);

Reference::Description read_reference_description(const Field& field);

}  // namespace tensorlaws
