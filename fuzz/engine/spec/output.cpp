#include "engine/spec/output.h"

namespace tensorlaws {
namespace {

Admitted admit_cell(const Output& output, std::uint64_t cell, const Rules& rules) {
  if (output.terms && !rules.is_strict()) {
    const std::vector<Term> terms = output.terms(cell);
    if (needs_free_order(terms, rules)) return admit_in_any_order(terms, rules);
  }
  const Element value = output.value_at(cell);
  Admitted admitted = admit_value(value, output.copies, rules);
  if (rules.allows(Allowance::FlushSubnormals) && is_subnormal(value.as_float())) {
    admitted.add_both_zeros();
  }
  return admitted;
}

}  // namespace

Element Output::value_at(std::uint64_t cell) const {
  alignas(std::uint64_t) std::array<std::byte, sizeof(std::uint64_t)> room{};
  const WritableElements row{type, std::span(room).first(size_of(type))};
  values(cell, row);
  return row[0];
}

void Output::admit(std::uint64_t first, const Rules& rules, std::span<Admitted> row) const {
  if (admitted) return admitted(first, rules, row);
  for (Admitted& one : row) one = admit_cell(*this, first++, rules);
}

}  // namespace tensorlaws
