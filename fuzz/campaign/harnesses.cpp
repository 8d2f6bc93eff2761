#include "campaign/harnesses.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <random>

#include "campaign/harness/protocol.h"
#include "engine/run/report/report.h"
#include "engine/spec/spec.h"
#include "engine/support/builds.h"
#include "engine/support/error.h"
#include "engine/support/process.h"
#include "engine/target/channel.h"

namespace tensorlaws {
namespace {

namespace fs = std::filesystem;

Path program_of(std::string_view harness) {
  return sanitized_program(fmt::format("tensorlaws-fuzz-{}", harness));
}

/// A folder for one process, removed with this object.
class Scratch {
 public:
  explicit Scratch(const CampaignFolder& folder)
      : path_(folder.scratch() / fmt::format("{:08x}", std::random_device()())) {
    fs::create_directories(path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const Path& path() const { return path_; }

 private:
  Path path_;
};

/// From libFuzzer's last status line, such as "#512 NEW cov: 900 ft: 2100 corp: ...".
std::optional<Coverage> coverage_in(std::string_view log) {
  log = log.substr(0, log.rfind(" corp: "));
  const auto number_after = [&](std::string_view label) -> std::uint64_t {
    const std::size_t at = log.rfind(label);
    std::uint64_t number = 0;
    if (at != std::string_view::npos) {
      std::from_chars(log.data() + at + label.size(), log.data() + log.size(), number);
    }
    return number;
  };
  const Coverage coverage{number_after(" cov: "), number_after(" ft: ")};
  return coverage.features > 0 ? std::optional(coverage) : std::nullopt;
}

}  // namespace

std::vector<std::string> harnesses_for(const TargetName& target, const Declaration& declared) {
  std::vector<std::string> names;
  // libFuzzer cannot see what runs on a GPU.
  if (target.is_python() || declared.on_gpu || !is_in_build_tree()) return names;
  // The harnesses know only the built-in ops.
  if (!std::ranges::all_of(declared.ops,
                           [](const Op& op) { return includes(built_in_ops().all(), *op); }))
    return names;
  for (const Op& op : declared.ops) {
    if (std::ranges::count(names, op->signature().family) == 0) {
      names.emplace_back(op->signature().family);
    }
  }
  if (declared.splits) names.emplace_back("windows");
  if (!declared.refusals.empty()) names.emplace_back("plans");
  if (target.kind() == TargetName::Kind::Kernels) {
    for (const ByteHarness& harness : kByteHarnesses) names.emplace_back(harness.name);
  }
  for (const std::string& name : names) program_of(name);
  return names;
}

Harness::Harness(const CampaignFolder& folder, const RunSettings& settings, std::string name)
    : folder_(folder), settings_(settings), name_(std::move(name)) {
  fs::create_directories(folder_.corpus(name_));
}

std::size_t Harness::corpus_size() const { return files_in(folder_.corpus(name_), "").size(); }

std::string Harness::inside(const Path& path) const {
  return path.lexically_relative(folder_.root());
}

Harness::End Harness::run(const std::vector<std::string>& arguments, const Path& scratch,
                          const Listener& listener) const {
  const bool fails_on_bytes = std::ranges::count(kByteHarnesses, name_, &ByteHarness::name) > 0;
  const Path out = fails_on_bytes ? folder_.findings() : folder_.pending();
  // libFuzzer's merge gives its arguments to a shell, unquoted. So the harness runs in the folder,
  // by a link that has its name, and the names that the user chose go through the environment.
  const Path program = scratch / fmt::format("tensorlaws-fuzz-{}.link", name_);
  fs::create_symlink(program_of(name_), program);
  std::vector<std::string> command{
      "/usr/bin/env", "--chdir=" + folder_.root().string(),
      fmt::format("{}={}", harness::kTargetVariable, folder_.target().text()),
      fmt::format("{}={}", harness::kKnownVariable,
                  settings_.known_file.empty() ? "" : fs::absolute(settings_.known_file).string()),
      inside(program), std::string(harness::kCampaignFlag),
      fmt::format("{}{}", harness::kOutFlag, inside(out)),
      fmt::format("-artifact_prefix={}/", inside(scratch)),
      fmt::format("-timeout={:.0f}",
                  std::ceil(std::min(settings_.judging.budget.timeout.count(), 1e6))),
      // Leave room for the sanitizer's own memory. As in a worker, only resident pages count.
      fmt::format("-rss_limit_mb={}", (kMemoryLimit >> 20U) + 512), "-malloc_limit_mb=1000000"};
  for (const auto& [option, value] : folder_.overrides().options()) {
    command.push_back(fmt::format("--{}={}", option, value));
  }
  command.insert(command.end(), arguments.begin(), arguments.end());

  auto [socket, childs_end] = make_channel();
  Process process(command, std::exchange(childs_end, {}));
  const auto note_coverage = [&] {
    if (const auto coverage = coverage_in(process.output())) listener.on_coverage(*coverage);
  };
  End end;
  while (!listener.should_stop()) {
    const auto message = receive_message(socket.get(), [&] { return !listener.should_stop(); });
    if (!message) break;
    const Activity activity = parse_activity(*message);
    end.found_something = !activity.hits.empty() || !activity.tally.known_occurs.empty();
    listener.on_activity(activity);
    note_coverage();
    process.bound_output();
    // A harness sends its messages between cases.
    if (listener.is_over()) break;
  }
  const std::string how = process.end();
  note_coverage();
  end.status = process.exit_status();
  const std::string log = process.output();
  end.description = fmt::format("the {} harness ended with {}:\n{}", name_, how,
                                log.substr(log.size() - std::min<std::size_t>(log.size(), 4000)));

  // An input that kills the harness would do so at every start if it stayed in the corpus.
  // libFuzzer names both files by their hash.
  for (const Path& artifact : files_in(scratch, "")) {
    const std::string file = artifact.filename();
    std::error_code ignored;
    if (file.contains('-'))
      fs::remove(folder_.corpus(name_) / file.substr(file.rfind('-') + 1), ignored);
  }
  if (end.status == harness::kCannotSave) throw UserError("{}", end.description);
  return end;
}

std::optional<std::string> Harness::fuzz(const Turn& turn, std::uint32_t seed,
                                         const Listener& listener) const {
  const Scratch scratch(folder_);
  const auto* time = std::get_if<Seconds>(&turn);
  const End end =
      run({fmt::format("-seed={}", seed),
           time != nullptr ? fmt::format("-max_total_time={:.0f}", std::ceil(time->count()))
                           : fmt::format("-runs={}", corpus_size() + std::get<std::uint64_t>(turn)),
           time != nullptr ? "-reload=30" : "-reload=0", inside(folder_.corpus(name_))},
          scratch.path(), listener);
  if (end.status == 0 || end.found_something || listener.should_stop() ||
      (!end.status && listener.is_over()))
    return std::nullopt;
  return end.description;
}

void Harness::minimise(const std::function<bool()>& should_stop) const {
  // Two minimisers at once could each remove the input that the other kept. The lock is released if
  // its process dies.
  const Path corpus = folder_.corpus(name_);
  const Descriptor lock(
      ::open((corpus.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return;

  const std::vector<Path> before = files_in(corpus, "");
  if (before.empty()) return;
  const Scratch scratch(folder_);
  const Path kept = scratch.path() / "kept";
  fs::create_directory(kept);
  // libFuzzer's merge succeeds even if an input crashes. The harness saves that case all the same.
  const End end = run({"-merge=1", "-merge_control_file=" + inside(scratch.path() / "control"),
                       inside(kept), inside(corpus)},
                      scratch.path(),
                      {should_stop, should_stop, [](const Activity&) {}, [](const Coverage&) {}});
  // On a full disk libFuzzer writes empty files, or none, and says nothing.
  const std::vector<Path> survivors = files_in(kept, "");
  if (end.status != 0 || survivors.empty() || fs::space(kept).available < 1 << 20) return;
  // An input from elsewhere is not named by its hash, and survives under that name.
  for (const Path& file : survivors) fs::rename(file, corpus / file.filename());
  for (const Path& file : before) {
    std::error_code ignored;
    if (!std::ranges::binary_search(survivors, kept / file.filename())) fs::remove(file, ignored);
  }
}

}  // namespace tensorlaws
