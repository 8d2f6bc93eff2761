#include "engine/judge/program_causes.h"

#include <algorithm>
#include <map>

#include "engine/spec/program/contract.h"
#include "engine/spec/program/intervals.h"
#include "engine/spec/program/mistakes.h"
#include "engine/spec/program/outputs.h"
#include "engine/spec/program/points.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

/// Of all the changed programs together: a second or two.
constexpr double kMostDiagnosisCost = 0x1p27;

constexpr std::uint32_t kLongestBlock = 8192;

/// Steps that may have a mistake in common, and what to call them.
struct Suspects {
  std::vector<std::size_t> positions;
  std::uint32_t terms = 0;
  std::string name;
};

std::string_view noun_of(Primitive op) {
  switch (op) {
    case Primitive::Matmul: return "product";
    case Primitive::Sum: return "sum";
    case Primitive::Mean: return "mean";
    case Primitive::Max: return "maximum";
    default: return "softmax";
  }
}

/// Each step alone, and then all that are equally long, as one loop of a kernel would do them.
std::vector<Suspects> suspects_in(const Program& program) {
  std::vector<Suspects> all;
  std::map<std::uint32_t, Suspects> by_length;
  for (std::size_t at = 0; at < program.steps.size(); ++at) {
    const Step& step = program.steps[at];
    if (!combines_terms(step) || program.terms_of(step) == 0) continue;
    const std::uint32_t terms = program.terms_of(step);
    all.push_back(
        {{at}, terms, fmt::format("the {} of {}", noun_of(step.op), counted(terms, "term"))});
    by_length
        .try_emplace(terms, Suspects{{}, terms, "every reduction of " + counted(terms, "term")})
        .first->second.positions.push_back(at);
  }
  for (const auto& [terms, suspects] : by_length) {
    if (suspects.positions.size() > 1) all.push_back(suspects);
  }
  return all;
}

class ProgramCauseSearch {
 public:
  ProgramCauseSearch(const OutputUnderTest& tested, Elements output,
                     std::span<const WrongValue> wrong)
      : tested_(tested), request_(tested.job.test.request), output_(output), wrong_(wrong) {}

  std::vector<Cause> causes() && {
    const Program& program = *request_.program;
    const std::vector<Suspects> all = suspects_in(program);
    for (const Suspects& suspects : all) try_missing_maximum(suspects);
    for (const Suspects& suspects : all) {
      try_lost_tail(suspects);
      try_padding(suspects);
    }
    if (!all.empty()) try_narrow_sums();
    return std::move(causes_);
  }

 private:
  bool has(std::string_view kind) const {
    return std::ranges::count(causes_, kind, &Cause::kind) > 0;
  }

  void add_miscount(std::string kind, std::string text) {
    causes_.push_back(
        {.kind = std::move(kind), .text = std::move(text), .shows_at_any_scale = true});
  }

  bool affords(const Program& changed) {
    spent_ += changed.cost();
    return spent_ < kMostDiagnosisCost && why_too_large(changed).empty();
  }

  /// The changed program must admit the whole output, and say something of each wrong cell. It
  /// must also rule out a right value, since a small change fits any error that is just too large.
  bool explains(const Program& changed) {
    if (!affords(changed)) return false;
    const auto cells =
        evaluate_intervals(changed, request_.inputs, tested_.rules)[tested_.specified.number()];
    const auto ruling_on = [&](std::uint64_t cell) {
      return admit_within((*cells)[cell], output_.type, tested_.rules).rule(output_[cell]);
    };
    for (std::uint64_t cell = 0; cell < cells->size(); ++cell) {
      if (ruling_on(cell) == Ruling::Wrong) return false;
    }
    const auto rules_out_the_right_value = [&](const WrongValue& cell) {
      return admit_within((*cells)[cell.slot], output_.type, tested_.rules).rule(cell.specified) ==
             Ruling::Wrong;
    };
    return std::ranges::any_of(wrong_, rules_out_the_right_value) &&
           std::ranges::all_of(wrong_, [&](const WrongValue& cell) {
             return ruling_on(cell.slot) == Ruling::Right;
           });
  }

