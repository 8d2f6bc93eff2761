// Uses every public name of the released kernels.h, executor.h and check.h, and some of the
// oracle's.
#include <tensorlaws/check.h>
#include <tensorlaws/executor.h>
#include <tensorlaws/kernels.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iostream>
#include <vector>

#include "extension/environment.h"
#include "tensor/core.h"
#include "tensor/reduction.h"

namespace {

namespace kernels = tensorlaws::kernels;
using Floats = std::vector<float>;
using Integers = std::vector<std::int64_t>;

int failures = 0;

void expect(bool holds, int line) {
  if (holds) return;
  std::cerr << "line " << line << " does not hold\n";
  ++failures;
}
#define EXPECT(...) expect(__VA_ARGS__, __LINE__)

class InOrder : public kernels::Executor {
 public:
  int threads() const override { return 1; }
  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override {
    for (std::int64_t at = 0; at < pieces; ++at, ++count) piece(at);
  }
  int count = 0;
};

Floats result(const kernels::Plan& plan) {
  Floats out(plan.cells());
  plan.run(out);
  return out;
}

const Integers kSquare{2, 2};
const Floats kValues{1, 2, 3, 4};

void use_the_ops() {
  using namespace kernels;
  const Tensor x{.shape = kSquare, .values = kValues};
  const Integers row{1, 2};
  const Integers two{2};
  const Tensor first_row{row, std::span(kValues).first(2)};
  const std::array<std::int32_t, 2> rows{1, 0};
  const Integers picks{1, 1, 0, 1};
  const Index index{.shape = kSquare, .entries = Entries(std::span(picks))};

  EXPECT(result(elementwise(Elementwise::Add, x, x)) == Floats{2, 4, 6, 8});
  EXPECT(result(elementwise(Elementwise::Descend, x, x,
                            Scalars{.scale = 0, .count = 0, .single = false, .lr = 2},
                            Capacity::Large)) == Floats{-1, -2, -3, -4});
  EXPECT(result(matmul(x, x, Capacity::Specified)) == Floats{7, 10, 15, 22});
  EXPECT(result(matmul_nt(x, x)) == Floats{5, 11, 11, 25});
  EXPECT(result(matmul_tn(x, x)) == Floats{10, 14, 14, 20});
  EXPECT(result(matmul_backward_left(x, x, kSquare)) == Floats{5, 11, 11, 25});
  EXPECT(result(matmul_backward_right(x, x, kSquare)) == Floats{10, 14, 14, 20});
  EXPECT(result(index_select(x, 0, std::span<const std::int32_t>(rows))) == Floats{3, 4, 1, 2});
  EXPECT(result(index_select_backward(x, 1, std::span<const std::int32_t>(rows), kSquare)) ==
         Floats{2, 1, 4, 3});
  EXPECT(result(gather(x, 1, index, Capacity::Large, &default_executor())) == Floats{2, 2, 3, 4});
  EXPECT(result(gather_backward(x, 1, index, kSquare)) == Floats{0, 3, 3, 4});
  EXPECT(result(sum(x)) == Floats{10});
  EXPECT(result(sum_dims(x, Axes(Integers{1}), false)) == Floats{3, 7});
  EXPECT(result(reduce_to(x, Extents(row))) == Floats{4, 6});
  EXPECT(result(sum_to_size(x, row)) == Floats{4, 6});
  EXPECT(result(broadcast_to(first_row, kSquare)) == Floats{1, 2, 1, 2});
  EXPECT(result(permute(x, Integers{1, 0})) == Floats{1, 3, 2, 4});
  EXPECT(result(transpose(x, 0, 1)) == Floats{1, 3, 2, 4});
  EXPECT(result(reshape(x, Integers{-1})) == kValues);
  EXPECT(result(slice(x, 1, 0, 2, 2)) == Floats{1, 3});
  EXPECT(result(narrow(x, 0, 1, 1)) == Floats{3, 4});
  EXPECT(result(kernels::select(x, 1, -1)) == Floats{2, 4});
  EXPECT(result(slice_backward(first_row, 0, 1, 2, 1, kSquare)) == Floats{0, 0, 1, 2});
  EXPECT(result(narrow_backward(first_row, 0, 0, 1, kSquare)) == Floats{1, 2, 0, 0});
  EXPECT(result(select_backward({two, first_row.values}, 1, 0, kSquare)) == Floats{1, 0, 2, 0});
  EXPECT(matmul(x, first_row).refusal() == Refusal::InnerDimensionMismatch);
  EXPECT(name(Refusal::OutOfRange) == "OutOfRange" && static_cast<int>(Refusal::OutOfRange) == 20);
}

void use_a_plan() {
  const kernels::Plan plan = kernels::matmul({kSquare, kValues}, {kSquare, kValues});
  EXPECT(!plan.refusal() && std::ranges::equal(plan.shape(), kSquare));
  InOrder executor;
  Floats out(2);
  plan.build(kernels::Window{.depth = 1, .count = 4, .base = 3}, out,
             kernels::Options{.splits = 1,
                              .executor = &executor,
                              .instruction_set = kernels::instruction_sets().back()});
  EXPECT(out == Floats{22, 0} && executor.count == 2);
  EXPECT(kernels::make_executor(1)->threads() == 1);
}

void use_the_oracle() {
  namespace oracle = tensorlaws::oracle;
  const oracle::DefaultEnvironment environment;
  const oracle::core::Tensor x = oracle::core::construct({2, 2}, kValues).value();
  EXPECT(oracle::core::observe(oracle::reduction::sum(x).value(), 0) == 10.0F);
}

void use_check_kernel() {
  tensorlaws::CheckOptions options;
  options.seed = 3;
  options.cases = 300;
  options.out = "released-findings";
  options.known = "";
  options.command = TENSORLAWS_COMMAND;
  const auto check_copy = [&](std::int64_t most) {
    return tensorlaws::check_kernel(
        R"({"ops": ["reshape"]})",
        [&](const tensorlaws_call& call) {
          std::memcpy(call.output->data, call.inputs[0].data,
                      std::min(tensorlaws_elements(call.output), most) * sizeof(float));
          return 0;
        },
        options);
  };
  const tensorlaws::CheckResult wrong = check_copy(5);
  EXPECT(!wrong && wrong.status == 1 && !wrong.report.empty());
  const tensorlaws::CheckResult right = check_copy(INT64_MAX);
  EXPECT(static_cast<bool>(right));
  EXPECT(tensorlaws::check_kernel("{}", [](const tensorlaws_call&) { return 0; }).status == 2);
  std::cout << right;
}

}  // namespace

int main() {
  use_the_ops();
  use_a_plan();
  use_the_oracle();
  use_check_kernel();
  return failures;
}
