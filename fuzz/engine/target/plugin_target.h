#pragma once

#include <tensorlaws/plugin.h>

#include <functional>
#include <memory>

#include "engine/support/files.h"
#include "engine/target/target.h"

namespace tensorlaws {

/// Runs the library's code in this process, and never unloads it. Throws a UserError that says what
/// to fix.
std::unique_ptr<Target> load_plugin(const Path& path, const Catalogue& ops);

/// Whether an error of `load_plugin` says that the library needs a sanitizer's runtime.
bool asks_for_sanitizers(std::string_view error);

using PluginFunction = std::function<int(const tensorlaws_call&)>;

/// The two parts of a plug-in, in this process. Throws a UserError for a bad description.
std::unique_ptr<Target> make_function_target(std::string description, const Catalogue& ops,
                                             PluginFunction function);

}  // namespace tensorlaws
