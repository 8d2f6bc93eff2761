#include "engine/target/runner.h"

#include <fmt/format.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "engine/target/crashes.h"
#include "engine/target/executors.h"
#include "engine/target/float_mode.h"
#include "engine/target/gpu/copies.h"

namespace tensorlaws {
namespace {

/// Every core already has a job, so a full thread pool in each job would oversubscribe the machine.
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

/// While it lives, AddressSanitizer stops any access to the guards of a step's buffers.
class SealedGuards {
 public:
  SealedGuards(TensorMemory& memory, const PlacedCall& step) : memory_(memory), step_(step) {
    seal(true);
  }
  SealedGuards(const SealedGuards&) = delete;
  SealedGuards& operator=(const SealedGuards&) = delete;
  ~SealedGuards() { seal(false); }

 private:
  void seal(bool sealed) const {
    for (const Placement& placement : step_.inputs) seal(placement, sealed);
    for (const Placement& placement : step_.outputs) seal(placement, sealed);
  }

  void seal(const Placement& placement, bool sealed) const {
    const std::span<std::byte> all = with_guards(memory_, placement);
    for (const std::span<std::byte> guard :
         {all.first(placement.before), all.last(placement.after)}) {
      ASAN_UNPOISON_MEMORY_REGION(guard.data(), guard.size());
      if (sealed) ASAN_POISON_MEMORY_REGION(guard.data(), guard.size());
    }
  }

  TensorMemory& memory_;
  const PlacedCall& step_;
};

/// Where the target finds a buffer's first element.
using AddressOf = std::function<std::byte*(const Placement&)>;

std::vector<Buffer> buffers_at(const AddressOf& address_of, std::span<const TensorForm> forms,
                               std::span<const Placement> placements) {
  std::vector<Buffer> buffers;
  buffers.reserve(forms.size());
  for (std::size_t at = 0; at < forms.size(); ++at) {
    buffers.push_back(
        {forms[at], {address_of(placements[at]), placements[at].bytes}, placements[at]});
  }
  return buffers;
}

std::optional<FencedBuffer> locate_among(std::span<const Buffer> buffers, TensorMemory& memory,
                                         const std::byte* address) {
  for (const Buffer& buffer : buffers) {
    const std::shared_ptr<const FencedPages>& pages = memory.pages_of(buffer.placement.region);
    if (pages->has_in_a_fence(address))
      return FencedBuffer{buffer.name, buffer.bytes, size_of(buffer.type), pages};
  }
  return std::nullopt;
}

StepResult perform_step(const Target& target, TensorMemory& memory, const Batch& batch,
                        const PlacedCall& step, kernels::Executor& threads) {
  const auto call_at = [&](const AddressOf& address_of) -> StepResult {
    CountingExecutor executor(threads);
    std::vector<Buffer> inputs = buffers_at(address_of, batch.inputs, step.inputs);
    for (Buffer& input : inputs) {
      if (step.variant.int32_indices && !is_float(input.type)) input.type = DType::Int32;
    }
    const std::vector<Buffer> outputs = buffers_at(address_of, batch.outputs, step.outputs);
    const WatchedCall watched([&](const std::byte* address) {
      std::optional<FencedBuffer> buffer = locate_among(inputs, memory, address);
      if (!buffer) buffer = locate_among(outputs, memory, address);
      return buffer ? buffer : target.locate(address);
    });
    const FloatModeWatch mode(target.float_mode());
    StepResult result;
    result.answer =
        target.run({batch.invocation, step.variant, inputs, outputs, batch.has_dummy_outputs,
                    executor, &result.remark, batch.poison, &result.stray_write});
    if (!watched.survived().empty() && result.stray_write.empty())
      throw Failure{.kind = Failure::Kind::Fence, .log = watched.survived()};
    result.pieces = executor.count();
    result.mode_change = mode.change();
    return result;
  };
  if (!target.declaration().on_gpu) {
    const SealedGuards sealed(memory, step);
    return call_at([&](const Placement& at) { return memory.address_of(at.region) + at.start; });
  }
  try {
    GpuCopies copies(memory, step);
    copies.send();
    StepResult result = call_at([&](const Placement& at) { return copies.address_of(at); });
    copies.bring_back();
    return result;
  } catch (const GpuFull&) {
    return {std::unexpected(kUnsupported), 0, kNoRoomOnGpu};
  }
}

/// The steps in the background have all begun when the others start, and go on until those end.
std::vector<StepResult> perform_steps(const Target& target, TensorMemory& memory,
                                      const Batch& batch, kernels::Executor& executor) {
  std::vector<StepResult> results(batch.steps.size());
  const auto perform_one = [&](std::size_t at) {
    results[at] = perform_step(target, memory, batch, batch.steps[at], executor);
  };
  // Only one thread may map memory.
  for (const PlacedCall& step : batch.steps) {
    for (const Placement& buffer : step.buffers()) memory.address_of(buffer.region);
  }
  std::atomic<std::size_t> begun = 0;
  std::vector<std::future<void>> ends;
  std::vector<std::jthread> threads;
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (!batch.steps[at].variant.in_background) continue;
    std::packaged_task<void(std::stop_token)> task([&, at](const std::stop_token& stop) {
      ++begun;
      do {
        perform_one(at);
      } while (!stop.stop_requested());
    });
    ends.push_back(task.get_future());
    threads.emplace_back(std::move(task));
  }
  while (begun < threads.size()) std::this_thread::yield();
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (!batch.steps[at].variant.in_background) perform_one(at);
  }
  for (std::jthread& thread : threads) thread.request_stop();
  for (std::future<void>& end : ends) end.get();
  return results;
}

}  // namespace

Reply perform(const Target& target, TensorMemory& memory, const Batch& batch) {
  const std::optional<int> threads = batch.threads;
  PlainThreads plain_threads(threads.value_or(1));
  FewThreads few_threads;
  kernels::Executor& executor =
      threads ? static_cast<kernels::Executor&>(plain_threads) : few_threads;
  try {
    return perform_steps(target, memory, batch, executor);
  } catch (const Failure& failure) {
    return std::unexpected(failure);
  } catch (const GpuFault& fault) {
    return std::unexpected(Failure{Failure::Kind::Gpu, fmt::format("{:.1000}", fault.what())});
  } catch (const std::bad_alloc&) {
    return std::unexpected(Failure{Failure::Kind::Memory, "an allocation failed"});
  } catch (const std::exception& error) {
    return std::unexpected(
        Failure{Failure::Kind::Crash, fmt::format("an exception: {:.1000}", error.what())});
  }
}

}  // namespace tensorlaws
