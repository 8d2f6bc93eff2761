#include "engine/target/float_mode.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cfloat>
#include <vector>

#include "engine/tensor/float_bits.h"

namespace tensorlaws {

FloatModeWatch::FloatModeWatch(const std::optional<std::fenv_t>& mode) {
  std::fegetenv(&callers_);
  if (mode) std::fesetenv(&*mode);
  before_ = probe();
}

/// By arithmetic, since no portable call reads the flush mode.
FloatModeWatch::Mode FloatModeWatch::probe() {
  std::fenv_t held{};
  // The target may have made an inexact result trap.
  std::feholdexcept(&held);
  const volatile float one = 1;
  const volatile float least = FLT_TRUE_MIN;
  const volatile float least_normal = FLT_MIN;
  const volatile bool up = one + 0x1.8p-24F > 1;
  const volatile bool down = -one - 0x1.8p-24F < -1;
  const volatile float scaled = least * 0x1p30F;
  const volatile float halved = least_normal / 2;
  const int reported = std::fegetround();
  std::fesetenv(&held);
  return {up && down ? "to nearest"
          : up       ? "upward"
          : down     ? "downward"
                     : "toward zero",
          reported, bits_of(scaled) == 0, bits_of(halved) == 0};
}

std::string FloatModeWatch::change() const {
  const Mode now = probe();
  std::vector<std::string> changes;
  if (now.rounding != before_.rounding) {
    changes.push_back(fmt::format("rounds {}", now.rounding));
  } else if (now.reported_rounding != before_.reported_rounding) {
    changes.emplace_back("rounds long doubles differently");
  }
  if (now.flushes_operands != before_.flushes_operands ||
      now.flushes_results != before_.flushes_results) {
    changes.emplace_back(now.flushes_operands || now.flushes_results ? "flushes subnormals"
                                                                     : "keeps subnormals");
  }
  return changes.empty() ? "" : fmt::format("it now {}", fmt::join(changes, " and "));
}

}  // namespace tensorlaws
