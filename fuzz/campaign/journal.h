// Keeps the record of one run of a campaign. Thread-safe.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "campaign/folder.h"

namespace tensorlaws {

class Journal {
 public:
  Journal(const CampaignFolder& folder, std::uint64_t seed, const RunSettings& settings,
          bool guided);

  Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

  void note_activity(const Activity& activity);
  void note_coverage(const std::string& harness, const Coverage& coverage);
  void note_finding(const std::string& key, const std::string& stem);

  void note_untried(std::vector<std::string> untried);

  /// A kill loses the counts since the last save, and nothing else.
  void save();
  void save_now_and_then();

  Tally tally();
  /// The cases, judged or not, the tapes, the fused calls and the reader's texts.
  std::uint64_t inputs();
  bool has_hits();

  /// The time, cases, cases a second and coverage.
  std::string status();

 private:
  void add_sample();

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const Path file_;

  std::mutex mutex_;
  RunRecord run_;
  Sample latest_;
  Seconds sample_interval_{1};
};

}  // namespace tensorlaws
