// Shrinks values, indices and arguments.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "engine/shrink/search.h"
#include "engine/spec/spec.h"
#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

/// If more elements than this remain to be simplified, they are not tried one by one.
constexpr std::size_t kMostTriedAlone = 64;

/// Lower is simpler: +0.0, 1, then by the bits that it takes to write the value.
std::uint64_t complexity(float value) {
  const std::uint32_t bits = bits_of(value);
  if (bits == 0 || value == 1) return bits == 0 ? 0 : 1;
  const std::uint64_t fraction = 23 - std::countr_zero(bits | 1U << 23U);
  const std::uint64_t exponent = std::abs(static_cast<int>(bits >> 23U & 0xFFU) - 127);
  return 2 + (fraction * 256 + exponent) * 2 + (bits >> 31U);
}

std::uint64_t complexity(std::int64_t index) {
  const auto magnitude = static_cast<std::uint64_t>(index);
  return index < 0 ? 1 - magnitude : magnitude;
}

std::vector<float> simpler_than(float value) {
  const std::uint32_t bits = bits_of(value);
  std::vector<float> values{0, 1, -1, 2, float_of(bits & ~kSignBit)};
  for (const std::uint32_t fraction : {0U, 0x400000U, 0x700000U, 0x7F0000U, 0x7FF000U, 0x7FFF00U}) {
    values.push_back(float_of(bits & (0xFF800000 | fraction)));
  }
  values.push_back(float_of((bits & 0x807FFFFF) | bits_of(1)));
  return values;
}

std::vector<std::int64_t> simpler_than(std::int64_t index) {
  return {0, 1, -1, 2, index / 2, index - (index < 0 ? -1 : 1)};
}

/// Offers the simpler forms of one value or number, until none fails. `held` gives what a tensor
/// would make of a value.
template <class T>
void simplify_one(Search& search, T value, const std::function<void(Case&, T)>& set,
                  const std::function<T(T)>& held = std::identity()) {
  const auto fails_as = [&](T simpler) {
    simpler = held(simpler);
    if (complexity(simpler) >= complexity(value) ||
        !search.try_change([&](Case& candidate) { set(candidate, simpler); })) {
      return false;
    }
    value = simpler;
    return true;
  };
  constexpr int kMostRounds = 64;
  for (int round = 0; round < kMostRounds; ++round) {
    if (std::ranges::none_of(simpler_than(value), fails_as)) return;
  }
}

/// `T` is float for a tensor of any float type, or the type of an index.
template <class T>
class DataShrinker {
 public:
  DataShrinker(Search& search, std::size_t input) : search_(search), input_(input) {}

  void run() {
    // Ones first: they make the cells alike, after which most of them can be cut.
    for (const T plain : {T{1}, T{0}}) {
      int failures_left = 48;
      fill(0, data().size(), plain, failures_left);
    }
    std::vector<std::size_t> complex;
    for (std::size_t at = 0; at < data().size() && complex.size() <= kMostTriedAlone; ++at) {
      if (complexity(value_at(at)) > 1) complex.push_back(at);
    }
    if (complex.size() > kMostTriedAlone) return;
    for (const std::size_t at : complex) {
      simplify_one<T>(
          search_, value_at(at), [&](Case& c, T value) { data(c).set(at, element_of(value)); },
          [this](T value) { return held(value); });
    }
  }

 private:
  Elements data() const { return search_.best().request.inputs[input_].elements(); }
  WritableElements data(Case& candidate) const {
    return candidate.request.inputs[input_].elements();
  }

  static T value_of(Element element) {
    if constexpr (std::is_same_v<T, float>)
      return element.as_float();
    else
      return element.as_integer();
  }
  Element element_of(T value) const {
    if constexpr (std::is_same_v<T, float>)
      return rounded(data().type, value);
    else
      return integer_element(data().type, value);
  }
  T held(T value) const {
    if constexpr (std::is_same_v<T, float>) {
      // A program is sent -inf as a mask, but never +inf.
      if (value == INFINITY && search_.best().request.program) return -value;
    }
    return value_of(element_of(value));
  }
  T value_at(std::size_t at) const { return value_of(data()[at]); }

  /// Makes as much of a range `plain` as it can, by halving.
  void fill(std::size_t from, std::size_t to, T plain, int& failures_left) {
    const auto is_worse = [&](std::size_t at) {
      return complexity(value_at(at)) > complexity(plain);
    };
    std::size_t first = from;
    while (first < to && !is_worse(first)) ++first;
    if (failures_left == 0 || first == to) return;
    const auto change = [&, element = element_of(plain)](Case& candidate) {
      for (std::size_t at = first; at < to; ++at) {
        if (is_worse(at)) data(candidate).set(at, element);
      }
    };
    if (search_.try_change(change)) return;
    --failures_left;
    if (to - from == 1) return;
    fill(from, from + (to - from) / 2, plain, failures_left);
    fill(from + (to - from) / 2, to, plain, failures_left);
  }

  Search& search_;
  std::size_t input_;
};

void simplify_list(Search& search, const std::string& name) {
  const auto list = [&](Case& test) -> Integers& {
    return std::get<Integers>(test.request.arguments[name]);
  };
  const auto best = [&]() -> const Integers& {
    return search.best().request.argument<Integers>(name);
  };
  for (std::size_t at = best().size(); at-- > 0;) {
    const bool dropped = search.try_change([&](Case& candidate) {
      list(candidate).erase(list(candidate).begin() + static_cast<std::ptrdiff_t>(at));
      search.refit(candidate);
    });
    if (dropped) continue;
    simplify_one<std::int64_t>(search, best()[at], [&](Case& candidate, std::int64_t value) {
      list(candidate)[at] = value;
    });
  }
}

}  // namespace

void simplify_data(Search& search) {
  for (std::size_t input = 0; input < search.best().request.inputs.size(); ++input) {
    if (is_float(search.best().request.inputs[input].type)) {
      DataShrinker<float>(search, input).run();
    } else {
      DataShrinker<std::int64_t>(search, input).run();
    }
  }
}

void simplify_arguments(Search& search) {
  for (const Parameter& parameter : search.best().request.op->signature().parameters) {
    const std::string& name = parameter.name;
    const Argument argument = search.best().request.arguments.at(name);
    const auto set = [&](Case& candidate, auto value) {
      // `refit` may adjust the other arguments, but must not undo this one.
      candidate.request.arguments[name] = value;
      search.refit(candidate);
      candidate.request.arguments[name] = value;
    };
    if (std::holds_alternative<Integers>(argument)) simplify_list(search, name);
    if (const auto* number = std::get_if<float>(&argument))
      simplify_one<float>(search, *number, set);
    if (const auto* integer = std::get_if<std::int64_t>(&argument)) {
      simplify_one<std::int64_t>(search, *integer, set);
    }
    if (const auto* flag = std::get_if<bool>(&argument); flag != nullptr && *flag) {
      search.try_change([&](Case& candidate) { set(candidate, false); });
    }
  }
}

}  // namespace tensorlaws
