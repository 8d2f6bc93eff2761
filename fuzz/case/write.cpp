#include <cmath>
#include <nlohmann/json.hpp>

#include "case/file.h"
#include "case/word.h"
#include "ops/op.h"

namespace tensorlaws {
namespace {

using Json = nlohmann::ordered_json;

std::string compact(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// A number only where its decimal is short and exact, so that any other tool reads the same word.
Json to_json(float word) {
  if (std::isinf(word)) return word < 0 ? "-inf" : "inf";
  if (bits_of(word) == kSignBit) return -0.0;
  if (std::abs(word) <= 0x1p24F) {
    if (std::trunc(word) == word) return static_cast<std::int64_t>(word);
    if (std::trunc(word * 64) == word * 64) return word;
  }
  return fmt::format("{:#010x}", bits_of(word));
}

Json to_json(const Values& values) {
  Json list = Json::array();
  for (const float value : values) list.push_back(to_json(value));
  return list;
}

Json to_json(const View& view) {
  Json object = Json::object();
  if (view.axes != View::Axes::Plain) object["axes"] = kAxesNames[std::to_underlying(view.axes)];
  if (view.step != 1) object["step"] = view.step;
  if (view.pad != 0) object["pad"] = view.pad;
  if (view.pitch != 1) object["pitch"] = view.pitch;
  if (view.repeats) object["repeats"] = true;
  return object;
}

Json to_json(const Input& input) {
  Json object{{"shape", input.shape}};
  if (input.view) object["view"] = to_json(*input.view);
  const auto* entries = std::get_if<Entries>(&input.data);
  if (input.seeded) {
    object["seeded"] = {{"function", input.seeded->function}, {"seed", input.seeded->seed}};
    if (entries != nullptr) object["seeded"]["bound"] = input.seeded->bound;
    if (input.seeded->bits > 0) object["seeded"]["bits"] = input.seeded->bits;
    if (input.seeded->one_in > 1) object["seeded"]["one_in"] = input.seeded->one_in;
  } else if (entries != nullptr) {
    object["entries"] = *entries;
  } else {
    object["values"] = to_json(std::get<Values>(input.data));
  }
  return object;
}

Json to_json(const Argument& argument) {
  if (const float* word = std::get_if<float>(&argument)) return to_json(*word);
  return std::visit([](const auto& value) { return Json(value); }, argument);
}

Json to_json(const Expectation& expect) {
  if (!expect) return {{"refusal", name(expect.error())}};
  return {{"shape", expect->shape}, {"values", to_json(expect->values)}};
}

Json to_json(const Record& record) {
  Json object{{"target", record.target}, {"kind", record.kind}};
  if (!record.message.empty()) object["message"] = record.message;
  if (record.cell) object["cell"] = *record.cell;
  if (!record.origin.empty()) object["origin"] = record.origin;
  if (!record.shrunk_from.empty()) object["shrunk_from"] = record.shrunk_from;
  if (record.sanitized) object["sanitized"] = true;
  if (!record.reproduced) object["reproduced"] = false;
  if (record.intermittent) object["intermittent"] = true;
  if (!record.rules.is_strict()) {
    object["rules"] = {{"order", name(record.rules.order)},
                       {"allow", record.rules.allowance_names()}};
  }
  if (record.overrides.order) object["options"]["order"] = name(*record.overrides.order);
  if (!record.overrides.allow.empty()) object["options"]["allow"] = record.overrides.allow;
  return object;
}

void add_schedule(const Schedule& schedule, Json& object) {
  if (schedule.splits) object["splits"] = *schedule.splits;
  if (schedule.threads) object["threads"] = *schedule.threads;

  if (schedule.fence != Fence::None) {
    object["layout"]["fence"] = schedule.fence == Fence::End ? "end" : "start";
  } else if (!schedule.offsets.empty()) {
    const std::vector<int>& offsets = schedule.offsets;
    object["layout"]["offset"] = offsets.size() == 1 ? Json(offsets[0]) : Json(offsets);
  }
  if (schedule.poison != Poison::Signalling) {
    object["layout"]["poison"] = kPoisonNames[std::to_underlying(schedule.poison)];
  }
  if (schedule.shared) object["layout"]["shared"] = true;
  if (schedule.twice) object["twice"] = true;
}

Json to_json(const Case& written) {
  Json object = Json::object();
  if (!written.name.empty()) object["name"] = written.name;
  if (!written.note.empty()) object["note"] = written.note;
  object["op"] = written.op->name();
  for (const Parameter& parameter : written.op->signature().parameters) {
    const std::string key(parameter.name);
    (parameter.is_scalar() ? object["scalars"] : object)[key] = to_json(written.arguments.at(key));
  }
  if (written.large) object["large"] = true;
  if (written.huge) object["huge"] = true;
  if (const std::optional<Window>& window = written.window) {
    object["window"] = {{"depth", window->depth}, {"count", window->count}, {"base", window->base}};
  }
  add_schedule(written.schedule, object);
  for (const Input& input : written.inputs) object["inputs"].push_back(to_json(input));
  for (const Case& earlier : written.after) object["after"].push_back(to_json(earlier));
  if (written.expect) object["expect"] = to_json(*written.expect);
  if (written.finding) object["finding"] = to_json(*written.finding);
  return object;
}

/// A line for each key, input and earlier call. nlohmann's indenting would give one to each value.
std::string format_case(const Case& written) {
  const Json object = to_json(written);
  std::vector<std::string> lines;
  for (const auto& item : object.items()) {
    std::vector<std::string> parts;
    if (item.key() == "inputs" || item.key() == "after") {
      for (const Json& part : item.value()) parts.push_back(compact(part));
    }
    lines.push_back(fmt::format("\"{}\": {}", item.key(),
                                parts.empty()
                                    ? compact(item.value())
                                    : fmt::format("[{}]", fmt::join(parts, ",\n              "))));
  }
  return fmt::format("  {{{}}}", fmt::join(lines, ",\n   "));
}

}  // namespace

std::string format_cases(const CaseFile& file) {
  std::vector<std::string> cases;
  cases.reserve(file.cases.size());
  for (const Case& written : file.cases) cases.push_back(format_case(written));
  const std::string note =
      file.note.empty() ? "" : fmt::format("\"note\": {}, ", compact(file.note));
  return fmt::format("{{\"format\": {}, {}\"cases\": [\n{}\n]}}\n", kFormat, note,
                     fmt::join(cases, ",\n"));
}

}  // namespace tensorlaws
