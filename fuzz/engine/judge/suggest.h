#pragma once

#include <set>
#include <span>
#include <string>

#include "engine/judge/known.h"

namespace tensorlaws {

/// What the failing cases of one finding have in common.
class Suggestion {
 public:
  void add(const Finding& finding);
  void add(const Suggestion& other);

  /// An entry for a file of known findings that covers them all. Empty if nothing narrows it.
  std::string entry(std::span<const Op> ops, Kind kind, std::optional<Refusal> refusal) const;

 private:
  void add(const std::string& fact, const Numbers& numbers);

  /// A step of 0 stands for one number.
  std::map<std::string, Numbers> facts_;
  std::set<std::string_view> specified_;
  std::set<std::string_view> got_;
};

}  // namespace tensorlaws
