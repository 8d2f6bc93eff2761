// A summary for people, for programs and for CI servers.
#pragma once

#include <string>

#include "engine/run/summary.h"

namespace tensorlaws {

/// The command that shows the finding again. Empty if no command can load its target.
std::string replay_command(const Reported& reported);

/// The block that starts with FAIL.
std::string format_finding(const Reported& reported, bool with_known_entry = false);

std::string format_raw_finding(const Path& file);

/// A harness that fails on bytes, and not on a case that could be shrunk.
struct ByteHarness {
  std::string_view name;
  /// What its input stands for.
  std::string_view subject;
};

inline constexpr std::array kByteHarnesses{
    ByteHarness{"tapes", "a random tape"}, ByteHarness{"fused", "a call of a fused kernel"},
    ByteHarness{"reader", "the case reader, on a file that is no case"}};

/// The one that saved such a file.
const ByteHarness& harness_of(const Path& file);

struct KnownResult {
  const KnownFinding* entry;
  /// The cases that it fits, and those in which it occurred.
  std::uint64_t fits;
  std::uint64_t occurs;
};

std::vector<KnownResult> known_results(const Summary& summary);

/// The known findings, the verdict, the rules, and all that was not judged.
std::string format_totals(const Summary& summary);

/// Every finding, then the totals. Errors are not in it: they go to standard error.
std::string format_text(const Summary& summary);

std::string format_json(const Summary& summary);
std::string format_junit(const Summary& summary);

}  // namespace tensorlaws