  /// Whether one way to evaluate a program gives each wrong cell, or a neighbour of its value.
  bool reproduces(const Program& program, const PointRounding& rounding, int ulps) {
    if (!affords(program)) return false;
    const auto cells =
        evaluate_points(program, request_.inputs, rounding)[tested_.specified.number()];
    return std::ranges::all_of(wrong_, [&](const WrongValue& cell) {
      const float value = round_to(output_.type, static_cast<float>((*cells)[cell.slot]));
      if (std::isnan(value) || std::isnan(cell.got))
        return std::isnan(value) && std::isnan(cell.got);
      const std::int64_t own = ordinal_of(output_.type, cell.got);
      const std::int64_t distance = std::abs(ordinal_of(output_.type, value) - own);
      return distance <= ulps &&
             2 * distance < std::abs(ordinal_of(output_.type, cell.specified) - own);
    });
  }

  void try_lost_tail(const Suspects& suspects) {
    const bool is_one_softmax = suspects.positions.size() == 1 &&
                                is_softmax(request_.program->steps[suspects.positions.front()].op);
    std::uint32_t tried = 0;
    for (std::uint32_t block = kLongestBlock; block >= 1 && !has("missing"); block /= 2) {
      const std::uint32_t kept = block == 1 ? suspects.terms - 1 : suspects.terms / block * block;
      if (kept == 0 || kept == suspects.terms || kept == std::exchange(tried, kept)) continue;
      const std::string loss =
          fmt::format("{} loses its tail: only the first {} count", suspects.name, kept);
      const auto fits = [&](std::uint32_t count) {
        return explains(without_tail(*request_.program, suspects.positions, count));
      };
      if (fits(kept)) {
        // The terms between may be too small to show.
        const bool may_be_one = kept + 1 < suspects.terms && fits(suspects.terms - 1);
        add_miscount("missing", loss + (may_be_one ? ", or all but the last" : ""));
      } else if (is_one_softmax &&
                 explains(with_short_denominator(*request_.program, suspects.positions, kept))) {
        add_miscount("missing", loss + " in its denominator");
      }
    }
  }

  void try_padding(const Suspects& suspects) {
    const auto counts_zeros = [&](std::size_t position) {
      const Primitive op = request_.program->steps[position].op;
      return op != Primitive::Matmul && op != Primitive::Sum;
    };
    if (std::ranges::none_of(suspects.positions, counts_zeros)) return;
    std::uint32_t tried = suspects.terms;
    for (std::uint32_t block = 2; block <= kLongestBlock && !has("padding"); block *= 2) {
      const std::uint32_t length = (suspects.terms + block - 1) / block * block;
      if (length == std::exchange(tried, length)) continue;
      if (!explains(with_padding(*request_.program, suspects.positions, length))) continue;
      add_miscount("padding", fmt::format("{} also counts padding: zeros up to a length of {}",
                                          suspects.name, length));
    }
  }

  void try_missing_maximum(const Suspects& suspects) {
    const Primitive op = request_.program->steps[suspects.positions.front()].op;
    if (has("maximum") || (!is_softmax(op) && op != Primitive::LogSumExp)) return;
    if (reproduces(without_maximum(*request_.program, suspects.positions), {}, 4))
      causes_.push_back(
          {"maximum",
           "the softmax does not subtract its maximum, so its exponentials overflow or vanish"});
  }

  void try_narrow_sums() {
    for (const DType type : {DType::Float16, DType::BFloat16}) {
      if (narrowest_half(*request_.program).value_or(type) != type) continue;
      if (!reproduces(*request_.program, {.running_sums = type}, is_narrow(output_.type) ? 1 : 16))
        continue;
      causes_.push_back({.kind = fmt::format("{}-sum", name(type)),
                         .text = fmt::format("a running sum is kept in {}", name(type)),
                         .is_narrowing = true,
                         .allowance = Allowance::NarrowAccumulator});
    }
  }

  const OutputUnderTest& tested_;
  const Request& request_;
  Elements output_;
  std::span<const WrongValue> wrong_;
  std::vector<Cause> causes_;
  double spent_ = 0;
};

}  // namespace

std::vector<Cause> program_causes_of(const OutputUnderTest& tested, Elements output,
                                     std::span<const WrongValue> wrong) {
  return ProgramCauseSearch(tested, output, wrong).causes();
}

}  // namespace tensorlaws
