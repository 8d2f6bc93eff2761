#include "engine/judge/suggest.h"

#include <nlohmann/json.hpp>
#include <numeric>

namespace tensorlaws {

void Suggestion::add(const std::string& fact, const Numbers& numbers) {
  Numbers& all = facts_.try_emplace(fact, numbers).first->second;
  const auto [low, high] = std::minmax({all.least, numbers.least});
  all = {low, std::max(all.most, numbers.most),
         std::gcd(std::gcd(all.step, numbers.step), high - low)};
}

void Suggestion::add(const Finding& finding) {
  for (const char* fact : {"terms", "batches", "rows", "columns", "elements"}) {
    const auto found = finding.facts.find(fact);
    if (found != finding.facts.end()) add(fact, {found->second, found->second, 0});
  }
  if (finding.kind != Kind::Value) return;
  specified_.insert(class_of(finding.specified, finding.type));
  got_.insert(class_of(finding.got, finding.type));
}

void Suggestion::add(const Suggestion& other) {
  for (const auto& [fact, numbers] : other.facts_) add(fact, numbers);
  specified_.insert(other.specified_.begin(), other.specified_.end());
  got_.insert(other.got_.begin(), other.got_.end());
}

std::string Suggestion::entry(std::span<const Op> ops, Kind kind,
                              std::optional<Refusal> refusal) const {
  nlohmann::ordered_json entry;
  for (const Op& op : ops) entry["op"].push_back(op->name());
  entry["kind"] = name(kind);
  if (refusal) entry["refusal"] = name(*refusal);
  const auto least = [this](const std::string& fact) {
    return static_cast<double>(facts_.at(fact).least);
  };
  for (const auto& [fact, numbers] : facts_) {
    if (fact == "batches" && numbers.least <= 1) continue;
    if (fact == "elements") {
      // The axes' minimum sizes already imply a minimum element count, and chance can make it a few
      // times more. Only a much larger one is worth stating.
      const double implied = least("batches") * least("rows") * least("columns");
      if (least(fact) > 16 * std::max(implied, 1.0)) entry["where"][fact]["min"] = numbers.least;
      continue;
    }
    if (numbers.step == 0) entry["where"][fact] = numbers.least;
    if (numbers.step == 0 || (numbers.step == 1 && numbers.least <= 1)) continue;
    entry["where"][fact]["min"] = numbers.least;
    if (numbers.step > 1) entry["where"][fact]["step"] = numbers.step;
  }
  // A fault that affects normal values will sooner or later affect the other classes too.
  if (!specified_.empty() && !specified_.contains("normal")) entry["specified"] = specified_;
  if (!got_.empty() && !got_.contains("normal")) entry["got"] = got_;
  return entry.size() > 2 ? entry.dump() : "";
}

}  // namespace tensorlaws
