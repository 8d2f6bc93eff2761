#include "judge/picture.h"

#include <algorithm>

#include "case/seeded.h"
#include "case/word.h"
#include "extension/environment.h"
#include "judge/call.h"
#include "judge/slots.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMostRows = 48;
constexpr std::uint64_t kMostColumns = 96;

std::uint64_t ceil_div(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

}  // namespace

std::string draw_wrong_cells(const Case& request, Runner& runner, const Effort& effort) {
  const Case whole = expanded(request);
  const Specified specified(whole);
  if (specified.refusal() || specified.slots() == 0) return "";
  const Job job = job_for(whole, specified, runner.declaration());
  Verdict unused;
  const Observation observation = call(job, runner, effort, unused);
  std::vector<std::span<const float>> outputs;
  for (const Run& run : observation.runs) {
    if (run.answer && *run.answer == specified.output().shape) outputs.push_back(run.output);
  }
  if (outputs.empty()) return "";

  // A window, or one long axis, is wrapped.
  const Dims& shape = specified.output().shape;
  const bool wrapped = whole.window || shape.size() < 2;
  const std::uint64_t columns =
      wrapped ? std::min<std::uint64_t>(specified.slots(), 64) : shape.back();
  const std::uint64_t rows = ceil_div(specified.slots(), columns);
  const std::uint64_t tall = ceil_div(rows, kMostRows);
  const std::uint64_t wide = ceil_div(columns, kMostColumns);
  std::vector<std::string> marks(ceil_div(rows, tall),
                                 std::string(ceil_div(columns, wide), kUnjudgedMark));

  const oracle::DefaultEnvironment environment;
  const std::vector<std::uint64_t> slots = choose_slots(whole, specified, outputs, effort.steps);
  std::uint64_t wrong = 0;
  for (const std::uint64_t slot : slots) {
    const bool right = std::ranges::all_of(outputs, [&](std::span<const float> output) {
      return bits_of(output[slot]) != job.poison &&
             !specified.rule(slot, output[slot], runner.declaration().rules_for(*whole.op))
                  .is_wrong();
    });
    char& mark = marks[slot / columns / tall][slot % columns / wide];
    mark = right && mark != kWrongMark ? kRightMark : kWrongMark;
    wrong += right ? 0 : 1;
  }
  if (wrong == 0) return "";
  return fmt::format("{} of {} wrong in {}{}{}\n{}\n", wrong, slots.size(),
                     whole.window ? "a window of " : "", show(shape),
                     tall * wide > 1 ? fmt::format(", in blocks of {} by {}", tall, wide) : "",
                     fmt::join(marks, "\n"));
}

}  // namespace tensorlaws
