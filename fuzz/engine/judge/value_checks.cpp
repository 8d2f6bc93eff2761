#include "engine/judge/value_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "engine/judge/call_checks.h"
#include "engine/judge/diagnose.h"
#include "engine/judge/row.h"
#include "engine/judge/slots.h"
#include "storage/model.h"
#include "storage/refinement.h"

namespace tensorlaws {
namespace {

/// The Bend program builds real trees, which is too slow for more elements than this.
constexpr std::uint64_t kMaxProgramElements = 1 << 10;
constexpr double kMaxProgramSteps = 1 << 13;

std::string show_demand(const Admitted& admitted) {
  if (admitted.order_proof) return " in every order";
  if (!admitted.interval || admitted.interval->least == admitted.interval->most) return "";
  return fmt::format(", and the rules admit {} to {}", admitted.interval->least,
                     admitted.interval->most);
}

std::string show_error(Element got, Element specified) {
  if (!is_float(got.type) || !std::isfinite(got.as_float()) || !std::isfinite(specified.as_float()))
    return "";
  const std::int64_t ulps =
      ordinal_of(got.type, got.as_float()) - ordinal_of(got.type, specified.as_float());
  return fmt::format("; it is {} ulp off", fmt::group_digits(std::abs(ulps)));
}

class ValueCheck {
 public:
  ValueCheck(const OutputUnderTest& tested, KnownMatches& matches)
      : tested_(tested),
        test_(tested.job.test),
        specified_(tested.specified),
        matches_(matches),
        poison_(tested.job.poisons.of_output(specified_.spec().type)),
        input_poison_(tested.job.poisons.of_input(specified_.spec().type)),
        row_(specified_, tested.rules) {
    if (test_.expect) expected_ = (**test_.expect)[specified_.number()].elements();
    const auto is_small = [](const Input& input) {
      return data_size(input) <= kMaxProgramElements;
    };
    if (specified_.spec().by_program && !test_.request.large && !test_.request.high_rank &&
        std::ranges::all_of(test_.request.inputs, is_small) &&
        specified_.slots() <= kMaxProgramElements && specified_.steps() <= kMaxProgramSteps) {
      program_ =
          specified_.spec().by_program(specified_.window(), test_.schedule.splits.value_or(0));
    }
  }

  void run(const JudgeSettings& judging, Verdict& verdict) {
    const double steps = judging.budget.steps / static_cast<double>(tested_.job.outputs.size());
    verdict.finding = find_poison(steps);
    if (verdict.finding && !judging.diagnoses) return;
    std::vector<Elements> claims;
    claims.reserve(tested_.runs.size() + 1);
    for (const Run& run : tested_.runs) claims.push_back(tested_.output_of(run));
    if (expected_) claims.push_back(*expected_);
    const std::vector<std::uint64_t> slots = choose_slots(test_, specified_, claims, steps);
    verdict.sampled |= slots.size() < specified_.slots();
    for (std::span rest(slots); !rest.empty() && !verdict.finding;) {
      const std::size_t length = row_.move_to(rest);
      check_row(rest.first(length), claims, verdict);
      rest = rest.subspan(length);
    }
    if (!verdict.finding) verdict.finding = find_repeated_index();
    if (!verdict.finding) {
      verdict.unsteady |= is_unsteady();
      if (test_.request.program)
        verdict.tightness.add(measure_tightness(tested_, judging.tries_strict));
    } else if (judging.diagnoses && failed_ != nullptr) {
      diagnose_run(slots, *verdict.finding);
    }
  }

 private:
  void check_row(std::span<const std::uint64_t> slots, std::span<const Elements> claims,
                 Verdict& verdict) {
    const auto is_all_specified = [this](const Elements& claim) {
      return row_.is_all_specified(claim);
    };
    if (!program_ && std::ranges::all_of(claims, is_all_specified)) {
      verdict.cells += slots.size();
      return;
    }
    for (const std::uint64_t slot : slots) {
      ++verdict.cells;
      check_target(slot, verdict);
      if (!verdict.finding) check_oracle(slot, verdict);
      if (verdict.finding) return;
    }
  }

