// What every op does between Python's arguments and its result.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "array.h"

namespace tensorlaws::python {

using Threads = std::optional<std::int64_t>;
using Shape = std::vector<std::int64_t>;

/// Lets other Python threads run while it lives, unless the work is so short that taking the GIL
/// back would cost more.
class Unlocked {
 public:
  explicit Unlocked(std::size_t elements);
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_ = nullptr;
};

struct Call {
  const char* op;
  Array first;
  std::optional<Array> second{};
  bool has_index = false;
  /// The other arguments, as ", dim 1". Only a refusal asks for them.
  std::function<nb::str()> others{};

  /// Runs the plan that `make_plan(executor)` gives, into `out` or a new array.
  template <class MakePlan>
  nb::object run(nb::handle out, Threads threads, const MakePlan& make_plan) const {
    kernels::Executor& executor = executor_for(threads);
    const kernels::Plan plan = [&] {
      // Of all planning, only the check of an index takes time.
      const Unlocked unlocked(has_index ? second->size() : 0);
      return make_plan(&executor);
    }();
    return write(plan, out, executor);
  }

 private:
  static kernels::Executor& executor_for(Threads threads);
  nb::object write(const kernels::Plan& plan, nb::handle out, kernels::Executor& executor) const;
  [[noreturn]] void refuse(kernels::Refusal refusal) const;
};

}  // namespace tensorlaws::python
