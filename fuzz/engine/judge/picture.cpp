#include "engine/judge/picture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/judge/call.h"
#include "engine/judge/slots.h"
#include "engine/tensor/float_bits.h"
#include "engine/tensor/seeded.h"
#include "extension/environment.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMostRows = 48;
constexpr std::uint64_t kMostColumns = 96;

std::uint64_t ceil_div(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

}  // namespace

std::string draw_wrong_cells(const Case& test, std::size_t output, Runner& runner,
                             const JudgeSettings& judging) {
  const Case whole = expanded(test);
  const Specified all(whole.request);
  if (all.refusal() || all.output(output).slots() == 0) return "";
  const SpecifiedOutput& specified = all.output(output);
  const Job job = job_for(whole, all, runner.declaration());
  Verdict unused;
  const Observation observation = call(job, runner, judging, unused);
  std::vector<Elements> outputs;
  for (const Run& run : observation.runs) {
    if (run.answer == shapes_of(*all.specification())) outputs.push_back(run.outputs[output]);
  }
  if (outputs.empty()) return "";

  // A window, or one long axis, is wrapped.
  const Dims& shape = specified.shape();
  const bool wrapped = whole.request.window || shape.size() < 2;
  const std::uint64_t columns =
      wrapped ? std::min<std::uint64_t>(specified.slots(), 64) : shape.back();
  const std::uint64_t rows = ceil_div(specified.slots(), columns);
  const std::uint64_t tall = ceil_div(rows, kMostRows);
  const std::uint64_t wide = ceil_div(columns, kMostColumns);
  std::vector<std::string> marks(ceil_div(rows, tall),
                                 std::string(ceil_div(columns, wide), kUnjudgedMark));

  const oracle::DefaultEnvironment environment;
  const std::vector<std::uint64_t> slots =
      choose_slots(whole, specified, outputs, judging.budget.steps);
  const Rules rules = runner.declaration().rules_for(*whole.request.op);
  std::uint64_t wrong = 0;
  for (const std::uint64_t slot : slots) {
    const bool right = std::ranges::all_of(outputs, [&](const Elements& got) {
      const bool is_poison = got[slot] == job.poisons.of_output(got.type) ||
                             got[slot] == job.poisons.of_input(got.type);
      return (!is_poison || is_narrow(got.type)) &&
             specified.rule(slot, got[slot], rules) != Ruling::Wrong;
    });
    char& mark = marks[slot / columns / tall][slot % columns / wide];
    mark = right && mark != kWrongMark ? kRightMark : kWrongMark;
    wrong += right ? 0 : 1;
  }
  if (wrong == 0) return "";
  return fmt::format("{} of {} wrong in {}{}{}\n{}\n", wrong, slots.size(),
                     whole.request.window ? "a window of " : "", show(shape),
                     tall * wide > 1 ? fmt::format(", in blocks of {} by {}", tall, wide) : "",
                     fmt::join(marks, "\n"));
}

}  // namespace tensorlaws
