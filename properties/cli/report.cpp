// The page of a campaign.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/support/text.h"
#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

void copy_stored_campaign(const Shell& shell, const Path& name) {
  std::filesystem::copy(Path(TENSORLAWS_SOURCE) / "corpus/campaigns/format-1", shell.path(name),
                        std::filesystem::copy_options::recursive);
}

TEST_CASE("a campaign folder of format 1 opens whole") {
  const Shell shell;
  copy_stored_campaign(shell, "night");
  shell.expect(0, "tensorlaws report night");
  const std::string page = shell.read("night/report.html");
  for (const char* part : {"<b>4,477</b>cases", "<b>408,046</b>cells", "matmul: value, 10 cases",
                           "[17] @ [17]", "shrunk  from [3,17] @ [17,64]", "<figcaption>As found",
                           "<summary>Log", "<title>windows: 881"}) {
    CAPTURE(part);
    CHECK(page.contains(part));
  }
  CHECK(!page.contains("src="));
  CHECK(!page.contains("href="));
  shell.expect(1, "tensorlaws replay night --target fault:matmul-tail");
}

TEST_CASE("the page shows what was never exercised as a hole") {
  const Shell shell;
  copy_stored_campaign(shell, "night");
  const Path file = *std::filesystem::directory_iterator(shell.path("night/runs"));
  json run = shell.read_json(file);
  const auto holes_with = [&](const json& counts) {
    run["activity"]["exercised"] = {{"add", counts}};
    shell.write(file, run.dump());
    return std::stoi(
        shell
            .expect(
                0,
                R"(tensorlaws report night >&2; grep -o 'class="hole"' night/report.html | wc -l)")
            .out);
  };
  const int holes = holes_with({{"accepted", 1}});
  CHECK(holes_with({{"accepted", 1}, {"splits 3", 1}, {"IncompatibleBroadcast", 1}}) == holes - 2);
}

TEST_CASE("names and logs on the page stay text") {
  const Shell shell;
  const std::string markup = "<img onerror=x>&";
  const Path folder = markup;
  copy_stored_campaign(shell, folder);
  json file = shell.read_json(folder / "findings/matmul-value.json");
  json& failing = file["cases"][0];
  failing["name"] = markup;
  for (const char* key : {"target", "message", "shrunk_from"}) failing["finding"][key] = markup;
  const std::string stem = folder / "findings" / markup;
  shell.write(stem + ".json", file.dump());
  shell.write(stem + ".log", "</pre>" + markup + "\xff");
  shell.write(stem + ".cells", markup + "\n.X\n");
  shell.write(stem + ".input", markup);
  shell.write(stem + "-broken.json", markup);
  shell.write(folder / "campaign.json", json{{"format", 1}, {"target", markup}}.dump());

  shell.expect(2, fmt::format("tensorlaws report {}", quote_for_shell(markup)));
  const std::string page = shell.read(folder / "report.html");
  CHECK(page.contains("&lt;/pre&gt;&lt;img onerror=x&gt;&amp;"));
  CHECK(page.contains("An unreadable file"));
  CHECK(!page.contains("<img"));
  CHECK(!page.contains('\xff'));
}

TEST_CASE("report refuses a folder that is no campaign or is from a later release") {
  const Shell shell;
  CHECK(shell.expect(2, "tensorlaws report .").err.contains("no campaign.json"));
  shell.write("campaign.json", R"({"format": 3})");
  CHECK(shell.expect(2, "tensorlaws report .").err.contains("later release"));
}

}  // namespace
}  // namespace tensorlaws::testing
