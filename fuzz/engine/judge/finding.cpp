#include "engine/judge/finding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace tensorlaws {

std::string_view name(Kind kind) {
  switch (kind) {
    case Kind::Value: return "value";
    case Kind::Unwritten: return "unwritten";
    case Kind::Shape: return "shape";
    case Kind::Refusal: return "refusal";
    case Kind::Guard: return "guard";
    case Kind::Input: return "input";
    case Kind::Pieces: return "pieces";
    case Kind::Crash: return "crash";
    case Kind::Hang: return "hang";
    case Kind::Leak: return "leak";
    case Kind::Memory: return "memory";
    case Kind::Mode: return "mode";
    case Kind::Expect: return "expect";
    case Kind::Oracle: return "oracle";
  }
  std::unreachable();
}

std::optional<Kind> kind_named(std::string_view text) {
  for (int number = 0; number <= std::to_underlying(Kind::Oracle); ++number) {
    if (name(static_cast<Kind>(number)) == text) return static_cast<Kind>(number);
  }
  return std::nullopt;
}

void Diagnosis::narrow_by(const Diagnosis& as_found) {
  std::erase_if(causes, [&](const Cause& cause) {
    return std::ranges::count(as_found.causes, cause.kind, &Cause::kind) == 0;
  });
  std::erase_if(passes_with, [&](const std::string& options) {
    return std::ranges::count(as_found.passes_with, options) == 0;
  });
  if (!as_found.pattern.empty() && as_found.pattern != pattern) {
    pattern += (pattern.empty() ? "" : "; ") + ("as found, " + as_found.pattern);
  }
}

void Diagnosis::narrow_by(std::string_view message) {
  std::erase_if(causes, [&](const Cause& cause) { return !message.contains(cause.text); });
  std::erase_if(passes_with,
                [&](const std::string& options) { return !message.contains(options); });
}

void Diagnosis::drop_misleading_options() {
  using enum Allowance;
  for (const Allowance allowance : {NarrowOperands, SplitK, NarrowAccumulator, Float8Sums}) {
    if (causes.empty() || std::ranges::count(causes, allowance, &Cause::allowance) > 0) continue;
    std::erase_if(passes_with,
                  [&](const std::string& options) { return options.contains(name(allowance)); });
  }
}

std::vector<std::string> lines_of(const Finding& finding) {
  // If more causes than this fit, the case cannot tell them apart, so none is listed.
  constexpr std::size_t kMostCauses = 4;
  const auto& [pattern, causes, passes_with, is_beyond_allowances, extreme_value,
               has_broad_allowances] = finding.diagnosis;
  std::vector<std::string> lines = finding.lines;
  if (!causes.empty() && causes.size() <= kMostCauses) {
    std::string& line = lines.emplace_back();
    for (const Cause& cause : causes) line += (line.empty() ? "" : ", or ") + cause.text;
  }
  if (!pattern.empty()) lines.push_back(pattern);
  if (!extreme_value.empty()) lines.push_back(extreme_value);
  if (!passes_with.empty()) {
    lines.push_back(fmt::format("this case passes with {}", fmt::join(passes_with, ", or with ")));
    if (has_broad_allowances && causes.empty() && passes_with.front().contains("--allow"))
      lines.back() +=
          ", which need not be the cause; it also hides mistakes, so give it only for a loss that is by design";
  }
  return lines;
}

}  // namespace tensorlaws
