#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "campaign/page.h"
#include "engine/generate/generate.h"
#include "engine/spec/spec.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

struct Column {
  std::string key;
  std::string heading;
  /// Whether the op can have such a case at all.
  std::function<bool(const Spec&)> applies = [](const Spec& /*op*/) { return true; };
};

std::uint64_t cases_in(const Activity& activity, const Spec& op, const std::string& column) {
  const auto counts = activity.exercised.find(op.name());
  return counts == activity.exercised.end() ? 0 : count_of(counts->second, column);
}

/// It has only the columns that apply to the target, and is empty if fewer than `least_columns` do.
std::string format_table(const CampaignState& state, std::string_view title,
                         std::vector<Column> columns, std::size_t least_columns = 1) {
  const Activity& activity = state.total;
  const auto is_declared = [&](std::string_view what) {
    return state.runs.empty() ||
           std::ranges::none_of(state.runs.back().undeclared, [&](const std::string& name) {
             return what == name || (name == kSplitsPrefix && what.starts_with(name));
           });
  };
  std::vector<Op> ops(nameable_ops().all().begin(), nameable_ops().all().end());
  std::erase_if(ops, [&](const Op& op) {
    // An op that was added after the last run is not a gap in what that run exercised.
    const bool is_later = state.runs.empty()
                              ? !includes(built_in_ops().all(), *op)
                              : !activity.exercised.contains(op->name()) &&
                                    std::ranges::count(state.runs.back().ops, op->name()) == 0;
    return is_later || !is_declared(op->name());
  });
  std::erase_if(columns, [&](const Column& column) {
    return std::ranges::none_of(ops, [&](const Op& op) {
      return cases_in(activity, *op, column.key) > 0 ||
             (column.applies(*op) && is_declared(column.key));
    });
  });
  if (columns.size() < least_columns) return "";
  std::string rows = "<tr><th>op</th>";
  for (const Column& column : columns) rows += "<th>" + column.heading + "</th>";
  std::uint64_t holes = 0;
  for (const Op& op : ops) {
    rows += fmt::format("</tr>\n<tr><th>{}</th>", op->name());
    for (const Column& column : columns) {
      const std::uint64_t count = cases_in(activity, *op, column.key);
      const bool is_hole = count == 0 && column.applies(*op) && is_declared(column.key);
      holes += is_hole ? 1 : 0;
      rows += count > 0 ? fmt::format("<td>{}</td>", fmt::group_digits(count))
              : is_hole ? R"(<td class="hole">0</td>)"
                        : R"(<td class="none"></td>)";
    }
  }
  return fmt::format(
      R"(<h3>{}: <span class="{}">{}</span></h3><div class="scroll"><table>{}</tr></table></div>)",
      title, holes == 0 ? "good" : "bad", holes == 0 ? "no holes" : counted(holes, "hole"), rows);
}

/// Lets a long name such as InnerDimensionMismatch break between its words.
std::string breakable(std::string_view name) {
  std::string html;
  for (const char letter : name) {
    if (!html.empty() && letter >= 'A' && letter <= 'Z') html += "<wbr>";
    html += letter;
  }
  return html;
}

std::vector<Column> refusal_columns() {
  std::vector<Column> columns{{std::string(kAcceptedColumn), "accepted"}};
  for (const auto& [refusal, name] : kRefusalNames) {
    columns.push_back({std::string(name), breakable(name), [refusal](const Spec& op) {
                         return std::ranges::count(kConstructionRefusals, refusal) > 0 ||
                                std::ranges::count(op.signature().refusals, refusal) > 0;
                       }});
  }
  return columns;
}

std::vector<Column> split_columns() {
  std::vector<Column> columns{{std::string(kOwnCutColumn), "the library's own"}};
  for (int splits = 0; splits <= kMaxDrawnSplits; ++splits) {
    columns.push_back({fmt::format("{}{}", kSplitsPrefix, splits), std::to_string(splits)});
  }
  return columns;
}

std::vector<Column> instruction_set_columns(const Activity& activity) {
  std::set<std::string> keys;
  for (const auto& [op, counts] : activity.exercised) {
    for (const auto& [key, count] : counts) {
      if (key.starts_with(kInstructionSetPrefix)) keys.insert(key);
    }
  }
  std::vector<Column> columns;
  columns.reserve(keys.size());
  for (const std::string& key : keys) {
    columns.push_back({key, escape_markup(key.substr(kInstructionSetPrefix.size()))});
  }
  return columns;
}

std::string format_sizes(const Reaches& reaches) {
  std::string rows;
  for (const auto& [ops, ranges, largest, never_sent] : describe_reach(reaches)) {
    const std::string missing =
        never_sent.empty()
            ? "none"
            : fmt::format("<details><summary>{}</summary>{}</details>", never_sent.size(),
                          escape_markup(fmt::to_string(fmt::join(never_sent, "; "))));
    rows +=
        fmt::format("<tr><th>{}</th><td>{}</td><td>{}</td><td>{}</td></tr>\n", escape_markup(ops),
                    escape_markup(ranges), fmt::group_digits(largest), missing);
  }
  if (rows.empty()) return "";
  return fmt::format(
      R"(<h3>By size</h3><div class="scroll"><table><tr><th>op</th><th>dimensions</th><th>largest tensor</th><th>classes and pairs never sent</th></tr>{}</table></div>)",
      rows);
}

}  // namespace

std::string format_exercised(const CampaignState& state) {
  // Without splits, all of a target's cases have its own cut, which says nothing.
  const std::string of_kernels =
      format_table(state, "By split depth", split_columns(), 2) +
      format_table(state, "By instruction set", instruction_set_columns(state.total));
  return fmt::format(
      R"(<p class="note">Cases by op. Red is a hole; grey cannot occur.{}</p>{}{})",
      of_kernels.empty() ? "" : " The later tables count only cases that wrote a cell.",
      format_table(state, "By answer", refusal_columns()) + format_sizes(state.total.tally.reach),
      of_kernels);
}

}  // namespace tensorlaws
