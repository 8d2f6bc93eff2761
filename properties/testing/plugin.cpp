#include "testing/plugin.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/support/text.h"

namespace tensorlaws::testing {

PluginShell::PluginShell(std::string_view source, std::string_view compiler,
                         std::string_view libraries) {
  expect(0,
         fmt::format(
             "{1} -O2 -Wall -Wextra -Werror -shared -fPIC -fvisibility=hidden -I {0}/fuzz/include "
             "{0}/properties/plugins/libraries/{2} -o mine.so {3}",
             quote_for_shell(TENSORLAWS_SOURCE), compiler, source, libraries));
}

std::string PluginShell::check(int status, std::string_view variables,
                               std::string_view options) const {
  const Outcome outcome = expect(
      status, fmt::format("rm -rf findings; {} tensorlaws check --target mine.so --json r.json {}",
                          variables, options));
  return outcome.out + outcome.err;
}

nlohmann::json PluginShell::report() const { return read_json("r.json"); }

}  // namespace tensorlaws::testing
