// Follows docs/how-to/test-a-c-kernel.md in an empty folder.
#include <fmt/format.h>

#include "engine/case/file.h"
#include "engine/support/text.h"
#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

/// Without the lines of their fences.
std::vector<std::string> blocks_of(std::string_view page) {
  std::vector<std::string> blocks;
  for (std::size_t at = page.find("```"); at != std::string_view::npos;
       at = page.find("```", at + 3)) {
    const std::size_t start = page.find('\n', at) + 1;
    at = page.find("```", start);
    blocks.emplace_back(page.substr(start, at - start));
  }
  return blocks;
}

TEST_CASE("the guide leads to the finding that it shows and then to a pass") {
  const std::vector<std::string> blocks = blocks_of(
      read_file(Path(TENSORLAWS_SOURCE) / "docs/how-to/test-a-c-kernel.md", kMaxFileBytes));
  REQUIRE(blocks.size() == 5);
  const std::string start =
      fmt::format("set -e; TENSORLAWS={}\n", quote_for_shell(TENSORLAWS_SOURCE));
  const Shell shell;
  shell.write("mine.c", blocks[1]);
  const std::string said = shell.expect(1, start + blocks[2]).out;
  const std::string& shown = blocks[3];
  CAPTURE(said);
  CHECK(said.starts_with(shown.substr(0, shown.find("  seen"))));
  shell.expect(0, start + "sed -i 's/terms = .*;/terms = k;/' mine.c\n" + blocks[4]);
}

}  // namespace
}  // namespace tensorlaws::testing
