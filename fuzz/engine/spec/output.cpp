#include "engine/spec/output.h"

namespace tensorlaws {
namespace {

Admitted admit_cell(const Output& output, std::uint64_t cell, const Rules& rules) {
  if (output.terms && !rules.is_strict()) {
    const std::vector<Term> terms = output.terms(cell);
    if (needs_free_order(terms, rules, output.types))
      return admit_in_any_order(terms, rules, output.types);
  }
  const Element value = output.value_at(cell);
  Admitted admitted = admit_value(value, output.copies, rules);
  if (may_flush(value.as_float(), output.copies ? output.types.left : DType::Float32, rules)) {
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

Output with_types_of(const Request& request, Output output) {
  output.types = cell_types(request, output.operands);
  const auto wide = std::make_shared<const Output>(output);
  output.wide = wide;
  output.type = wide->types.out;
  output.copies = false;
  output.values = [wide](std::uint64_t first, WritableElements row) {
    Tensor results(DType::Float32, {});
    results.resize(row.size());
    wide->values(first, results.elements());
    std::uint64_t at = 0;
    for (const float result : results.values()) row.set(at++, wide->types.stored(result));
  };
  output.admitted = [wide](std::uint64_t first, const Rules& rules, std::span<Admitted> row) {
    wide->admit(first, rules, row);
    for (Admitted& one : row) one = stored(one, wide->types, rules);
  };
  if (!wide->error_bound) return output;
  output.error_bound = [wide](std::uint64_t cell, const Rules& rules) {
    const std::optional<Interval> bound = wide->error_bound(cell, rules);
    return bound ? stored(*bound, wide->types) : std::nullopt;
  };
  return output;
}

}  // namespace tensorlaws
