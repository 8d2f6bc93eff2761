// The mistakes that narrow types invite: in the store, in the sum, and in detours through another
// type.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/judge/diagnose.h"
#include "engine/judge/narrow_sums.h"

namespace tensorlaws {
namespace {

using Cast = float (*)(DType, float);

float cast_to_nearest(DType type, float value) { return round_to(type, value); }

float cast_towards_zero(DType type, float value) {
  if (!std::isfinite(value)) return value;
  const float nearest = round_to(type, std::abs(value), Overflow::Saturate);
  const float cut =
      nearest > std::abs(value) ? value_at_ordinal(type, ordinal_of(type, nearest) - 1) : nearest;
  return std::copysign(cut, value);
}

float cast_ties_away(DType type, float value) {
  const float lower = std::abs(cast_towards_zero(type, value));
  const float upper = value_at_ordinal(type, ordinal_of(type, lower) + 1);
  const bool is_tie = upper - std::abs(value) == std::abs(value) - lower;
  return is_tie ? std::copysign(upper, value) : round_to(type, value);
}

/// `cast` must be monotonic.
Admitted after_cast(Admitted admitted, Cast cast, DType type) {
  const auto cast_ends = [&](Interval& ends) {
    ends = {cast(type, ends.least), cast(type, ends.most)};
  };
  if (admitted.exact) admitted.exact = cast(type, admitted.exact->as_float());
  if (admitted.interval) cast_ends(*admitted.interval);
  for (Element& other : admitted.other_values) other = cast(type, other.as_float());
  std::ranges::for_each(admitted.other_intervals, cast_ends);
  return admitted;
}

class NarrowCauseSearch {
 public:
  NarrowCauseSearch(const OutputUnderTest& tested, std::span<const WrongValue> wrong)
      : tested_(tested), wide_(*tested.specified.spec().wide), types_(wide_.types), wrong_(wrong) {}

  std::vector<Cause> causes() && {
    if (is_narrow(types_.out)) try_stores();
    // A narrow sum overflows too, but the cast is the simpler cause.
    if (!causes_.empty() && causes_.front().kind == "overflow") return std::move(causes_);
    for (const DType type : {DType::Float16, DType::BFloat16}) try_detour(type);
    if (!wide_.terms) return std::move(causes_);
    for (const DType type : kFloatTypes) {
      if (size_of(type) == 2 || type == types_.working_type()) try_sums_in(type);
    }
    return std::move(causes_);
  }

 private:
  std::uint64_t cell_of(const WrongValue& cell) const {
    return tested_.specified.window().base + cell.slot;
  }

  Admitted admitted_by(const Output& output, const WrongValue& cell) const {
    Admitted admitted;
    output.admit(cell_of(cell), tested_.rules, {&admitted, 1});
    return admitted;
  }

  /// Whether each wrong value is what one of the float32 results that `results` gives is stored as.
  template <class Results>
  bool explains(const Results& results, const CellTypes& types) const {
    return std::ranges::all_of(wrong_, [&](const WrongValue& cell) {
      const std::optional<Admitted> wide = results(cell);
      return wide && stored(*wide, types, tested_.rules).holds(cell.got);
    });
  }

  bool explains_by_cast(const Output& output, Cast cast, DType type) const {
    return explains(
        [&](const WrongValue& cell) { return after_cast(admitted_by(output, cell), cast, type); },
        types_);
  }

  void add(std::string kind, std::string text, std::optional<Allowance> allowance = std::nullopt) {
    if (allowance) text += fmt::format(" (the allowance {} admits that)", name(*allowance));
    causes_.push_back({std::move(kind), std::move(text), true, allowance, true});
  }

