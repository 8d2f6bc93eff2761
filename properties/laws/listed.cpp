// The table in docs/contributing/oracle.md and the properties name the same laws.
#include <algorithm>
#include <regex>
#include <sstream>

#include "engine/spec/spec.h"
#include "engine/support/files.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

/// Every name in backquotes in the last column of a table whose last heading is "Laws".
std::set<std::string> laws_on_the_page() {
  std::istringstream page(read_file(TENSORLAWS_SOURCE "/docs/contributing/oracle.md", 1 << 20));
  const std::regex name("`([^`]+)`");
  std::set<std::string> laws;
  bool in_table = false;
  for (std::string line; std::getline(page, line);) {
    in_table = line.ends_with("| Laws |") || (in_table && line.starts_with('|'));
    if (!in_table) continue;
    const std::string cell = line.substr(line.rfind('|', line.size() - 2));
    for (std::sregex_iterator at(cell.begin(), cell.end(), name), end; at != end; ++at) {
      laws.insert((*at)[1]);
    }
  }
  return laws;
}

std::vector<std::string> only_in(const std::set<std::string>& one,
                                 const std::set<std::string>& other) {
  std::vector<std::string> names;
  std::ranges::set_difference(one, other, std::back_inserter(names));
  return names;
}

TEST_CASE("every law on the docs page has a property and the other way round") {
  CHECK(only_in(laws_on_the_page(), law_names()) == std::vector<std::string>{});
  CHECK(only_in(law_names(), laws_on_the_page()) == std::vector<std::string>{});
}

TEST_CASE("every law that a finding can name has a property") {
  for (const Op& op : built_in_ops().all()) {
    // Upstream proves no law of a loss's value.
    const bool has_none = op->name() == "mse_loss" || op->name() == "cross_entropy";
    CHECK(law_names().contains(std::string(op->signature().law)) != has_none);
    for (const Refusal refusal : op->signature().refusals) {
      const std::string law(op->law_of(refusal));
      CHECK((law.empty() || law_names().contains(law)));
    }
  }
}

}  // namespace
}  // namespace tensorlaws::testing
