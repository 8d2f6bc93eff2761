// A campaign that a release stored opens whole, and goes on.
#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

TEST_CASE("a released campaign is reported and replayed and resumed and merged") {
  const Shell shell;
  std::filesystem::copy(TENSORLAWS_SOURCE "/properties/released/campaign", shell.path("night"),
                        std::filesystem::copy_options::recursive);
  shell.expect(0, "tensorlaws report night");
  const std::string page = shell.read("night/report.html");
  for (const char* part : {"<b>2,863</b>cases", "shrunk  from [2,3,49] @ [49]", "not yet shrunk",
                           "--allow zero-sign"}) {
    CAPTURE(part);
    CHECK(page.contains(part));
  }
  shell.expect(1, "tensorlaws replay night --target fault:matmul-tail --json r.json");
  CHECK(shell.read_json("r.json")["findings"].size() == 2);
  shell.expect(0, "tensorlaws replay night --target kernels");

  shell.expect(1, "tensorlaws fuzz --dir night --time 1s --jobs 1 --seed 1");
  shell.expect(1, "tensorlaws merge night --json r.json");
  const nlohmann::json merged = shell.read_json("r.json");
  CHECK(merged["errors"].empty());
  CHECK(merged["allowances"] == nlohmann::json{"zero-sign"});
  CHECK(std::filesystem::is_empty(shell.path("night/pending")));
  CHECK(!std::filesystem::is_empty(shell.path("night/corpus/matmul")));
  CHECK(shell.expect(0, "ls night/findings/*.json").out == "night/findings/matmul-value.json\n");
}

}  // namespace
}  // namespace tensorlaws::testing
