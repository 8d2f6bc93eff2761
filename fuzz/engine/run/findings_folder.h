// The folder in which `check` saves its findings.
#pragma once

#include <map>
#include <string>

#include "engine/run/summary.h"

namespace tensorlaws {

/// A failing case is written as soon as it is found, so that a kill loses none. For one thread at a
/// time.
class FindingsFolder {
 public:
  explicit FindingsFolder(Path folder) : folder_(std::move(folder)) {}

  /// Whether a failing case with this `key_of` has been written.
  bool has(const std::string& key) const { return unshrunk_.contains(key); }

  void save_unshrunk(const std::string& key, Reported reported, const std::string& origin);

  /// Saves the summary's findings, and then removes the unshrunk cases. A failure is an error in
  /// the summary.
  void replace_with_shrunk(Summary& summary) const;

 private:
  Path folder_;
  std::map<std::string, Path> unshrunk_;
};

/// Shrinks those of a replay's findings that a killed run left unshrunk, and replaces their files.
void shrink_leftovers(Summary& replayed, const RunSettings& settings);

}  // namespace tensorlaws
