#pragma once

#include <cfenv>
#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tensorlaws::kernels::internal {

/// Sets round-to-nearest, no flushing of subnormals and no traps on this thread, until destroyed.
/// Every piece of work needs its own: a worker thread does not share its caller's mode.
class IeeeMode {
 public:
  IeeeMode(const IeeeMode&) = delete;
  IeeeMode& operator=(const IeeeMode&) = delete;

#if defined(__x86_64__)
  // <cfenv> would also save the x87 unit, which costs more than a small op.
  IeeeMode() : saved_(_mm_getcsr()) {
    if (differs()) _mm_setcsr(kDefault);
  }
  ~IeeeMode() {
    if (differs()) _mm_setcsr(saved_);
  }

 private:
  static constexpr std::uint32_t kDefault = 0x1F80;
  static constexpr std::uint32_t kStatusFlags = 0x3F;

  bool differs() const { return (saved_ & ~kStatusFlags) != kDefault; }

  std::uint32_t saved_;
#else
  IeeeMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~IeeeMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace tensorlaws::kernels::internal