  WrongValue wrong_value(std::uint64_t slot, Element got) const {
    return {slot, specified_.value(slot).as_float(), got.as_float()};
  }

  bool is_known(Kind kind, std::uint64_t slot, Element got) {
    return !matches_.empty() && matches_.cover(kind, specified_, wrong_value(slot, got));
  }

  bool holds_poison(std::uint64_t slot, Element got) const {
    if (got != poison_ && got != input_poison_) return false;
    // A type of one or two bytes has too few values to keep one back.
    if (size_of(got.type) <= 2) return specified_.rule(slot, got, tested_.rules) == Ruling::Wrong;
    // A NaN poison is in no input, but a huge case's inputs were not searched for it.
    const bool may_be_right = !got.is_nan() || test_.request.huge;
    return !(may_be_right && specified_.admitted(slot, tested_.rules).holds(got));
  }

  /// An entry of either kind covers poison, which can be left in a cell or be computed into it.
  bool is_known_poison(std::uint64_t slot, Element got) {
    const bool is_left = got == poison_ && !tested_.is_all_written;
    return is_known(Kind::Unwritten, slot, got) || (!is_left && is_known(Kind::Value, slot, got));
  }

  Finding in_slot(std::uint64_t slot, Finding finding) const {
    finding.output = specified_.number();
    if (slot < specified_.cells()) finding.cell = specified_.window().base + slot;
    return finding;
  }

  Finding blame(const Run& run, std::uint64_t slot, Finding finding) {
    failed_ = &run;
    failed_slot_ = slot;
    finding.variant = distinguish(run, tested_.runs);
    return in_slot(slot, std::move(finding));
  }

  Finding blame_poison(const Run& run, std::uint64_t slot, Element poison) {
    if (poison != poison_ || tested_.is_all_written)
      return blame(run, slot, differs(Kind::Value, slot, "{} is {}", poison));
    // A wrong byte may well be the poison by chance.
    return blame(run, slot,
                 size_of(poison.type) == 1
                     ? differs(Kind::Unwritten, slot, "{} was not written, or was given {}", poison)
                     : Finding{Kind::Unwritten, {specified_.show_slot(slot) + " was not written"}});
  }

  /// A narrow output may rightly be full of what looks like poison, so that search ends after
  /// `steps` of the oracle.
  std::optional<Finding> find_poison(double steps) {
    for (const Run& run : tested_.runs) {
      const Elements output = tested_.output_of(run);
      for (const Element poison : {poison_, input_poison_}) {
        for (std::uint64_t slot = output.find(poison, 0); slot < output.size();
             slot = output.find(poison, slot + 1)) {
          if (holds_poison(slot, poison) && !is_known_poison(slot, poison))
            return blame_poison(run, slot, poison);
          steps -= static_cast<double>(specified_.spec().steps_per_cell);
          if (steps < 0 && is_narrow(poison.type)) return std::nullopt;
        }
      }
    }
    return std::nullopt;
  }

  std::optional<Finding> find_repeated_index() {
    for (const std::vector<std::uint64_t>& cells : specified_.distinct_cells(tested_.rules)) {
      for (const Run& run : tested_.runs) {
        std::unordered_map<std::uint64_t, std::uint64_t> holders;
        for (const std::uint64_t cell : cells) {
          const Element got = tested_.output_of(run)[cell];
          const auto [first, is_new] = holders.emplace(got.bits, cell);
          if (is_new || is_known(Kind::Value, cell, got)) continue;
          Finding finding = differs(Kind::Value, cell, "{} is {}", got);
          finding.lines = {fmt::format("{} is {}, as is {}; a sort gives each index once",
                                       specified_.show_slot(cell), show(got),
                                       specified_.show_slot(first->second))};
          finding.variant = distinguish(run, tested_.runs);
          return finding;
        }
      }
    }
    return std::nullopt;
  }

