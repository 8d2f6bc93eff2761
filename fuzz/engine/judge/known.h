// Findings that a team has accepted. docs/how-to/accept-known-findings.md is the format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/judge/facts.h"
#include "engine/judge/finding.h"
#include "engine/spec/catalogue.h"
#include "engine/support/files.h"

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
  std::vector<Op> ops;
  Kind kind;
  std::optional<Refusal> refusal;
  std::map<std::string, Numbers, std::less<>> where_case;
  std::map<std::string, Numbers, std::less<>> where_cell;
  /// Classes of values. Empty for any.
  std::vector<std::string_view> specified;
  std::vector<std::string_view> got;
};

using KnownFindings = std::vector<KnownFinding>;

/// Throws a UserError that names the file, the place and the cause.
KnownFindings read_known(const Path& path, const Catalogue& ops);

/// An entry that fits a case, and whether its finding occurred there.
struct KnownUse {
  const KnownFinding* entry;
  bool occurred = false;
};

/// The known findings that match one case. The judge asks about each wrong cell, so that a known
/// fault does not hide another in the same output.
class KnownMatches {
 public:
  KnownMatches(const KnownFindings& known, const Case& test, const Specified& specified);

  bool empty() const { return uses_.empty(); }

  /// Whether an entry covers the finding. If so, marks that entry as having occurred.
  bool cover(Kind kind);
  bool cover(Kind kind, const SpecifiedOutput& output, const WrongValue& wrong);

  const std::vector<KnownUse>& uses() const { return uses_; }

 private:
  template <class Covers>
  bool note_uses(Kind kind, const Covers& covers);

  std::vector<KnownUse> uses_;
};

}  // namespace tensorlaws
