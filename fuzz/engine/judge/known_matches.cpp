#include <algorithm>

#include "engine/judge/known.h"

namespace tensorlaws {
namespace {

bool covers_cell(const KnownFinding& entry, const SpecifiedOutput& specified,
                 const WrongValue& wrong) {
  const auto is_of = [&](const std::vector<std::string_view>& classes, float one) {
    return classes.empty() || std::ranges::count(classes, class_of(one, specified.spec().type)) > 0;
  };
  return is_of(entry.specified, wrong.specified) && is_of(entry.got, wrong.got) &&
         std::ranges::all_of(entry.where_cell, [&](const auto& condition) {
           return wrong.slot < specified.cells() &&
                  condition.second.hold(fact_of_cell(condition.first, specified, wrong));
         });
}

}  // namespace

KnownMatches::KnownMatches(const KnownFindings& known, const Case& test,
                           const Specified& specified) {
  std::optional<Facts> facts;
  for (const KnownFinding& entry : known) {
    if (!includes(entry.ops, *test.request.op) || entry.refusal != specified.refusal()) continue;
    if (!facts) facts = facts_of_case(test, specified);
    const auto holds = [&](const auto& condition) {
      const auto fact = facts->find(condition.first);
      return fact != facts->end() && condition.second.hold(fact->second);
    };
    if (std::ranges::all_of(entry.where_case, holds)) uses_.push_back({&entry});
  }
}

template <class Covers>
bool KnownMatches::note_uses(Kind kind, const Covers& covers) {
  bool covered = false;
  for (KnownUse& use : uses_) {
    if (use.entry->kind != kind || !covers(*use.entry)) continue;
    covered = use.occurred = true;
  }
  return covered;
}

bool KnownMatches::cover(Kind kind) {
  return note_uses(kind, [](const KnownFinding& entry) {
    return entry.where_cell.empty() && entry.specified.empty() && entry.got.empty();
  });
}

bool KnownMatches::cover(Kind kind, const SpecifiedOutput& output, const WrongValue& wrong) {
  return note_uses(kind,
                   [&](const KnownFinding& entry) { return covers_cell(entry, output, wrong); });
}

}  // namespace tensorlaws
