// The steps that all ops share, from Python's arguments to the result.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "array.h"

namespace tensorlaws::python {

using Threads = std::optional<std::int64_t>;
using Shape = std::vector<std::int64_t>;

/// Releases the GIL until destroyed, unless the work is so short that taking the GIL back would
/// cost more.
class ReleasedGil {
 public:
  explicit ReleasedGil(std::size_t elements);
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  PyThreadState* state_ = nullptr;
};

/// For tensorlaws.reproducible: how the calling thread's ops run from now on, if they are given no
/// `threads`. Work is split for that many threads, even if there are fewer cores to run it.
void set_defaults(Threads threads, std::optional<std::string_view> instruction_set);

/// What `set_defaults` chose.
kernels::Options default_options();

struct Call {
  const char* op;
  Array first;
  std::optional<Array> second{};
  bool has_index = false;
  /// Formats the other arguments, as ", dim 1". Called only for a refusal's message.
  std::function<nb::str()> others{};
  std::optional<Array> third{};
  std::optional<Array> mask{};

  /// Runs the plan that `make_plan(executor)` gives, into `out` or a new array.
  template <class MakePlan>
  nb::object run(nb::handle out, Threads threads, const MakePlan& make_plan) const {
    kernels::Executor& executor = executor_for(threads);
    const kernels::Plan plan = [&] {
      // The only slow part of planning is the bounds check of an index.
      const ReleasedGil released(has_index ? second->size() : 0);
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
