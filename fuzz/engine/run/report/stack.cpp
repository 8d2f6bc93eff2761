#include "engine/run/report/stack.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "engine/target/crashes.h"

namespace tensorlaws {
namespace {

constexpr std::size_t kMostNativeFrames = 5;
constexpr std::size_t kMostPythonFrames = 4;

/// The lines that follow the one with the label's last occurrence.
std::vector<std::string_view> lines_after(std::string_view label, std::string_view log) {
  std::vector<std::string_view> lines;
  if (!log.contains(label)) return lines;
  for (const auto line :
       log.substr(log.rfind(label)) | std::views::split('\n') | std::views::drop(1)) {
    lines.emplace_back(line.begin(), line.end());
  }
  return lines;
}

}  // namespace

std::vector<std::string> frames_in(std::string_view log) {
  std::vector<std::string> frames;
  // Each is "/path/mine.so(function+0x4f) [0x7f12]". The last part differs from run to run.
  for (std::string_view line : lines_after(kBacktraceLabel, log)) {
    if (!line.ends_with(']') || frames.size() == kMostNativeFrames) break;
    line = line.substr(0, line.rfind(')') + 1);
    line.remove_prefix(line.rfind('/') + 1);
    const auto is_ours = [&](std::string_view name) { return line.starts_with(name); };
    constexpr std::array kOurModules{"tensorlaws(", "exe(", "libtensorlaws_check.", "_engine."};
    if (!frames.empty() && std::ranges::any_of(kOurModules, is_ours)) break;
    if (!line.empty()) frames.emplace_back(line);
  }
  // As Python's faulthandler writes them.
  constexpr std::string_view kPythonFrame = "  File ";
  const std::size_t most = frames.size() + kMostPythonFrames;
  for (const std::string_view line : lines_after("Current thread ", log)) {
    if (!line.starts_with(kPythonFrame) || line.contains("/tensorlaws/_") || frames.size() == most)
      break;
    frames.emplace_back(line.substr(kPythonFrame.size()));
  }
  return frames;
}

}  // namespace tensorlaws
