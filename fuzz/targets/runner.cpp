#include "targets/runner.h"

#include <fmt/format.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>

#include "targets/executors.h"

namespace tensorlaws {
namespace {

/// Every core already has a job, so a thread for each core in each job would only be in the way.
class FewThreads : public kernels::Executor {
 public:
  int threads() const override { return inner().threads(); }
  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override {
    inner().run(pieces, piece);
  }

 private:
  /// Made at its first use, so that a plug-in's process has no pool of ours.
  static kernels::Executor& inner() {
    static const std::unique_ptr<kernels::Executor> kExecutor =
        kernels::make_executor(std::min(kernels::default_executor().threads(), 4));
    return *kExecutor;
  }
};

/// A step's buffers. While it lives, AddressSanitizer stops any access to their guards.
class Buffers {
 public:
  Buffers(TensorMemory& memory, const Step& step) : memory_(memory), step_(step) { seal(true); }
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;
  ~Buffers() { seal(false); }

  template <class T>
  std::span<T> at(const Placement& placement) const {
    return {reinterpret_cast<T*>(memory_.address_of(placement.region) + placement.start),
            placement.bytes / sizeof(T)};
  }

  KernelInputs inputs_of(const Case& request) const {
    KernelInputs inputs;
    for (std::size_t number = 0; number < request.inputs.size(); ++number) {
      const Input& input = request.inputs[number];
      const Placement& placement = step_.inputs[number];
      if (std::holds_alternative<Values>(input.data)) {
        inputs.add(input.shape, at<const float>(placement));
      } else if (step_.variant.int32_entries) {
        inputs.add(input.shape, at<const std::int32_t>(placement));
      } else {
        inputs.add(input.shape, at<const std::int64_t>(placement));
      }
    }
    return inputs;
  }

 private:
  void seal(bool sealed) const {
    for (const Placement& placement : step_.inputs) seal(placement, sealed);
    seal(step_.output, sealed);
  }

  void seal(const Placement& placement, bool sealed) const {
    std::byte* data = at<std::byte>(placement).data();
    for (const std::span<std::byte> guard : {std::span(data - placement.before, placement.before),
                                             std::span(data + placement.bytes, placement.after)}) {
      ASAN_UNPOISON_MEMORY_REGION(guard.data(), guard.size());
      if (sealed) ASAN_POISON_MEMORY_REGION(guard.data(), guard.size());
    }
  }

  TensorMemory& memory_;
  const Step& step_;
};

}  // namespace

Reply perform(const Target& target, TensorMemory& memory, const Batch& batch) {
  const std::optional<int> threads = batch.request.schedule.threads;
  PlainThreads plain_threads(threads.value_or(1));
  FewThreads few_threads;
  std::vector<StepResult> results;
  for (const Step& step : batch.steps) {
    const Buffers buffers(memory, step);
    CountingExecutor executor(threads ? static_cast<kernels::Executor&>(plain_threads)
                                      : few_threads);
    try {
      std::string remark;
      Answer answer =
          target.run({batch.request, step.variant, buffers.inputs_of(batch.request), executor,
                      batch.shape, buffers.at<float>(step.output), batch.strides, &remark});
      results.push_back({std::move(answer), executor.count(), std::move(remark)});
    } catch (const std::bad_alloc&) {
      return std::unexpected(Failure{Failure::Kind::Memory, "an allocation failed"});
    } catch (const std::exception& error) {
      return std::unexpected(
          Failure{Failure::Kind::Crash, fmt::format("an exception: {:.1000}", error.what())});
    }
  }
  return results;
}

}  // namespace tensorlaws
