// Every split depth, on every number of threads. The judge checks that the pieces really ran.
#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <future>
#include <latch>

#include "case/word.h"
#include "generate/generate.h"
#include "judge/specified.h"
#include "ops/kernel_inputs.h"
#include "targets/executors.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

constexpr std::uint32_t kUnwritten = 0x7F800123;

/// A valid request with at least one slot.
Case draw_valid(Choices& choices, std::span<const Op* const> ops, Scale largest) {
  Case request = expanded(generate(
      choices, {.ops = ops, .largest = largest, .spoiled = Often::Never, .split = Often::Always}));
  about(request);
  const Specified specified(request);
  given(!specified.refusal() && specified.slots() > 0);
  return request;
}

void ensure_specified(const Specified& specified, const Values& out) {
  for (std::uint64_t slot = 0; slot < out.size(); ++slot) {
    ENSURE(bits_of(out[slot]) != kUnwritten &&
           specified.same(slot, out[slot], specified.word(slot)));
  }
}

void check_every_depth(std::string_view family) {
  const std::vector<const Op*> ops = ops_of(family);
  const auto property = [&](Choices& choices) {
    Case request = draw_valid(choices, ops, Scale::Medium);
    for (int splits = 0; splits <= Specified(request).window().depth + 2; ++splits) {
      for (const int threads : {1, 2, 3, 8}) {
        request.schedule.splits = splits;
        request.schedule.threads = threads;
        ensure_agreement(request);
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

TEST_CASE("windows and splits that cut anywhere give every slot") {
  const auto property = [](Choices& choices) {
    ensure_agreement(generate(choices, {.spoiled = Often::Never, .split = Often::Always}));
  };
  for_all(property, 15);
}

TEST_CASE("the library's own cut of large work agrees on plain threads") {
  const auto property = [](Choices& choices) {
    const Op& op = *choices.pick(ops_of(choices.pick({"elementwise", "matmul", "lookup"})));
    Case request = generate(choices, {.ops = std::array{&op},
                                      .smallest = Scale::Large,
                                      .largest = Scale::Huge,
                                      .spoiled = Often::Never,
                                      .split = Often::Never});
    request.schedule.threads = choices.pick({2, 3, 8});
    ensure_agreement(request);
  };
  for_all(property, 0.4);
}

TEST_CASE("a piece writes its own range and depends on no other piece") {
  const auto property = [](Choices& choices) {
    const Case request = draw_valid(choices, all_ops(), Scale::Medium);
    const Specified specified(request);
    const int splits = std::min(request.schedule.splits.value(), specified.window().depth);
    const std::uint64_t size = specified.window().slots() >> splits;
    const std::uint64_t number = choices.below(std::uint64_t{1} << splits);
    OnePiece executor(static_cast<std::int64_t>(number));
    Values out(specified.slots(), word_of(kUnwritten));
    run_plan(request.op->plan(request, KernelInputs(request)), request, out,
             {splits, &executor, choices.pick(kernels::instruction_sets())});
    for (std::uint64_t slot = 0; slot < out.size(); ++slot) {
      const bool written = bits_of(out[slot]) != kUnwritten;
      ENSURE(written == (slot / size == number));
      ENSURE(!written || specified.same(slot, out[slot], specified.word(slot)));
    }
  };
  for_all(property, 4);
}

TEST_CASE("one plan runs from many plain threads at once") {
  for_all([](Choices& choices) {
    const Case request = draw_valid(choices, all_ops(), Scale::Medium);
    const Specified specified(request);
    const kernels::Plan plan = request.op->plan(request, KernelInputs(request));
    std::vector<std::future<Values>> outputs;
    for (const std::string_view instruction_set : kernels::instruction_sets()) {
      outputs.push_back(std::async(std::launch::async, [&, instruction_set] {
        PlainThreads executor(1);
        Values out(specified.slots(), word_of(kUnwritten));
        run_plan(plan, request, out, {request.schedule.splits, &executor, instruction_set});
        return out;
      }));
    }
    for (std::future<Values>& out : outputs) ensure_specified(specified, out.get());
  });
}

TEST_CASE("oneTBB gives the same words on 1 2 3 and 8 threads") {
  // Without this it starts no more threads than there are cores.
  const tbb::global_control control(tbb::global_control::max_allowed_parallelism, 8);
  for (const int threads : {1, 2, 3, 8}) {
    const std::unique_ptr<kernels::Executor> executor = kernels::make_executor(threads);
    REQUIRE(executor->threads() == threads);
    // Returns only if that many pieces really run at once.
    std::latch all_running(threads);
    executor->run(threads, [&](std::int64_t /*piece*/) { all_running.arrive_and_wait(); });

    const auto property = [&](Choices& choices) {
      const Case request = draw_valid(choices, all_ops(), Scale::Large);
      const Specified specified(request);
      const int splits = request.schedule.splits.value();
      CountingExecutor counting(*executor);
      Values out(specified.slots(), word_of(kUnwritten));
      run_plan(request.op->plan(request, KernelInputs(request)), request, out, {splits, &counting});
      ENSURE(counting.count() == std::uint64_t{1} << std::min(splits, specified.window().depth));
      ensure_specified(specified, out);
    };
    for_all(property, 0.5);
  }
}

}  // namespace
}  // namespace tensorlaws::testing
