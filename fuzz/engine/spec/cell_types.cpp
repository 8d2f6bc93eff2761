#include "engine/spec/cell_types.h"

#include <cmath>

namespace tensorlaws {
namespace {

class Store {
 public:
  Store(const CellTypes& types, const Rules& rules, Admitted& narrow)
      : types_(types), rules_(rules), narrow_(narrow) {}

  Element value(Element wide) {
    const float result = types_.stored(wide.as_float()).as_float();
    add_side_effects({wide.as_float(), wide.as_float()});
    if (result == 0 && rules_.allows(Allowance::ZeroSign)) narrow_.add_both_zeros();
    return result;
  }

  std::optional<Interval> interval(const Interval& wide) {
    add_side_effects(wide);
    return stored(wide, types_);
  }

 private:
  void add_side_effects(const Interval& wide) {
    for (const float end : {wide.least, wide.most}) {
      // Casts that saturate finite values disagree on infinite ones.
      const float result =
          std::isinf(end) ? round_to(types_.out, end) : types_.stored(end).as_float();
      // Casts do not keep a NaN's bits, even in a copy.
      narrow_.any_nan |= std::isnan(result);
      if (std::isinf(end) && types_.overflow == Overflow::Saturate)
        narrow_.other_values.emplace_back(result);
    }
    const float normal = smallest_normal(types_.out);
    const bool is_zero = wide.least == 0 && wide.most == 0;
    if (rules_.allows(Allowance::FlushNarrow) && is_narrow(types_.out) && !is_zero &&
        wide.least < normal && wide.most > -normal) {
      narrow_.add_both_zeros();
    }
  }

  const CellTypes& types_;
  const Rules& rules_;
  Admitted& narrow_;
};

}  // namespace

DType CellTypes::narrowest_operand() const {
  const DType narrower = format_of(left).precision() <= format_of(right).precision() ? left : right;
  return is_narrow(narrower) ? narrower : out;
}

CellTypes cell_types(const Request& request, std::array<std::size_t, 2> operands) {
  const auto type_of = [&](std::size_t input) {
    const bool is_value = input < request.inputs.size() && is_float(request.inputs[input].type);
    return is_value ? request.inputs[input].type : default_out_type(request);
  };
  return {type_of(operands[0]), type_of(operands[1]), request.out_type, request.overflow};
}

std::optional<Interval> stored(const Interval& wide, const CellTypes& types) {
  // Rounding is monotonic, but for the NaN that a type without infinity has past each end.
  const auto end = [&](float value) {
    const float result = types.stored(value).as_float();
    return std::isnan(result) ? std::copysign(largest_finite(types.out), value) : result;
  };
  const bool is_all_nan =
      types.stored(wide.least).is_nan() && types.stored(wide.most).is_nan() && !wide.holds(0);
  if (is_all_nan) return std::nullopt;
  return Interval{end(wide.least), end(wide.most)};
}

Admitted stored(const Admitted& wide, const CellTypes& types, const Rules& rules) {
  Admitted narrow{
      .any_nan = wide.any_nan, .undecided = wide.undecided, .order_proof = wide.order_proof};
  Store store(types, rules, narrow);
  if (wide.exact) narrow.exact = store.value(*wide.exact);
  if (wide.interval) narrow.interval = store.interval(*wide.interval);
  narrow.too_wide =
      wide.too_wide && narrow.interval && narrow.interval->least < narrow.interval->most;
  for (const Element other : wide.other_values) {
    const Element result = store.value(other);
    narrow.other_values.push_back(result);
  }
  for (const Interval& other : wide.other_intervals) {
    if (const std::optional<Interval> result = store.interval(other))
      narrow.other_intervals.push_back(*result);
  }
  return narrow;
}

}  // namespace tensorlaws
