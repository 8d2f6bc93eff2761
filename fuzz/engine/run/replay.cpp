#include "engine/run/replay.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <expected>
#include <span>

#include "engine/case/file.h"
#include "engine/support/error.h"
#include "engine/support/interrupt.h"
#include "engine/support/text.h"

#include "engine/run/findings.h"
#include "engine/run/own_fault.h"
#include "engine/run/saved.h"

namespace tensorlaws {
namespace {

namespace fs = std::filesystem;

/// Files are read and judged this many at a time, which bounds the memory.
constexpr std::size_t kFilesAtOnce = 256;

template <class T>
using OrError = std::expected<T, std::string>;

/// Stays empty if an interrupt comes first.
template <class T>
using Pending = std::optional<OrError<T>>;

template <class Work>
auto catching(const Work& work) -> OrError<decltype(work())> {
  try {
    return work();
  } catch (const UserError& error) {
    return std::unexpected(error.what());
  }
}

void add_error(Summary& summary, const Path& file, std::string name, const std::string& error) {
  summary.errors.push_back(error);
  summary.tests.push_back({.group = file, .name = std::move(name), .error = error});
}

/// Hidden files are editors' and other systems' leftovers.
void add_case_files(const Path& folder, const CaseFolders& case_folders, std::vector<Path>& files) {
  if (const std::optional<std::vector<Path>> chosen = case_folders(folder)) {
    for (const Path& cases : *chosen) add_case_files(cases, case_folders, files);
    return;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    std::string extension = entry.path().extension();
    std::ranges::transform(extension, extension.begin(),
                           [](unsigned char c) { return std::tolower(c); });
    if (entry.is_directory()) {
      add_case_files(entry, case_folders, files);
    } else if (extension == ".json") {
      files.push_back(entry);
    }
  }
}

std::vector<Path> list_files(const std::vector<Path>& paths, const CaseFolders& case_folders,
                             Summary& summary) {
  std::vector<Path> files;
  for (const Path& path : paths) {
    std::vector<Path> found;
    try {
      if (fs::is_directory(path)) {
        add_case_files(path, case_folders, found);
      } else {
        found.push_back(path);
      }
      if (found.empty()) {
        add_error(summary, path, "folder", path.string() + ": the folder has no .json file");
      }
    } catch (const fs::filesystem_error& error) {
      add_error(summary, path, "folder",
                fmt::format("{}: cannot read: {}", error.path1().string(), error.code().message()));
    }
    std::ranges::sort(found);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

struct Replayed {
  const Path& file;
  const CaseFile& contents;
  std::size_t position;
  Pending<Verdict> verdict;

  const Case& test() const { return contents.cases[position]; }
};

/// A saved finding that passes here may never have failed here.
void note_if_found_elsewhere(Reported passed, bool names_target, Summary& summary) {
  const std::optional<SavedFinding>& saved = passed.failing.finding;
  if (!saved) return;
  const TargetUnderTest& here = summary.subject;
  const bool has_its_options =
      saved->overrides == here.overrides && (here.sanitized || !saved->sanitized);
  if (saved->target == here.target.text() ? has_its_options : names_target) return;
  passed.subject = {saved->target, saved->rules, saved->overrides, saved->sanitized};
  const bool is_noted =
      !summary.found_elsewhere.empty() && summary.found_elsewhere.back().file == passed.file;
  if (!is_noted)
    summary.found_elsewhere.push_back({.subject = passed.subject, .file = passed.file});
}

void add_result(const Replayed& replayed, const OrError<Verdict>& verdict, bool names_target,
                Summary& summary) {
  const Case& test = replayed.test();
  const std::string place = fmt::format("cases[{}]", replayed.position);
  const std::string name = test.name.empty() ? place : test.name;
  if (!verdict) {
    add_error(summary, replayed.file, name,
              fmt::format("{}: {}: {}", replayed.file.string(), place, verdict.error()));
    return;
  }
  summary.tally.add(*verdict);
  TestResult& result = summary.tests.emplace_back(replayed.file, name);
  result.skipped = verdict->skip.has_value();
  Reported reported{.failing = test, .subject = summary.subject, .file = replayed.file};
  if (!verdict->finding) return note_if_found_elsewhere(reported, names_target, summary);
  reported.finding = *verdict->finding;
  reported.subject.rules = summary.declared.rules_for(*test.request.op);
  if (replayed.contents.cases.size() > 1) reported.position = replayed.position;
  if (test.finding && test.finding->target == summary.subject.target.text() &&
      test.finding->kind == tensorlaws::name(reported.finding.kind) &&
      test.finding->overrides == summary.subject.overrides) {
    reported.finding.diagnosis.narrow_by(test.finding->message);
  }
  check_against_reference(reported);
  result.findings.push_back(add_finding(summary.findings, std::move(reported)));
}

/// One pass says little of a case that has both passed and failed.
Verdict judge_saved(const Case& test, Runner& runner, const JudgeSettings& judging) {
  constexpr int kMostRepeats = 2000;
  constexpr Seconds kMostTime{2};
  const auto end = std::chrono::steady_clock::now() + kMostTime;
  Verdict verdict = judge(test, runner, judging);
  if (!test.finding || (test.finding->reproduced && !test.finding->intermittent)) return verdict;
  for (int repeat = 0; repeat < kMostRepeats && !verdict.finding && !verdict.skip &&
                       std::chrono::steady_clock::now() < end;
       ++repeat) {
    verdict = judge(test, runner, judging);
  }
  return verdict;
}

CaseFile read_for(const Path& path, const RunSettings& settings) {
  CaseFile file = read_cases(path, *settings.worker.ops);
  for (Case& test : file.cases) test = with_todays_program(std::move(test), settings.declaration);
  return file;
}

void replay_files(std::span<const Path> files, Pool& pool, const RunSettings& settings,
                  Summary& summary) {
  std::atomic<std::uint64_t> judged = summary.tally.cases;
  const auto status = [&] { return counted(judged, "case"); };
  std::vector<Pending<CaseFile>> contents(files.size());
  const auto read = [&](std::uint64_t at, Runner& /*runner*/) {
    contents[at] = catching([&] { return read_for(files[at], settings); });
  };
  pool.for_each(files.size(), read, status);

  std::vector<Replayed> cases;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const Pending<CaseFile>& file = contents[at];
    if (file && !*file) add_error(summary, files[at], "file", file->error());
    for (std::size_t position = 0; file && *file && position < (*file)->cases.size(); ++position) {
      cases.push_back({files[at], **file, position});
    }
  }
  const auto judge_one = [&](std::uint64_t at, WorkerRunner& runner) {
    const Case& test = cases[at].test();
    if (settings.reference && test.request.program && test.request.op != settings.reference) {
      cases[at].verdict = Verdict{.op = test.request.op, .skip = Skip::Outdated};
      return;
    }
    // What other cases left behind in the target could hide a finding.
    if ((test.finding || !test.after.empty()) && !runner.is_fresh()) runner.retire();
    cases[at].verdict = catching([&] { return judge_saved(test, runner, settings.judging); });
    ++judged;
  };
  pool.for_each(cases.size(), judge_one, status);
  for (const Replayed& replayed : cases) {
    if (replayed.verdict) add_result(replayed, *replayed.verdict, settings.names_target, summary);
  }
}

}  // namespace

Summary replay(const std::vector<Path>& paths, const RunSettings& settings,
               const CaseFolders& case_folders) {
  const auto start = std::chrono::steady_clock::now();
  Summary summary = summary_of("replay", settings);
  const std::vector<Path> files = list_files(paths, case_folders, summary);
  Pool pool(settings);
  for (std::size_t at = 0; at < files.size(); at += kFilesAtOnce) {
    replay_files(std::span(files).subspan(at, std::min(kFilesAtOnce, files.size() - at)), pool,
                 settings, summary);
  }
  summary.time = std::chrono::steady_clock::now() - start;
  summary.interrupted = interrupted();
  summary.untried = {"any case but those in the files"};

  return summary;
}

}  // namespace tensorlaws