  void try_stores() {
    CellTypes other = types_;
    const bool saturates = types_.overflow == Overflow::Saturate;
    other.overflow = saturates ? Overflow::NonFinite : Overflow::Saturate;
    if (explains([&](const WrongValue& cell) { return admitted_by(wide_, cell); }, other)) {
      causes_.push_back(
          {"overflow",
           saturates ? "the cast does not saturate, though the target declares that it does"
           : is_float8(types_.out) ? "the cast saturates; if it is meant to, declare saturate"
                                   : "the cast saturates, where it should overflow to infinity"});
    } else if (explains_by_cast(wide_, cast_towards_zero, types_.out)) {
      add("truncated", fmt::format("the result is truncated to {}, instead of rounded to nearest",
                                   name(types_.out)));
    }
    if (causes_.empty() && explains_by_cast(wide_, cast_ties_away, types_.out)) {
      add("ties", "a tie is rounded away from zero, instead of to even");
    }
  }

  /// The request in float32, with each float input cast to the type on its way.
  Request with_inputs_cast(Cast cast, DType type) const {
    Request request = tested_.job.test.request;
    request.out_type = DType::Float32;
    for (Input& input : request.inputs) {
      if (!is_float(input.type)) continue;
      Values values = input.widened();
      for (float& value : values) value = cast(type, value);
      input.assign(values);
    }
    return request;
  }

  void try_detour(DType type) {
    const bool changes_inputs =
        (types_.left != type || types_.right != type) && !tested_.job.test.request.huge;
    const auto fits = [&](Cast cast) {
      if (types_.out != type && explains_by_cast(wide_, cast, type)) return true;
      if (!changes_inputs) return false;
      const Request request = with_inputs_cast(cast, type);
      const Specification specified = specify(request);
      Output output = specified->at(tested_.specified.number());
      output.types = types_;
      return explains_by_cast(output, cast_to_nearest, DType::Float32) ||
             explains_by_cast(output, cast, type);
    };
    if (!fits(cast_to_nearest) && (type == types_.out || !fits(cast_towards_zero))) return;
    const bool multiplies = tested_.job.test.request.op->signature().sums == Sums::Products;
    const bool has_allowance = multiplies && changes_inputs && type == types_.narrowest_operand();
    add(fmt::format("by way of {}", name(type)),
        fmt::format("it computes by way of {}", name(type)),
        has_allowance ? std::optional(Allowance::NarrowOperands) : std::nullopt);
    // A detour through a type that is as precise as the inputs loses little but range.
    const auto is_more_precise = [&](DType input) {
      return format_of(input).precision() > format_of(type).precision();
    };
    causes_.back().shows_at_any_scale =
        is_more_precise(types_.left) || is_more_precise(types_.right);
  }

  bool explains_by_any(const std::vector<NarrowSum>& sums) const {
    const std::vector<Term> first = wide_.terms(cell_of(wrong_.front()));
    return std::ranges::any_of(sums, [&](const NarrowSum& sum) {
      return explains(
          [&](const WrongValue& cell) {
            return &cell == wrong_.data() ? sum(first) : sum(wide_.terms(cell_of(cell)));
          },
          types_);
    });
  }

  void try_sums_in(DType type) {
    if (!is_narrow(type)) return;
    const auto if_it_applies = [&](Allowance allowance, DType admitted) {
      return type == admitted ? std::optional(allowance) : std::nullopt;
    };
    if (explains_by_any(accumulators_of(type))) {
      add(fmt::format("{} sum", name(type)), fmt::format("the sum is kept in {}", name(type)),
          if_it_applies(Allowance::NarrowAccumulator, types_.working_type()));
    }
    if (explains_by_any(partial_sums_of(type, tested_.rules, types_))) {
      add(fmt::format("{} partial sums", name(type)),
          fmt::format("partial sums are rounded to {}", name(type)),
          if_it_applies(Allowance::SplitK, types_.out));
    }
  }

  const OutputUnderTest& tested_;
  const Output& wide_;
  const CellTypes& types_;
  std::span<const WrongValue> wrong_;
  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> narrow_causes_of(const OutputUnderTest& tested,
                                    std::span<const WrongValue> wrong) {
  return NarrowCauseSearch(tested, wrong).causes();
}

}  // namespace tensorlaws
