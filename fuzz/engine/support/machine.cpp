#include "engine/support/machine.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "engine/support/files.h"

namespace tensorlaws {
namespace {

/// The number after the first word in the file that equals `label`, or 0.
std::uint64_t number_after(const Path& file, std::string_view label) {
  std::ifstream stream(file);
  for (std::string token; stream >> token && token != label;) {
  }
  std::uint64_t number = 0;
  stream >> number;
  return number;
}

}  // namespace

int usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::uint64_t available_memory() {
  std::uint64_t bytes = number_after("/proc/meminfo", "MemAvailable:") << 10U;
  // Each control group above this process may have a limit. The line is "0::/its/path".
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (Path group = line.substr(4);; group = group.parent_path()) {
      const Path folder = "/sys/fs/cgroup" / group;
      if (std::uint64_t limit = 0; std::ifstream(folder / "memory.max") >> limit) {
        const std::uint64_t used = number_after(folder / "memory.stat", "anon") +
                                   number_after(folder / "memory.stat", "shmem");
        bytes = std::min(bytes, limit - std::min(limit, used));
      }
      if (group.empty()) break;
    }
  }
  return bytes;
}

}  // namespace tensorlaws
