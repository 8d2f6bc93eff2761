#include <algorithm>

#include "known/known.h"

namespace tensorlaws {
namespace {

bool covers_word(const KnownFinding& entry, const Specified& specified,
                 const std::optional<WrongWord>& word) {
  if (!word) return entry.where_cell.empty() && entry.specified.empty() && entry.got.empty();
  const auto is_of = [](const std::vector<std::string_view>& classes, float one) {
    return classes.empty() || std::ranges::count(classes, class_of(one)) > 0;
  };
  return is_of(entry.specified, word->specified) && is_of(entry.got, word->got) &&
         std::ranges::all_of(entry.where_cell, [&](const auto& condition) {
           return word->slot < specified.cells() &&
                  condition.second.hold(fact_of_cell(condition.first, specified, *word));
         });
}

}  // namespace

Excuses::Excuses(const KnownFindings& known, const Case& request, const Specified& specified)
    : specified_(specified) {
  std::optional<Facts> facts;
  for (const KnownFinding& entry : known) {
    if (std::ranges::count(entry.ops, request.op) == 0 || entry.refusal != specified.refusal())
      continue;
    if (!facts) facts = facts_of_case(request, specified);
    const auto holds = [&](const auto& condition) {
      const auto fact = facts->find(condition.first);
      return fact != facts->end() && condition.second.hold(fact->second);
    };
    if (std::ranges::all_of(entry.where_case, holds)) uses_.push_back({&entry});
  }
}

bool Excuses::cover(Kind kind, const std::optional<WrongWord>& word) {
  bool covered = false;
  for (KnownUse& use : uses_) {
    if (use.entry->kind != kind || !covers_word(*use.entry, specified_, word)) continue;
    covered = use.occurred = true;
  }
  return covered;
}

}  // namespace tensorlaws