  void check_target(std::uint64_t slot, Verdict& verdict) {
    for (const Run& run : tested_.runs) {
      const Element got = tested_.output_of(run)[slot];
      const Ruling ruling = row_.rule(slot, got);
      if (ruling == Ruling::Undecided && &run == &tested_.runs.front()) ++verdict.undecided;
      if (ruling != Ruling::Wrong) continue;
      const bool is_poison = got == poison_ || got == input_poison_;
      if (is_poison ? is_known_poison(slot, got) : is_known(Kind::Value, slot, got)) continue;
      if (is_poison) {
        verdict.finding = blame_poison(run, slot, got);
        return;
      }
      verdict.finding = blame(run, slot, differs(Kind::Value, slot, "{} is {}", got));
      verdict.finding->lines.front() += show_demand(specified_.admitted(slot, tested_.rules));
      if (test_.request.program)
        verdict.finding->lines.front() += show_error(got, specified_.value(slot));
      return;
    }
  }

  void check_oracle(std::uint64_t slot, Verdict& verdict) {
    if (program_) {
      const int depth = specified_.window().depth;
      const std::optional<float> built =
          oracle::model::observe(depth, *program_, oracle::refinement::route(depth, slot));
      const Element stored = specified_.spec().types.stored(built.value_or(0));
      if (!built || !specified_.same(slot, stored, row_.value(slot))) {
        verdict.finding = differs(Kind::Oracle, slot, "the oracle's program makes {} {}", stored);
        return;
      }
    }
    if (expected_ && !specified_.same(slot, (*expected_)[slot], row_.value(slot))) {
      verdict.finding =
          differs(Kind::Expect, slot, "the file expects {} to be {}", (*expected_)[slot]);
    }
  }

  Finding differs(Kind kind, std::uint64_t slot, fmt::format_string<std::string, std::string> claim,
                  Element got) const {
    const Element expected = specified_.value(slot);
    return in_slot(slot, {.kind = kind,
                          .lines = {fmt::format(claim, specified_.show_slot(slot), show(got)) +
                                    (test_.request.program ? "; the reference gives "
                                                           : "; the specification gives ") +
                                    show(expected)},
                          .specified = expected.as_float(),
                          .got = got.as_float(),
                          .type = got.type});
  }

  bool is_unsteady() const {
    if (!tested_.runs.back().variant.again) return false;
    const Elements first = tested_.output_of(tested_.runs.front());
    const Elements second = tested_.output_of(tested_.runs.back());
    for (std::uint64_t slot = 0; slot < first.size(); ++slot) {
      if (!specified_.same(slot, first[slot], second[slot])) return true;
    }
    return false;
  }

  void diagnose_run(std::vector<std::uint64_t> slots, Finding& finding) {
    if (!std::ranges::binary_search(slots, failed_slot_)) {
      slots.insert(std::ranges::lower_bound(slots, failed_slot_), failed_slot_);
    }
    std::vector<WrongValue> wrong;
    for (std::size_t at = 0, row_end = 0; at < slots.size(); ++at) {
      if (at == row_end) row_end += row_.move_to(std::span(slots).subspan(at));
      const std::uint64_t slot = slots[at];
      const Element got = tested_.output_of(*failed_)[slot];
      if (holds_poison(slot, got)
              ? !is_known_poison(slot, got)
              : row_.rule(slot, got) == Ruling::Wrong && !is_known(Kind::Value, slot, got)) {
        wrong.push_back({slot, row_.value(slot).as_float(), got.as_float()});
      }
    }
    finding.diagnosis = diagnose(tested_, tested_.output_of(*failed_), slots, wrong, finding.kind);
  }

  const OutputUnderTest& tested_;
  const Case& test_;
  const SpecifiedOutput& specified_;
  KnownMatches& matches_;
  Element poison_;
  Element input_poison_;
  SpecifiedRow row_;
  std::optional<Elements> expected_;
  std::optional<oracle::Array<float>> program_;
  const Run* failed_ = nullptr;
  std::uint64_t failed_slot_ = 0;
};

}  // namespace

void check_values(const OutputUnderTest& tested, const JudgeSettings& judging,
                  KnownMatches& matches, Verdict& verdict) {
  ValueCheck(tested, matches).run(judging, verdict);
}

}  // namespace tensorlaws
