// tensorlaws::check_kernel, from a Catch2 test.
#include <sys/wait.h>
#include <tensorlaws/check.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>

#include <csignal>
#include "campaign/folder.h"
#include "engine/run/saved.h"
#include "testing/catch.h"
#include "testing/shell.h"

namespace tensorlaws::testing {
namespace {

/// `go_wrong` gets the number of cells, once they are copied.
CheckResult check_copy(const Shell& shell,
                       const std::function<void(std::int64_t, float*)>& go_wrong) {
  const auto copy = [&](const tensorlaws_call& call) -> int {
    const std::int64_t cells = tensorlaws_elements(call.output);
    if (cells != tensorlaws_elements(call.inputs)) return TENSORLAWS_UNSUPPORTED;
    std::memcpy(call.output->data, call.inputs->data, cells * sizeof(float));
    go_wrong(cells, static_cast<float*>(call.output->data));
    return 0;
  };
  return check_kernel(R"({"ops": ["keep_left"]})", copy, {.cases = 300, .out = shell.path("out")});
}

TEST_CASE("a lambda's finding is shrunk and saved and runs first the next time") {
  const Shell shell;
  int calls = 0;
  const auto corrupt = [&](std::int64_t cells, float* out) {
    ++calls;
    if (cells > 6) out[6] = 5;
  };
  const CheckResult first = check_copy(shell, corrupt);
  CAPTURE(first);
  CHECK(first.status == 1);
  CHECK(first.report.contains("is 5 (0x40a00000)"));
  calls = 0;
  CHECK(check_copy(shell, corrupt).status == 1);
  CHECK(calls == 1);
  CHECK(check_copy(shell, [](std::int64_t, float*) {}));
}

TEST_CASE("a lambda's exception is a finding and a bad description is an error") {
  const CheckResult thrown = check_copy(Shell(), [](std::int64_t cells, float*) {
    if (cells > 6) throw std::runtime_error("too many");
  });
  CHECK(thrown.status == 1);
  CHECK(thrown.report.contains("too many"));
  const CheckResult bad = check_kernel(R"({"ops": ["conv"]})", [](const auto&) { return 0; });
  CHECK(bad.status == 2);
  CHECK(bad.report.contains("unknown op"));
}

TEST_CASE("a lambda's access to a fence is a shrunk finding and its process goes on") {
  const CheckResult result = check_copy(Shell(), [](std::int64_t cells, float* out) {
    const bool ends_at_page = reinterpret_cast<std::uintptr_t>(out + cells) % 4096 == 0;
    if (cells > 6 && ends_at_page) {
      [[maybe_unused]] const volatile float read = out[cells + 9];
    }
  });
  CAPTURE(result);
  CHECK(result.status == 1);
  CHECK(result.report.contains("of the output was read, 10 elements past the end of its"));
  CHECK(result.report.contains("shrunk  from"));
}

TEST_CASE("a lambda's verdict needs no exit status") {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  const CheckResult result = check_copy(Shell(), [](std::int64_t cells, float* out) {
    if (cells > 6) out[6] = 5;
  });
  std::signal(SIGCHLD, before);
  CHECK(result.status == 1);
}

TEST_CASE("a lambda that ends its process leaves the case on disk") {
  const Shell shell;
  const pid_t child = fork();
  if (child == 0) {
    check_copy(shell, [](std::int64_t cells, float*) {
      if (cells > 6) _exit(7);
    });
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == 7);
  shell.expect(0, "await compgen -G 'out/*.json'");
  CHECK(load_finding(files_in(shell.path("out"), ".json").at(0), built_in_ops()).finding.kind ==
        Kind::Crash);
}

}  // namespace
}  // namespace tensorlaws::testing
