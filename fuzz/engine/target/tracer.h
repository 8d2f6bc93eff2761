// A reference that is Python code. The other side is tensorlaws/_reference/serving.py.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/spec/program/reference.h"

namespace tensorlaws {

/// Sends a question, which is a line of JSON and then any bytes, and gives the JSON that answers
/// it.
using AskTracer = std::function<std::string(const std::string&)>;

/// Throws a UserError if the reference cannot be traced.
std::shared_ptr<const Reference> traced_reference(AskTracer ask);

/// Starts a Python that loads the reference which these arguments describe.
AskTracer start_tracer(const std::vector<std::string>& arguments);

}  // namespace tensorlaws
