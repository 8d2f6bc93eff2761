#include "engine/support/builds.h"

#include <cstdlib>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

Path own_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace

bool is_in_build_tree() { return std::filesystem::exists(own_folder() / "../CMakeCache.txt"); }

std::optional<std::string> own_python() {
  const char* python = std::getenv("TENSORLAWS_OWN_PYTHON");
  const bool in_package = own_folder().filename() == "_native";
  return python != nullptr && in_package ? std::optional(python) : std::nullopt;
}

Path sanitized_program(std::string_view name) {
  if (own_python()) {
    throw UserError(
        "the Python package has no sanitized build; in a checkout, scripts/run makes one");
  }
  Path program = (own_folder() / "../../asan/bin" / name).lexically_normal();
  if (!std::filesystem::exists(program)) {
    throw UserError("{} is missing; scripts/run builds it", program.string());
  }
  return program;
}

bool sanitized_build_is_stale() {
  return std::filesystem::last_write_time(sanitized_program("tensorlaws")) <
         std::filesystem::last_write_time("/proc/self/exe");
}

}  // namespace tensorlaws
