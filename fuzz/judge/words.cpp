#include "judge/words.h"

#include <algorithm>
#include <cmath>

#include "case/word.h"
#include "judge/conduct.h"
#include "judge/diagnose.h"
#include "judge/slots.h"
#include "storage/model.h"
#include "storage/refinement.h"

namespace tensorlaws {
namespace {

/// The program builds real trees, which is too slow for more.
constexpr std::uint64_t kMaxProgramElements = 1 << 10;
constexpr double kMaxProgramSteps = 1 << 13;

std::string show_demand(const Ruling& ruling) {
  if (ruling.order_proof) return " in every order";
  if (!ruling.bound) return "";
  return fmt::format(", and the rules admit {} to {}", ruling.bound->least, ruling.bound->most);
}

class WordCheck {
 public:
  WordCheck(const Trial& trial, Excuses& excuses)
      : trial_(trial), request_(trial.job.request), specified_(trial.specified), excuses_(excuses) {
    if (request_.expect) expected_ = (*request_.expect)->values;
    const auto is_small = [](const Input& input) {
      return data_size(input) <= kMaxProgramElements;
    };
    if (!request_.large && std::ranges::all_of(request_.inputs, is_small) &&
        specified_.slots() <= kMaxProgramElements && specified_.steps() <= kMaxProgramSteps) {
      program_ =
          specified_.output().by_program(specified_.window(), request_.schedule.splits.value_or(0));
    }
  }

  void run(const Effort& effort, Verdict& verdict) {
    verdict.finding = find_poison();
    if (verdict.finding && !effort.diagnoses) return;
    std::vector<std::span<const float>> claims;
    claims.reserve(trial_.runs.size() + 1);
    for (const Run& run : trial_.runs) claims.push_back(run.output);
    if (request_.expect) claims.push_back(expected_);
    const std::vector<std::uint64_t> slots =
        choose_slots(request_, specified_, claims, effort.steps);
    verdict.sampled = slots.size() < specified_.slots();
    for (auto slot = slots.begin(); slot != slots.end() && !verdict.finding; ++slot) {
      ++verdict.cells;
      verdict.finding = check_target(*slot, verdict);
      if (!verdict.finding) verdict.finding = check_oracle(*slot);
    }
    if (!verdict.finding) {
      verdict.unsteady = is_unsteady();
    } else if (effort.diagnoses && failed_ != nullptr) {
      diagnose_run(slots, *verdict.finding);
    }
  }

 private:
  bool is_poison(float word) const { return bits_of(word) == trial_.job.poison; }

  bool is_excused(Kind kind, std::uint64_t slot, float got) {
    return !excuses_.empty() && excuses_.cover(kind, WrongWord{slot, specified_.word(slot), got});
  }

  bool is_unwritten(std::uint64_t slot, float got) const {
    // A huge case's inputs were not searched for the poison.
    const bool may_be_right = !std::isnan(got) || request_.huge;
    return is_poison(got) && !(may_be_right && specified_.rule(slot, got, trial_.rules).is_right());
  }

  Finding blame(const Run& run, std::uint64_t slot, Finding finding) {
    failed_ = &run;
    failed_slot_ = slot;
    finding.variant = distinguish(run, trial_.runs);
    if (slot < specified_.cells()) finding.cell = specified_.window().base + slot;
    return finding;
  }

  std::optional<Finding> find_poison() {
    for (const Run& run : trial_.runs) {
      for (std::uint64_t slot = 0; slot < run.output.size(); ++slot) {
        const float got = run.output[slot];
        if (!is_poison(got) || !is_unwritten(slot, got) || is_excused(Kind::Unwritten, slot, got))
          continue;
        return blame(run, slot,
                     {Kind::Unwritten,
                      {specified_.show_slot(slot) +
                       " was not written, or holds poison from outside an input"}});
      }
    }
    return std::nullopt;
  }

  std::optional<Finding> check_target(std::uint64_t slot, Verdict& verdict) {
    for (const Run& run : trial_.runs) {
      const float got = run.output[slot];
      const Ruling ruling = specified_.rule(slot, got, trial_.rules);
      if (ruling.is == Ruling::Is::Undecided && &run == &trial_.runs.front()) ++verdict.undecided;
      // Any poison that is still there is a known finding.
      if (!ruling.is_wrong() || is_poison(got) || is_excused(Kind::Value, slot, got)) continue;
      Finding finding = differs(Kind::Value, slot, "{} is {}", got);
      finding.lines.front() += show_demand(ruling);
      return blame(run, slot, std::move(finding));
    }
    return std::nullopt;
  }

  std::optional<Finding> check_oracle(std::uint64_t slot) const {
    if (program_) {
      const int depth = specified_.window().depth;
      const std::optional<float> built =
          oracle::model::observe(depth, *program_, oracle::refinement::route(depth, slot));
      if (!built || !specified_.same(slot, *built, specified_.word(slot))) {
        return differs(Kind::Oracle, slot, "the oracle's program makes {} {}", built.value_or(0));
      }
    }
    if (request_.expect && !specified_.same(slot, expected_[slot], specified_.word(slot))) {
      return differs(Kind::Expect, slot, "the file expects {} to be {}", expected_[slot]);
    }
    return std::nullopt;
  }

  Finding differs(Kind kind, std::uint64_t slot, fmt::format_string<std::string, std::string> claim,
                  float got) const {
    const float word = specified_.word(slot);
    Finding finding{.kind = kind,
                    .lines = {fmt::format(claim, specified_.show_slot(slot), show(got)) +
                              "; the specification gives " + show(word)},
                    .specified = word,
                    .got = got};
    if (slot < specified_.cells()) finding.cell = specified_.window().base + slot;
    return finding;
  }

  bool is_unsteady() const {
    const Run& last = trial_.runs.back();
    for (std::uint64_t slot = 0; last.variant.again && slot < last.output.size(); ++slot) {
      if (!specified_.same(slot, last.output[slot], trial_.runs.front().output[slot])) return true;
    }
    return false;
  }

  void diagnose_run(std::vector<std::uint64_t> slots, Finding& finding) {
    if (!std::ranges::binary_search(slots, failed_slot_)) {
      slots.insert(std::ranges::lower_bound(slots, failed_slot_), failed_slot_);
    }
    std::vector<WrongWord> wrong;
    for (const std::uint64_t slot : slots) {
      const float got = failed_->output[slot];
      const bool unwritten = is_unwritten(slot, got);
      if ((unwritten || specified_.rule(slot, got, trial_.rules).is_wrong()) &&
          !is_excused(unwritten ? Kind::Unwritten : Kind::Value, slot, got)) {
        wrong.push_back({slot, specified_.word(slot), got});
      }
    }
    finding.diagnosis = diagnose(trial_, slots, wrong, finding.kind);
  }

  const Trial& trial_;
  const Case& request_;
  const Specified& specified_;
  Excuses& excuses_;
  std::span<const float> expected_;
  std::optional<oracle::Array<float>> program_;
  const Run* failed_ = nullptr;
  std::uint64_t failed_slot_ = 0;
};

}  // namespace

void check_words(const Trial& trial, const Effort& effort, Excuses& excuses, Verdict& verdict) {
  WordCheck(trial, excuses).run(effort, verdict);
}

}  // namespace tensorlaws
