// Every split depth, on every number of threads. The judge checks that the pieces really ran.
#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <future>
#include <latch>

#include "engine/generate/generate.h"
#include "engine/judge/specified.h"
#include "engine/target/executors.h"
#include "engine/target/kernel_binding.h"
#include "engine/tensor/float_bits.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

constexpr std::uint32_t kUnwritten = 0x7F800123;

/// A valid request with at least one slot.
Case draw_valid(Choices& choices, std::span<const Op> ops, Scale largest) {
  Case test = expanded(generate(
      choices,
      {.ops = ops, .largest = largest, .corrupted = Frequency::Never, .split = Frequency::Always}));
  about(test);
  const Specified specified(test.request);
  given(!specified.refusal() && specified.slots() > 0);
  return test;
}

void ensure_specified(const Specified& specified, const Values& out) {
  for (std::uint64_t slot = 0; slot < out.size(); ++slot) {
    ENSURE(bits_of(out[slot]) != kUnwritten &&
           specified.output().same(slot, out[slot], specified.output().value(slot)));
  }
}

void check_every_depth(std::string_view family) {
  const std::vector<Op> ops = built_in_ops().family(family);
  const auto property = [&](Choices& choices) {
    Case test = draw_valid(choices, ops, Scale::Medium);
    for (int splits = 0; splits <= Specified(test.request).output().window().depth + 2; ++splits) {
      for (const int threads : {1, 2, 3, 8}) {
        test.schedule.splits = splits;
        test.schedule.threads = threads;
        ensure_agreement(test);
      }
    }
  };
  for_all(property, 0.2);
}

/// Runs one piece alone and no other.
class OnePiece : public kernels::Executor {
 public:
  explicit OnePiece(std::int64_t number) : number_(number) {}

  int threads() const override { return 1; }
  void run(std::int64_t /*pieces*/, const std::function<void(std::int64_t)>& piece) override {
    piece(number_);
  }

 private:
  std::int64_t number_;
};

TEST_CASE("elementwise kernels agree at every split depth on plain threads") {
  check_every_depth("elementwise");
}

TEST_CASE("matmul kernels agree at every split depth on plain threads") {
  check_every_depth("matmul");
}

TEST_CASE("lookup kernels agree at every split depth on plain threads") {
  check_every_depth("lookup");
}

TEST_CASE("linear and loss kernels agree at every split depth on plain threads") {
  check_every_depth("linear");
  check_every_depth("loss");
}

TEST_CASE("windows and splits that cut anywhere give every slot") {
  const auto property = [](Choices& choices) {
    ensure_agreement(
        generate(choices, {.corrupted = Frequency::Never, .split = Frequency::Always}));
  };
  for_all(property, 15);
}

TEST_CASE("the library's own cut of large work agrees on plain threads") {
  const auto property = [](Choices& choices) {
    const Op op =
        choices.pick(built_in_ops().family(choices.pick({"elementwise", "matmul", "lookup"})));
    Case test = generate(choices, {.ops = std::array{op},
                                   .smallest = Scale::Large,
                                   .largest = Scale::Millions,
                                   .corrupted = Frequency::Never,
                                   .split = Frequency::Never});
    test.schedule.threads = choices.pick({2, 3, 8});
    ensure_agreement(test);
  };
  for_all(property, 0.4);
}

TEST_CASE("a piece writes its own range and depends on no other piece") {
  const auto property = [](Choices& choices) {
    const Case test = draw_valid(choices, built_in_ops().all(), Scale::Medium);
    const Specified specified(test.request);
    const int splits = std::min(test.schedule.splits.value(), specified.output().window().depth);
    const std::uint64_t size = specified.output().window().slots() >> splits;
    const std::uint64_t number = choices.below(std::uint64_t{1} << splits);
    OnePiece executor(static_cast<std::int64_t>(number));
    Values out(specified.slots(), float_of(kUnwritten));
    run_plan(plan_kernel(invocation_of(test), KernelInputs(test.request)), test.request.window, out,
             {splits, &executor, choices.pick(kernels::instruction_sets())});
    for (std::uint64_t slot = 0; slot < out.size(); ++slot) {
      const bool written = bits_of(out[slot]) != kUnwritten;
      ENSURE(written == (slot / size == number));
      ENSURE(!written || specified.output().same(slot, out[slot], specified.output().value(slot)));
    }
  };
  for_all(property, 4);
}

TEST_CASE("one plan runs from many plain threads at once") {
  for_all([](Choices& choices) {
    const Case test = draw_valid(choices, built_in_ops().all(), Scale::Medium);
    const Specified specified(test.request);
    const kernels::Plan plan = plan_kernel(invocation_of(test), KernelInputs(test.request));
    std::vector<std::future<Values>> outputs;
    for (const std::string_view instruction_set : kernels::instruction_sets()) {
      outputs.push_back(std::async(std::launch::async, [&, instruction_set] {
        PlainThreads executor(1);
        Values out(specified.slots(), float_of(kUnwritten));
        run_plan(plan, test.request.window, out,
                 {test.schedule.splits, &executor, instruction_set});
        return out;
      }));
    }
    for (std::future<Values>& out : outputs) ensure_specified(specified, out.get());
  });
}

TEST_CASE("oneTBB gives the same values on 1 2 3 and 8 threads") {
  // Without this it starts no more threads than there are cores.
  const tbb::global_control control(tbb::global_control::max_allowed_parallelism, 8);
  for (const int threads : {1, 2, 3, 8}) {
    const std::unique_ptr<kernels::Executor> executor = kernels::make_executor(threads);
    REQUIRE(executor->threads() == threads);
    // Returns only if that many pieces really run at once.
    std::latch all_running(threads);
    executor->run(threads, [&](std::int64_t /*piece*/) { all_running.arrive_and_wait(); });

    const auto property = [&](Choices& choices) {
      const Case test = draw_valid(choices, built_in_ops().all(), Scale::Large);
      const Specified specified(test.request);
      const int splits = test.schedule.splits.value();
      CountingExecutor counting(*executor);
      Values out(specified.slots(), float_of(kUnwritten));
      run_plan(plan_kernel(invocation_of(test), KernelInputs(test.request)), test.request.window,
               out, {splits, &counting});
      ENSURE(counting.count() == std::uint64_t{1}
                                     << std::min(splits, specified.output().window().depth));
      ensure_specified(specified, out);
    };
    for_all(property, 0.5);
  }
}

}  // namespace
}  // namespace tensorlaws::testing
