#include "campaign/folder.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/case/file.h"
#include "engine/run/findings.h"
#include "engine/run/saved.h"
#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/support/json_field.h"
#include "engine/support/json_text.h"

namespace tensorlaws {
namespace {

namespace fs = std::filesystem;

/// The latest. A folder gets the earliest one that can hold its options.
constexpr std::uint64_t kFolderFormat = 2;

Path marker_of(const Path& root) { return root / "campaign.json"; }

/// Another process may remove an entry, or the folder, at any moment.
std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    entries.push_back(at->path());
  }
  std::ranges::sort(entries);
  return entries;
}

/// Runs `read` on each file, and notes those that fail but are still there.
template <class Read>
void read_each(const std::vector<Path>& files, CampaignState& state, const Read& read) {
  for (const Path& file : files) {
    try {
      read(file);
    } catch (const UserError& error) {
      if (fs::exists(file)) state.errors.emplace_back(error.what());
    }
  }
}

RunRecord read_run(const Path& file) {
  const std::string text = read_file(file, kMaxFileBytes);
  try {
    return parse_run(text);
  } catch (const UserError& error) {
    throw UserError("{}: {}", file.string(), error.what());
  }
}

/// The finding that `key` shrank to. If a run was killed before shrinking it, another run may know.
std::string finding_for(const std::string& key, std::span<const RunRecord> from_this_run,
                        std::span<const RunRecord> all) {
  for (const std::span<const RunRecord> runs : {from_this_run, all}) {
    for (const RunRecord& run : runs) {
      if (const auto found = run.findings.find(key); found != run.findings.end())
        return found->second;
    }
  }
  return key;
}

void count_hits(CampaignState& state, const Catalogue& ops) {
  for (Reported& reported : state.findings) reported.count = 0;
  for (std::size_t at = 0; at < state.runs.size(); ++at) {
    for (const auto& [key, count] : state.runs[at].activity.hits) {
      const auto reported = std::ranges::find(
          state.findings, finding_for(key, std::span(state.runs).subspan(at), state.runs),
          [](const Reported& other) { return other.file.stem().string(); });
      if (reported == state.findings.end()) continue;
      reported->count += count;
      const auto op = std::ranges::find(ops.all(), key.substr(0, key.find('-')), &Spec::name);
      if (op != ops.all().end() && !includes(reported->ops, **op)) {
        reported->ops.push_back(*op);
      }
    }
  }
  // The process may have been killed after saving a finding but before saving its count.
  for (Reported& reported : state.findings)
    reported.count = std::max<std::uint64_t>(reported.count, 1);
}

}  // namespace

CampaignFolder CampaignFolder::open_or_create(const Path& root,
                                              const std::optional<std::string>& target,
                                              const Overrides& overrides,
                                              const std::vector<std::string>& program_options) {
  if (!is_one(root)) {
    nlohmann::ordered_json marker{{"format", program_options.empty() ? overrides.format() : 2},
                                  {"target", target.value_or("kernels")}};
    marker.update(overrides_to_json(overrides));
    if (!program_options.empty()) marker["programs"] = program_options;
    write_atomically(marker_of(root), marker.dump() + "\n");
  }
  CampaignFolder folder = open(root);
  if (target && *target != folder.target().text()) {
    throw UserError("{}: this campaign is on the target {}; give another --dir for {}",
                    root.string(), folder.target().text(), *target);
  }
  const bool resizes_reference =
      !folder.program_options().empty() && overrides.usage != UsageText{};
  if (resizes_reference ||
      (!program_options.empty() && program_options != folder.program_options()))
    throw UserError("{}: this campaign has another reference or other sizes; give another --dir",
                    root.string());
  if (overrides != Overrides{} && overrides != folder.overrides()) {
    throw UserError("{}: this campaign was started with{}; give another --dir for{}", root.string(),
                    folder.overrides() == Overrides{}
                        ? "out options such as --order, --allow or --dtype"
                        : folder.overrides().as_options(),
                    overrides.as_options());
  }
  return folder;
}

