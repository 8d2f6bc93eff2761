#include "campaign/inbox.h"

#include "campaign/harnesses.h"
#include "engine/judge/picture.h"
#include "engine/run/report/report.h"
#include "engine/run/saved.h"
#include "engine/run/triage.h"
#include "engine/support/builds.h"
#include "engine/support/error.h"
#include "engine/support/interrupt.h"

namespace tensorlaws {
namespace {

namespace fs = std::filesystem;

/// The stem that the keys of slow cases are filed under. No finding has it.
constexpr std::string_view kSlowStem = "slow";

std::string draw_pictures(const Case& found, const Reported& reported,
                          const RunSettings& settings) {
  const Kind kind = reported.finding.kind;
  if (kind != Kind::Value && kind != Kind::Unwritten) return "";
  std::string text;
  for (const auto& [label, request] :
       {std::pair("As found", &found), {"Shrunk", &reported.failing}}) {
    WorkerRunner runner(settings.worker);
    const std::string picture =
        draw_wrong_cells(*request, reported.finding.output, runner, settings.judging);
    if (!picture.empty()) text += fmt::format("{}: {}\n", label, picture);
  }
  return text;
}

}  // namespace

Inbox::Inbox(const CampaignFolder& folder, RunSettings settings, Filed filed)
    : folder_(folder), settings_(std::move(settings)), filed_(std::move(filed)) {}

RunSettings Inbox::settings_for(bool sanitized) const {
  RunSettings settings = settings_;
  // A plug-in that was built with the sanitizers loads in no other build.
  settings.worker.sanitized |= sanitized && is_in_build_tree();
  return settings;
}

/// Tries the plain build first, since it is quicker and what users run, then the sanitized one.
Reported Inbox::confirm(const Reported& waiting) const {
  const std::string origin = waiting.failing.finding.value().origin;
  Reported reported = triage(waiting.failing, waiting.finding, origin, settings_for(false));
  if (!reported.reproduced && !harnesses_for(folder_.target(), settings_.declaration).empty()) {
    reported = triage(waiting.failing, waiting.finding, origin, settings_for(true));
  }
  if (interrupted()) throw Interrupted{};
  return reported;
}

/// A saved finding that has been fixed since must not hide a new fault with its key.
bool Inbox::is_same_fault(const Path& file, const Reported& reported) const {
  try {
    const Reported saved = load_finding(file, *settings_.worker.ops);
    if (!saved.reproduced) return !reported.reproduced;
    return reproduce(saved.failing, settings_for(saved.subject.sanitized)).has_value();
  } catch (const UserError&) {
    return false;
  }
}

std::optional<std::string> Inbox::file(const Reported& waiting) const {
  Reported reported = confirm(waiting);
  if (!reported.not_shrunk.empty()) return std::nullopt;
  const std::string key = key_of(reported.failing, reported.finding.kind);
  // A busy or suspended machine can make a correct kernel time out once.
  if (reported.finding.kind == Kind::Hang && !reported.reproduced) {
    save(reported, folder_.slow() / (key + ".json"));
    return std::string(kSlowStem);
  }
  std::string stem = key;
  const auto path = [&](std::string_view extension) {
    return folder_.findings() / fmt::format("{}{}", stem, extension);
  };
  for (int number = 2; fs::exists(path(".json")); ++number) {
    if (is_same_fault(path(".json"), reported)) return stem;
    stem = fmt::format("{}-{}", key, number);
  }
  const std::string pictures =
      draw_pictures(waiting.failing, reported, settings_for(reported.subject.sanitized));
  if (!pictures.empty()) write_atomically(path(".cells"), pictures);
  reported.file = path(".json");
  std::string& log = reported.finding.log;
  if (log == waiting.finding.log) log.clear();
  log = fmt::format("{}\n{}\nThe harness's log:\n{}", format_finding(reported), log,
                    waiting.finding.log);
  save(reported, path(".json"));
  return stem;
}

void Inbox::process(bool is_last) {
  for (const Path& path : files_in(folder_.pending(), ".json")) {
    const std::string key = path.stem();
    if (!is_last && put_off_.contains(key)) continue;
    const auto known = stems_.find(key);
    // A later timeout with the same key may be a real hang, and the user may have removed a
    // finding.
    if (known == stems_.end() || !fs::exists(folder_.findings() / (known->second + ".json"))) {
      std::optional<Reported> waiting;
      try {
        waiting = load_finding(path, *settings_.worker.ops);
      } catch (const UserError&) {
        continue;  // Another campaign has filed it. If it is broken, the summary says so.
      }
      const std::optional<std::string> stem = file(*waiting);
      if (!stem) {
        put_off_.insert(key);
        continue;
      }
      filed_(key, stems_[key] = *stem);
    }
    std::error_code ignored;
    fs::remove(path, ignored);
    fs::remove(Path(path).replace_extension(".log"), ignored);
  }
}

}  // namespace tensorlaws
