#pragma once

#include <cfenv>

namespace tensorlaws::oracle {

/// Holds this thread to rounding to nearest, with subnormals, while it lives. Merely loading a
/// library built with -ffast-math can change both, and the oracle's words with them.
class DefaultEnvironment {
 public:
  DefaultEnvironment() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultEnvironment() { std::fesetenv(&callers_); }
  DefaultEnvironment(const DefaultEnvironment&) = delete;
  DefaultEnvironment& operator=(const DefaultEnvironment&) = delete;

 private:
  std::fenv_t callers_{};
};

}  // namespace tensorlaws::oracle
