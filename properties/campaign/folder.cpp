// A campaign's folder, through resumes, kills, full disks and concurrent campaigns.
#include "campaign/folder.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

using nlohmann::json;

void require_whole_json(const Shell& shell, const Path& folder) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(shell.path(folder))) {
    const Path& file = entry.path();
    if (file.extension() != ".json") continue;
    CAPTURE(file);
    REQUIRE(json::accept(shell.read(file)));
    ++files;
  }
  REQUIRE(files >= 2);
}

TEST_CASE("a campaign on the kernels passes and the same command resumes it") {
  const Shell shell;
  std::uint64_t cases = 0;
  for (int start = 0; start < 2; ++start) {
    const Outcome outcome =
        shell.expect(0, "tensorlaws fuzz --dir night --cases 1500 --seed 1 --jobs 2 --json r.json");
    CHECK(outcome.out.starts_with("PASS"));
    cases += shell.read_json("r.json")["cases"].get<std::uint64_t>();
  }
  CHECK(shell.expect(0, "ls").out == "night\nr.json\n");
  CHECK(shell.expect(0, "tensorlaws report night").out == "night/report.html\n");
  CHECK(shell.read("night/report.html")
            .contains(fmt::format("<b>{}</b>cases", fmt::group_digits(cases))));
  CHECK(shell.expect(2, "tensorlaws fuzz --dir night --target fault:abort")
            .err.contains("on the target kernels"));
}

TEST_CASE("merging drops the inputs that add no coverage whatever the folder is called") {
  const Shell shell;
  shell.expect(0, R"(set -e
      tensorlaws fuzz --dir night --cases 100 --seed 1 --jobs 1
      rm -r night/corpus; mkdir -p night/corpus/plans
      tensorlaws-fuzz-plans -runs=30 -seed=1 night/corpus/plans
      for file in night/corpus/plans/*; do (cat "$file"; echo unread) > "$file-again"; done)");
  const std::size_t before = files_in(shell.path("night/corpus/plans"), "").size();
  const std::string name = "a night; touch planted; $x";
  std::filesystem::rename(shell.path("night"), shell.path(name));
  CHECK(shell.expect(0, fmt::format("tensorlaws merge './{}/' >&2; ls", name)).out == name + "\n");
  const std::size_t after = files_in(shell.path(name) / "corpus/plans", "").size();
  CHECK(after > 1);
  CHECK(after < before * 3 / 4);
}

TEST_CASE("a campaign shows a live line and Ctrl-C ends it cleanly") {
  const Shell shell;
  const Outcome outcome = shell.expect(0, R"(
      { await grep -qE 'a second, coverage [1-9][0-9,]*, 0 findings' screen
        await grep -rqE '"decided":\{"' night/runs; printf '\003'; } |
        script -qfec 'exec tensorlaws fuzz --dir night --seed 1 --jobs 1' screen)");
  CHECK(outcome.out.contains("PASS  "));
  CHECK(shell.read("night/report.html").contains("No findings"));
  CHECK(std::filesystem::is_empty(shell.path("night/scratch")));
}

TEST_CASE("a killed campaign loses no finding and does not block the next") {
  const Shell shell;
  // Kill it before a finding is shrunk, after that, and at arbitrary moments.
  for (const std::string_view moment :
       {"await compgen -G 'night/*ing*/*.json'", "await compgen -G 'night/findings/*.json'",
        "sleep 0.05", "sleep 0.7", "sleep 2.1"}) {
    CAPTURE(moment);
    shell.expect(137, fmt::format(R"(
        set -m
        tensorlaws fuzz --dir night --jobs 2 --seed 1 --time 1h --target fault:scatter-overwrites &
        {}
        kill -9 -- -$!; wait $!)",
                                  moment));
    require_whole_json(shell, "night");
    shell.expect(1, "tensorlaws replay night --target fault:scatter-overwrites");
  }
  const std::string saved = shell.expect(0, "sha1sum night/findings/*.json").out;
  shell.expect(1, "tensorlaws fuzz --dir night --cases 200 --seed 1 --json r.json");
  CHECK(shell.read_json("r.json")["cases"] > 0);
  CHECK(shell.read_json("r.json")["findings"].size() == 1);
  CHECK(shell.expect(0, "sha1sum night/findings/*.json").out == saved);
}

TEST_CASE("a full disk stops a campaign with every file whole") {
  const Shell shell;
  if (shell.run("mkdir disk && unshare -rm mount -t tmpfs small disk").status != 0) {
    WARN("SKIPPED: this user may not mount a small disk");
    return;
  }
  shell.write("fill", R"(
      mount -t tmpfs -o size=32m small disk
      tensorlaws fuzz --dir disk/night --seed 1 --jobs 2 --target fault:scatter-overwrites &
      await compgen -G 'disk/night/findings/*.json'
      while kill -0 $! 2>/dev/null; do cat /dev/zero 2>/dev/null >> disk/filler; sleep 0.01; done
      wait $!; status=$?
      cp -r disk/night night
      exit $status)");
  CHECK(shell.expect(2, "unshare -rm bash fill").err.contains("No space left on device"));
  require_whole_json(shell, "night");
  shell.expect(1, "tensorlaws fuzz --dir night --cases 200 --seed 1 --json r.json");
  CHECK(shell.read_json("r.json")["findings"].size() == 1);
}

TEST_CASE("campaigns on one folder share its findings and add up their counts") {
  const Shell shell;
  shell.expect(1, R"sh(
      for seed in 1 2 3; do
        tensorlaws fuzz --dir night --jobs 1 --seed $seed --target fault:scatter-overwrites --json $seed.json &
      done
      all_have_hits() { [ "$(grep -l '"hits":{"' night/runs/*.json | wc -l)" = 3 ]; }
      await all_have_hits
      kill -INT $(jobs -p); wait
      tensorlaws merge night --json all.json)sh");
  std::uint64_t cases = 0;
  for (const char* report : {"1.json", "2.json", "3.json"}) {
    CHECK(shell.read_json(report)["errors"].empty());
    cases += shell.read_json(report)["cases"].get<std::uint64_t>();
  }
  const json all = shell.read_json("all.json");
  CHECK(all["cases"] == cases);
  REQUIRE(all["findings"].size() == 1);
  CHECK(all["findings"][0]["count"] >= 3);
  require_whole_json(shell, "night");
}

}  // namespace
}  // namespace tensorlaws::testing
