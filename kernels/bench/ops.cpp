// For tuning: each path of the kernels, planned and run on one thread, with each instruction set.
// A name is op/instruction set/sizes, so --benchmark_filter=matmul/AVX2 picks some.
#include <benchmark/benchmark.h>
#include <tensorlaws/kernels.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace tensorlaws::bench {
namespace {

using std::int64_t;
using Shape = std::vector<int64_t>;

constexpr auto kLarge = kernels::Capacity::Large;

template <class T>
struct Filled {
  Shape shape;
  std::vector<T> data;

  /// Fills it with random integers from 0 to `bound` - 1.
  explicit Filled(Shape sizes, int64_t bound = 8) : shape(std::move(sizes)) {
    data.resize(std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
    std::mt19937_64 random;
    std::ranges::generate(data, [&] { return static_cast<T>(random() % bound); });
  }

  kernels::Tensor tensor() const { return {shape, data}; }
  kernels::Index index() const { return {shape, std::span<const T>(data)}; }
};

class Timer {
 public:
  Timer(benchmark::State& state, std::string_view instruction_set)
      : state_(state), instruction_set_(instruction_set) {}

  int64_t size(int at) const { return state_.range(at); }

  void time(int64_t items, const std::function<kernels::Plan()>& plan) const {
    std::vector<float> out(plan().cells());
    const auto executor = kernels::make_executor(1);
    for ([[maybe_unused]] auto iteration : state_) {
      plan().run(out, {.executor = executor.get(), .instruction_set = instruction_set_});
    }
    state_.SetItemsProcessed(state_.iterations() * items);
  }

 private:
  benchmark::State& state_;
  std::string_view instruction_set_;
};

/// The arguments are m, k and n. An item is a multiplication or an addition.
template <int kGradient>
void product(const Timer& timer) {
  const Filled<float> a({timer.size(0), timer.size(1)});
  const Filled<float> b({timer.size(1), timer.size(2)});
  const Filled<float> g({timer.size(0), timer.size(2)});
  timer.time(2 * std::ssize(a.data) * timer.size(2), [&] {
    if (kGradient == 1)
      return kernels::matmul_backward_left(g.tensor(), b.tensor(), a.shape, kLarge);
    if (kGradient == 2)
      return kernels::matmul_backward_right(g.tensor(), a.tensor(), b.shape, kLarge);
    return kernels::matmul(a.tensor(), b.tensor(), kLarge);
  });
}

/// The arguments are rows and columns. The right input is one broadcast row.
template <kernels::Elementwise kOperation>
void elementwise(const Timer& timer) {
  const Filled<float> a({timer.size(0), timer.size(1)});
  const Filled<float> b({timer.size(1)});
  timer.time(std::ssize(a.data),
             [&] { return kernels::elementwise(kOperation, a.tensor(), b.tensor(), {}, kLarge); });
}

/// The arguments are the sizes before, of and after the indexed axis.
template <bool kPerCell, bool kBackward>
void lookup(const Timer& timer) {
  const Filled<float> x({timer.size(0), timer.size(1), timer.size(2)});
  const Filled<int64_t> picks(kPerCell ? x.shape : Shape{timer.size(1)}, timer.size(1));
  const kernels::Index index = picks.index();
  timer.time(std::ssize(x.data), [&] {
    if (kBackward) {
      return kPerCell
                 ? kernels::gather_backward(x.tensor(), 1, index, x.shape, kLarge)
                 : kernels::index_select_backward(x.tensor(), 1, index.entries, x.shape, kLarge);
    }
    return kPerCell ? kernels::gather(x.tensor(), 1, index, kLarge)
                    : kernels::index_select(x.tensor(), 1, index.entries, kLarge);
  });
}

/// The arguments are rows and columns.
template <int64_t kAxis>
void sum(const Timer& timer) {
  const Filled<float> x({timer.size(0), timer.size(1)});
  timer.time(std::ssize(x.data),
             [&] { return kernels::sum_dims(x.tensor(), Shape{kAxis}, false, kLarge); });
}

void transposition(const Timer& timer) {
  const Filled<float> x({timer.size(0), timer.size(1)});
  timer.time(std::ssize(x.data), [&] { return kernels::transpose(x.tensor(), 0, 1, kLarge); });
}

/// The speed limit of a sum into one cell: a chain of dependent additions, with no loads.
void addition_chain(benchmark::State& state) {
  constexpr int kAdditions = 1 << 16;
  for ([[maybe_unused]] auto iteration : state) {
    float term = 1;
    benchmark::DoNotOptimize(term);
    float total = 0;
    for (int at = 0; at < kAdditions; ++at) total += term;
    benchmark::DoNotOptimize(total);
  }
  state.SetItemsProcessed(state.iterations() * kAdditions);
}
BENCHMARK(addition_chain);

void add(const std::string& op, void (*run)(const Timer&), const std::vector<Shape>& shapes) {
  for (const std::string_view name : kernels::instruction_sets()) {
    auto* const family =
        benchmark::RegisterBenchmark((op + "/" + std::string(name)).c_str(),
                                     [=](benchmark::State& state) { run(Timer(state, name)); });
    for (const Shape& shape : shapes) family->Args(shape);
  }
}

const bool kRegistered = [] {
  const std::vector<Shape> products{{8, 8, 8},          {64, 64, 64},     {250, 250, 250},
                                    {1024, 1024, 1024}, {1, 512, 256},    {1, 4096, 4096},
                                    {8, 2048, 2048},    {24, 2048, 2048}, {2048, 2048, 8}};
  add("matmul", product<0>, products);
  add("matmul_backward_left", product<1>, products);
  add("matmul_backward_right", product<2>, products);
  const std::vector<Shape> matrices{{10000, 3}, {64, 256}, {1024, 1024}, {4096, 4096}};
  add("add", elementwise<kernels::Elementwise::Add>, matrices);
  add("exp_left", elementwise<kernels::Elementwise::ExpLeft>, matrices);
  add("sum_rows", sum<0>, matrices);
  add("sum_lines", sum<1>, matrices);
  add("sum_chain", sum<1>, {{1, 1 << 12}, {1, 1 << 20}, {1, 1 << 24}});
  add("transpose", transposition, matrices);
  const std::vector<Shape> tables{{1, 100000, 1},  {1, 100000, 8}, {1, 1024, 1024},
                                  {1, 8192, 1024}, {64, 128, 64},  {1024, 1024, 1}};
  add("index_select", lookup<false, false>, tables);
  add("gather", lookup<true, false>, tables);
  add("index_select_backward", lookup<false, true>, tables);
  add("gather_backward", lookup<true, true>, tables);
  return true;
}();

}  // namespace
}  // namespace tensorlaws::bench
