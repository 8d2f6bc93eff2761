// What every harness has: its options, its reports to a campaign, and a supervisor.
//
// libFuzzer ends its process at a crash, a timeout or a leak, with no hook that could still write
// a case. So the harness forks, and the parent, which sees each input, writes it afterwards.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "campaign/activity.h"
#include "engine/judge/finding.h"
#include "engine/support/files.h"
#include "engine/target/name.h"

namespace tensorlaws::harness {

using InputBytes = std::span<const std::uint8_t>;

struct Options {
  TargetName target;
  Overrides overrides;
  std::shared_ptr<const KnownFindings> known = std::make_shared<KnownFindings>();
  Path out = "findings";
  bool in_campaign = false;
};

/// Saves the input that killed the process.
using CrashHandler = std::function<void(InputBytes, const Finding&)>;

/// Forks. The parent becomes the supervisor, and only the child returns.
void start(int count, char** arguments, const CrashHandler& on_crash);

const Options& options();

/// Only the child loads the target.
Runner& runner();

/// The target's declaration, with the overrides applied. Also available in the supervisor.
const Declaration& declaration();

/// What has not yet been sent to the campaign.
Activity& activity();

/// Sends `activity()` to the campaign, if there is one.
void send_activity();

/// Marks an input as running for the lifetime of this object.
class Running {
 public:
  explicit Running(InputBytes input);
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();
};

/// Ends the process as libFuzzer expects of a failure whose case has been saved.
[[noreturn]] void abort_saved();

/// Runs `save`, and exits with kCannotSave if it throws.
void save_or_exit(const std::function<void()>& save);

}  // namespace tensorlaws::harness
