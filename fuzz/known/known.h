// Findings that a team has accepted. docs/known-findings.md is the format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/finding.h"
#include "known/facts.h"
#include "support/files.h"

namespace tensorlaws {

/// `least`, and every `step`th number after it up to `most`.
struct Numbers {
  std::uint64_t least = 0;
  std::uint64_t most = UINT64_MAX;
  std::uint64_t step = 1;

  bool hold(std::uint64_t number) const {
    return least <= number && number <= most && (number - least) % step == 0;
  }
};

struct KnownFinding {
  /// The entry as JSON, without its note. Counts are kept under it.
  std::string label;
  std::string note;
  std::vector<const Op*> ops;
  Kind kind;
  std::optional<Refusal> refusal;
  std::map<std::string, Numbers, std::less<>> where_case;
  std::map<std::string, Numbers, std::less<>> where_cell;
  /// Classes of words. Empty for any.
  std::vector<std::string_view> specified;
  std::vector<std::string_view> got;
};

using KnownFindings = std::vector<KnownFinding>;

/// Throws a UserError that names the file, the place and the cause.
KnownFindings read_known(const Path& path);

/// An entry that fits a case, and whether its finding occurred there.
struct KnownUse {
  const KnownFinding* entry;
  bool occurred = false;
};

/// The entries that fit one case. It is asked about each wrong cell, so that a known fault does not
/// hide another in the same output.
class Excuses {
 public:
  Excuses(const KnownFindings& known, const Case& request, const Specified& specified);

  bool empty() const { return uses_.empty(); }

  /// Whether an entry covers the finding. If so, that has occurred.
  bool cover(Kind kind, const std::optional<WrongWord>& word = std::nullopt);

  const std::vector<KnownUse>& uses() const { return uses_; }

 private:
  const Specified& specified_;
  std::vector<KnownUse> uses_;
};

}  // namespace tensorlaws
