#include <fmt/format.h>

#include <algorithm>

#include "engine/run/report/report.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

std::string outcome_of(const TestResult& test, const Summary& summary) {
  if (!test.error.empty())
    return fmt::format(R"(<error message="{}"/>)", escape_markup(test.error));
  if (test.findings.empty()) return test.skipped ? "<skipped/>" : "";
  std::string details;
  for (const std::size_t at : test.findings) {
    details += format_finding(summary.findings[at]) + summary.findings[at].finding.log;
  }
  const Finding& first = summary.findings[test.findings.front()].finding;
  return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", name(first.kind),
                     escape_markup(first.lines.front()), escape_markup(details));
}

}  // namespace

std::string format_junit(const Summary& summary) {
  const auto count = [&](auto is_counted) {
    return std::ranges::count_if(summary.tests, is_counted);
  };
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"tensorlaws {} {}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
      "skipped=\"{}\" time=\"{:.3f}\">\n",
      summary.command, escape_markup(summary.subject.target.text()), summary.tests.size(),
      count([](const TestResult& test) { return !test.findings.empty(); }),
      count([](const TestResult& test) { return !test.error.empty(); }),
      count([](const TestResult& test) { return test.skipped; }), summary.time.count());
  for (const TestResult& test : summary.tests) {
    xml +=
        fmt::format("<testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                    escape_markup(test.group), escape_markup(test.name), outcome_of(test, summary));
  }
  return fmt::format("{}<system-out>{}</system-out>\n</testsuite>\n</testsuites>\n", xml,
                     escape_markup(format_totals(summary)));
}

}  // namespace tensorlaws
