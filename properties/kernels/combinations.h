// Tries every combination of the faults that one request can have.
#pragma once

#include <algorithm>
#include <bit>

#include "engine/spec/spec.h"

namespace tensorlaws::testing {

/// One combination. A builder asks about each fault in the order of the specification.
class RequestErrors {
 public:
  explicit RequestErrors(std::uint32_t bits) : bits_(bits) {}

  bool has(Refusal refusal) {
    const bool present = (bits_ >> asked_++ & 1U) != 0;
    if (present && !first_) first_ = refusal;
    return present;
  }

  /// Chooses among the forms of one fault, differently from one combination to the next.
  template <class T>
  T vary(std::initializer_list<T> forms) const {
    return *(forms.begin() + std::popcount(bits_) % forms.size());
  }

  int asked() const { return asked_; }
  std::optional<Refusal> first() const { return first_; }

 private:
  std::uint32_t bits_;
  int asked_ = 0;
  std::optional<Refusal> first_;
};

/// The faults of constructing one operand. They only add leading axes, so that the sizes that other
/// faults use stay as they are.
struct Operand {
  Operand(RequestErrors& faults, bool has_data)
      : rank(faults.has(Refusal::RankExceeded)),
        capacity(faults.has(Refusal::CapacityExceeded)),
        count(has_data && faults.has(Refusal::ValueCountMismatch)) {}

  Dims shape(Dims dims) const {
    if (capacity) dims.insert(dims.begin(), (1U << 20U) / element_count(dims) + 1);
    if (rank) dims.insert(dims.begin(), std::max<std::size_t>(dims.size() + 1, 5) - dims.size(), 1);
    return dims;
  }

  /// `input` is reused from the combination before, which saves filling megabytes each time.
  template <class Data = Values>
  void fill(Input& input, const Dims& dims) const {
    input.shape = shape(dims);
    if (input.type != dtype_of<typename Data::value_type>()) input.assign(Data());
    input.resize(element_count(input.shape) + (count ? 1 : 0));
  }

  bool rank;
  bool capacity;
  bool count;
};

/// Fills in the request, unless its faults cannot be had at once.
using Builder = bool(RequestErrors&, Case&);

/// Fails unless the oracle and the kernels both give each combination's first refusal.
void enumerate(const Op& op, Builder* build, int fault_count);

}  // namespace tensorlaws::testing
