#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ops/op.h"
#include "report/report.h"

namespace tensorlaws {

std::string format_json(const Summary& summary) {
  using Json = nlohmann::ordered_json;
  Json findings = Json::array();
  for (const Reported& reported : summary.findings) {
    findings.push_back({{"op", reported.failing.op->name()},
                        {"kind", name(reported.finding.kind)},
                        {"file", reported.file.string()},
                        {"case", reported.position.value_or(0)},
                        {"message", fmt::to_string(fmt::join(reported.finding.lines, "; "))},
                        {"count", reported.count},
                        {"reproduced", reported.reproduced},
                        {"replay", replay_command(reported)}});
  }
  for (const Path& file : summary.reader_findings) {
    findings.push_back({{"op", ""}, {"kind", "reader"}, {"file", file.string()}});
  }
  Json report{{"target", summary.target},         {"cases", summary.tally.cases},
              {"skipped", summary.tally.skipped}, {"refused", summary.tally.refused},
              {"sampled", summary.tally.sampled}, {"cells", summary.tally.cells},
              {"seconds", summary.time.count()},  {"interrupted", summary.interrupted},
              {"errors", summary.errors},         {"findings", findings}};
  if (summary.seed) report["seed"] = *summary.seed;
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tensorlaws
