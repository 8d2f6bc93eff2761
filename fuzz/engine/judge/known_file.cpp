#include <algorithm>

#include "engine/judge/known.h"
#include "engine/spec/program/program_op.h"
#include "engine/support/json_field.h"
#include "engine/support/json_text.h"

namespace tensorlaws {
namespace {

constexpr std::size_t kMaxKnownFileBytes = 1 << 20;

Kind read_kind(const Field& field) {
  std::vector<std::string_view> names;
  names.reserve(std::to_underlying(Kind::Expect));
  // The last two kinds are not the target's fault, so they cannot be known findings.
  for (int kind = 0; kind < std::to_underlying(Kind::Expect); ++kind) {
    names.push_back(name(static_cast<Kind>(kind)));
  }
  return static_cast<Kind>(field.one_of("kind", names));
}

Numbers read_numbers(const Field& field) {
  if (!field.is_object()) return {field.natural(0, UINT64_MAX), field.natural(0, UINT64_MAX)};
  field.allow_only({"min", "max", "step"});
  Numbers numbers;
  if (const auto least = field.find("min")) numbers.least = least->natural(0, UINT64_MAX);
  if (const auto most = field.find("max")) numbers.most = most->natural(numbers.least, UINT64_MAX);
  if (const auto step = field.find("step")) numbers.step = step->natural(1, UINT64_MAX);
  if (numbers.least == 0 && numbers.most == UINT64_MAX && numbers.step == 1) {
    field.fail("this holds for every number; give a min, a max or a step");
  }
  return numbers;
}

void read_where(const Field& field, KnownFinding& entry) {
  for (const Op& op : entry.ops) {
    // The names of a reference's inputs and dimensions are not known yet.
    if (op->name() == kReferenceOp) continue;
    const std::vector<std::string> names = case_fact_names(*op);
    std::vector<std::string_view> keys(names.begin(), names.end());
    keys.insert(keys.end(), kCellFacts.begin(), kCellFacts.end());
    field.allow_only(keys);
  }
  for (const std::string& key : field.keys()) {
    (std::ranges::count(kCellFacts, key) > 0 ? entry.where_cell : entry.where_case)[key] =
        read_numbers(field.at(key));
  }
}

std::vector<std::string_view> read_classes(const Field& field) {
  return field.one_or_list(
      [](const Field& one) { return kValueClasses[one.one_of("class of values", kValueClasses)]; });
}

KnownFinding read_entry(const Field& field, const Catalogue& ops) {
  field.allow_only({"op", "kind", "note", "refusal", "where", "specified", "got"});
  KnownFinding entry{.kind = read_kind(field.at("kind"))};
  entry.ops = field.at("op").one_or_list([&](const Field& one) {
    return one.parsed([&](std::string_view text) { return ops.named(text); });
  });
  if (entry.ops.empty()) field.at("op").fail("name at least one op");
  if (const auto note = field.find("note")) entry.note = note->text();
  if (const auto refusal = field.find("refusal")) entry.refusal = refusal->parsed(refusal_named);
  if (const auto where = field.find("where")) read_where(*where, entry);
  if (const auto classes = field.find("specified")) entry.specified = read_classes(*classes);
  if (const auto classes = field.find("got")) entry.got = read_classes(*classes);

  const bool names_cells =
      !entry.where_cell.empty() || !entry.specified.empty() || !entry.got.empty();
  if (names_cells && entry.kind != Kind::Value && entry.kind != Kind::Unwritten) {
    field.fail(fmt::format("a finding of the kind {} has no cell and no value", name(entry.kind)));
  }
  if (!names_cells && entry.where_case.empty() && !entry.refusal) {
    field.fail(
        "this would hide every such finding; narrow it with where, specified, got or refusal");
  }
  return entry;
}

}  // namespace

KnownFindings read_known(const Path& path, const Catalogue& ops) {
  const std::string text = read_file(path, kMaxKnownFileBytes);
  try {
    const nlohmann::json tree = parse_json(text);
    const Field root(tree);
    root.allow_only({"note", "known"});
    KnownFindings known =
        root.at("known").list([&](const Field& one) { return read_entry(one, ops); });
    for (std::size_t at = 0; at < known.size(); ++at) {
      nlohmann::json entry = tree["known"][at];
      entry.erase("note");
      known[at].label = entry.dump();
    }
    return known;
  } catch (const UserError& error) {
    throw UserError("{}: {}", path.string(), error.what());
  }
}

}  // namespace tensorlaws
