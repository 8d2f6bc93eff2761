// Turns the cases that failed in harnesses into findings.
#pragma once

#include <functional>
#include <map>
#include <string>

#include <optional>
#include <set>
#include "campaign/folder.h"
#include "engine/run/pool.h"

namespace tensorlaws {

class Inbox {
 public:
  /// Called when a key has shrunk to the finding with this file stem.
  using Filed = std::function<void(const std::string& key, const std::string& stem)>;

  Inbox(const CampaignFolder& folder, RunSettings settings, Filed filed);

  /// Shrinks and saves every pending case. A case is removed only after its finding is saved, so a
  /// kill or an interrupt leaves it for the next run. So does a worker that cannot be started, as
  /// when a GPU has no room for its context; such a case is tried again only in the last call.
  void process(bool is_last);

 private:
  /// The finding's stem, or nothing if the case could not be shrunk.
  std::optional<std::string> file(const Reported& waiting) const;
  Reported confirm(const Reported& waiting) const;
  bool is_same_fault(const Path& file, const Reported& reported) const;
  RunSettings settings_for(bool sanitized) const;

  const CampaignFolder& folder_;
  RunSettings settings_;
  Filed filed_;
  std::map<std::string, std::string> stems_;
  std::set<std::string> put_off_;
};

}  // namespace tensorlaws
