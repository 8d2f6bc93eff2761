// Where the programs are that this one starts.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/support/files.h"

namespace tensorlaws {

/// False if this program was installed, and so has no sanitized build beside it.
bool is_in_build_tree();

/// The Python interpreter, if this program is the copy in the Python package.
std::optional<std::string> own_python();

/// A program of the sanitized build, which lies beside this one's: build/asan/bin for
/// build/release/bin. Throws a UserError that says how to build it if it is missing.
Path sanitized_program(std::string_view name);

/// Whether the sanitized build is older than this program, and so may have other kernels.
bool sanitized_build_is_stale();

}  // namespace tensorlaws