CampaignFolder CampaignFolder::open(const Path& root) {
  if (!is_one(root)) throw UserError("{}: not a campaign: it has no campaign.json", root.string());
  const std::string text = read_file(marker_of(root), kMaxFileBytes);
  try {
    const nlohmann::json marker = parse_json(text);
    const Field field(marker);
    if (const std::uint64_t format = field.at("format").natural(1, UINT64_MAX);
        format > kFolderFormat) {
      throw UserError("format {} is from a later release; this one reads up to format {}", format,
                      kFolderFormat);
    }
    CampaignFolder folder(root, field.at("target").text(), read_overrides(field));
    if (const auto programs = field.find("programs"))
      folder.program_options_ = programs->list(std::mem_fn(&Field::text));
    return folder;
  } catch (const UserError& error) {
    throw UserError("{}: {}", marker_of(root).string(), error.what());
  }
}

bool CampaignFolder::is_one(const Path& root) {
  std::error_code ignored;
  return fs::exists(marker_of(root), ignored);
}

std::optional<std::vector<Path>> CampaignFolder::case_folders(const Path& root) {
  if (!is_one(root)) return std::nullopt;
  const CampaignFolder folder(root, "");
  std::vector<Path> folders{folder.findings(), folder.pending()};
  std::erase_if(folders, [](const Path& path) { return !fs::is_directory(path); });
  return folders;
}

void CampaignFolder::sweep() const {
  std::vector<Path> leftovers = entries_of(scratch());
  for (const Path& folder : {root_, findings(), pending(), slow(), runs()}) {
    for (const Path& file : files_in(folder, ".tmp")) {
      if (file.filename().string().starts_with('.')) leftovers.push_back(file);
    }
  }
  for (const Path& path : leftovers) {
    std::error_code error;
    const fs::file_time_type written = fs::last_write_time(path, error);
    if (!error && fs::file_time_type::clock::now() - written > std::chrono::hours(2)) {
      fs::remove_all(path, error);
    }
  }
}

std::vector<Path> files_in(const Path& folder, std::string_view extension) {
  std::vector<Path> files = entries_of(folder);
  std::erase_if(files, [&](const Path& file) { return file.extension() != extension; });
  return files;
}

CampaignState load_state(const CampaignFolder& folder, const Catalogue& ops) {
  CampaignState state;
  read_each(files_in(folder.runs(), ".json"), state,
            [&](const Path& file) { state.runs.push_back(read_run(file)); });
  std::ranges::sort(state.runs, {}, &RunRecord::started);
  for (const RunRecord& run : state.runs) state.total.add(run.activity);

  // Read the pending findings first: one that moves meanwhile is seen twice, but never missed.
  std::vector<Reported> waiting;
  read_each(files_in(folder.pending(), ".json"), state,
            [&](const Path& file) { waiting.push_back(load_finding(file, ops)); });
  read_each(files_in(folder.findings(), ".json"), state,
            [&](const Path& file) { state.findings.push_back(load_finding(file, ops)); });
  for (Reported& reported : waiting) {
    const std::string stem = finding_for(reported.file.stem(), {}, state.runs);
    const auto is_its_finding = [&](const Reported& other) { return other.file.stem() == stem; };
    if (std::ranges::any_of(state.findings, is_its_finding)) continue;
    reported.finding.lines.emplace_back("it is not yet shrunk; the next fuzz or merge does that");
    state.findings.push_back(std::move(reported));
  }
  count_hits(state, ops);
  for (Reported& reported : std::exchange(state.findings, {}))
    add_finding(state.findings, std::move(reported));
  state.raw_findings = files_in(folder.findings(), ".input");
  state.slow_cases = files_in(folder.slow(), ".json");
  return state;
}

}  // namespace tensorlaws
