#include "support/builds.h"

#include "support/error.h"

namespace tensorlaws {

Path sanitized_program(std::string_view name) {
  const Path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  Path program = (folder / "../../asan/bin" / name).lexically_normal();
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
