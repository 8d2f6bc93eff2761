#pragma once

#include <tensorlaws/plugin.h>

#include <functional>
#include <memory>

#include "support/files.h"
#include "targets/target.h"

namespace tensorlaws {

/// Runs the library's code in this process, and never unloads it. Throws a UserError that says what
/// to mend.
std::unique_ptr<Target> load_plugin(const Path& path);

/// Whether an error of `load_plugin` says that the library needs a sanitizer's runtime.
bool asks_for_sanitizers(std::string_view error);

using PluginFunction = std::function<int(const tensorlaws_call&)>;

/// The two parts of a plug-in, in this process. Throws a UserError for a bad description.
std::unique_ptr<Target> make_function_target(std::string description, PluginFunction function);

}  // namespace tensorlaws
