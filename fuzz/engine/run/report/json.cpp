#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "engine/run/report/report.h"
#include "engine/spec/spec.h"

namespace tensorlaws {
namespace {

nlohmann::ordered_json reach_to_json(const Reach& reach) {
  using Json = nlohmann::ordered_json;
  Json object{{"sizes", Json::object()}, {"largest", reach.largest}, {"never_sent", Json::array()}};
  for (std::size_t at = 0; at < reach.names.size(); ++at)
    object["sizes"][reach.names[at]] = {reach.least[at], reach.most[at]};
  for (const std::vector<Reach::ClassOf>& classes : reach.never_sent()) {
    Json& named = object["never_sent"].emplace_back();
    for (const auto [dimension, size_class] : classes)
      named[reach.names[dimension]] = kSizeClassNames[std::to_underlying(size_class)];
  }
  return object;
}

}  // namespace

std::string format_json(const Summary& summary) {
  using Json = nlohmann::ordered_json;
  Json findings = Json::array();
  for (const Reported& reported : summary.findings) {
    findings.push_back({{"op", reported.failing.request.op->name()},
                        {"kind", name(reported.finding.kind)},
                        {"file", reported.file.string()},
                        {"case", reported.position.value_or(0)},
                        {"message", fmt::to_string(fmt::join(lines_of(reported.finding), "; "))},
                        {"count", reported.count},
                        {"reproduced", reported.reproduced},
                        {"intermittent", reported.intermittent},
                        {"replay", replay_command(reported)}});
    for (const Input& input : reported.failing.request.inputs) {
      if (is_float(input.type)) findings.back()["dtype"].push_back(name(input.type));
    }
    findings.back()["out_dtype"] = name(reported.failing.request.out_type);
    for (const Reported& other : reported.also) {
      findings.back()["also"].push_back(
          {{"kind", name(other.finding.kind)},
           {"file", other.file.string()},
           {"message", fmt::to_string(fmt::join(lines_of(other.finding), "; "))}});
      if (other.known_entry && !other.known_entry->empty())
        findings.back()["also"].back()["known_entry"] = Json::parse(*other.known_entry);
    }
    if (reported.known_entry && !reported.known_entry->empty())
      findings.back()["known_entry"] = Json::parse(*reported.known_entry);
  }
  for (const Path& file : summary.raw_findings) {
    findings.push_back({{"op", ""}, {"kind", harness_of(file).name}, {"file", file.string()}});
  }
  Json known = Json::array();
  for (const auto& [entry, fits, occurs] : known_results(summary)) {
    known.push_back({{"entry", Json::parse(entry->label)},
                     {"note", entry->note},
                     {"fits", fits},
                     {"occurs", occurs}});
  }
  const Tally& tally = summary.tally;
  Json report{{"target", summary.subject.target.text()},
              {"order", name(summary.subject.rules.order)},
              {"allowances", summary.subject.rules.allowance_names()},
              {"cases", tally.cases},
              {"skipped", tally.skipped},
              {"skips", tally.skips},
              {"unsupported", tally.unsupported},
              {"refused", tally.refused},
              {"sampled", tally.sampled},
              {"reduced", tally.reduced},
              {"unsteady", tally.unsteady},
              {"stalled", tally.stalled},
              {"cells", tally.cells},
              {"undecided", tally.undecided},
              {"untried", summary.untried},
              {"reach", Json::object()},
              {"seconds", summary.time.count()},
              {"interrupted", summary.interrupted},
              {"errors", summary.errors},
              {"known", known},
              {"findings", findings}};
  for (const auto& [allowance, ops] : summary.declared.op_allowances) {
    if (needs_narrow_type(allowance) && !summary.declared.types.has_narrow()) continue;
    for (const Op& op : ops) report["op_allowances"][op->name()].push_back(name(allowance));
  }
  const DeclaredTypes& types = summary.declared.types;
  for (const DType type : types.inputs) report["dtype"].push_back(name(type));
  report["out_dtype"] = name(types.output());
  if (!summary.declared.name.empty()) report["name"] = summary.declared.name;
  if (summary.reference) {
    report["precision"] = name(summary.subject.rules.precision);
    report["median_reach"] = tally.tightness.reach_of(0.5);
    if (tally.tightness.tried_strict > 0)
      report["holds_strictly"] = tally.tightness.beyond_strict == 0;
  }
  for (const auto& [op, reach] : tally.reach) {
    if (reach.has_cases()) report["reach"][op] = reach_to_json(reach);
  }
  if (summary.stopped_at) report["stopped_at"] = *summary.stopped_at;
  if (summary.seed) report["seed"] = *summary.seed;
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tensorlaws
