#include "engine/run/findings_folder.h"

#include "engine/run/saved.h"
#include "engine/run/triage.h"
#include "engine/support/error.h"

namespace tensorlaws {
namespace {

constexpr std::string_view kUnshrunkEnding = ".unshrunk.json";

void remove_with_log(const Path& file) {
  std::error_code ignored;
  std::filesystem::remove(file, ignored);
  std::filesystem::remove(Path(file).replace_extension(".log"), ignored);
}

}  // namespace

void FindingsFolder::save_unshrunk(const std::string& key, Reported reported,
                                   const std::string& origin) {
  record(reported, origin);
  const Path file = folder_ / file_name_for(reported).replace_extension(kUnshrunkEnding);
  unshrunk_[key] = file;
  try {
    save(reported, file);
  } catch (const UserError&) {
    return;  // Saving the shrunk finding will fail too, and report it.
  }
}

void FindingsFolder::replace_with_shrunk(Summary& summary) const {
  bool has_saved_all = true;
  for (Reported& reported : summary.findings) {
    try {
      save(reported, folder_ / file_name_for(reported));
    } catch (const UserError& error) {
      summary.errors.emplace_back(error.what());
      has_saved_all = false;
    }
  }
  if (!has_saved_all) return;
  for (const auto& [key, file] : unshrunk_) remove_with_log(file);
}

void shrink_leftovers(Summary& replayed, const RunSettings& settings) {
  for (Reported& reported : replayed.findings) {
    const Path file = reported.file;
    if (!file.string().ends_with(kUnshrunkEnding) || !reported.failing.finding ||
        !reported.also.empty())
      continue;
    reported =
        triage(reported.failing, reported.finding, reported.failing.finding->origin, settings);
    save(reported, file.parent_path() / file_name_for(reported));
    remove_with_log(file);
  }
}

}  // namespace tensorlaws
