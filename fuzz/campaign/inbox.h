// Turns the cases that failed in harnesses into findings.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "campaign/folder.h"
#include "engine/run/pool.h"

namespace tensorlaws {

class Inbox {
 public:
  /// Called when a key has shrunk to the finding with this file stem.
  using Filed = std::function<void(const std::string& key, const std::string& stem)>;

  Inbox(const CampaignFolder& folder, RunSettings settings, Filed filed);

  /// Shrinks and saves every pending case. A case is removed only after its finding is saved, so a
  /// kill or an interrupt leaves it for the next run.
  void process();

 private:
  std::string file(const Reported& waiting) const;
  Reported confirm(const Reported& waiting) const;
  bool is_same_fault(const Path& file, const Reported& reported) const;
  RunSettings settings_for(bool sanitized) const;

  const CampaignFolder& folder_;
  RunSettings settings_;
  Filed filed_;
  std::map<std::string, std::string> stems_;
};

}  // namespace tensorlaws
