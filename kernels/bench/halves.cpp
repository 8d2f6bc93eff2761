// Prints a table of the speed in float16 and in bfloat16, divided by the speed in float32. The
// three take turns on each workload, and a ratio is the median of its rounds.
//
// usage: halves_bench [THREADS [PART_OF_A_NAME [INSTRUCTION_SET]]]
#include <tensorlaws/kernels.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace tensorlaws::bench {
namespace {

using kernels::Half;
using kernels::Plan;
using kernels::Tensor;
using std::int64_t;
using Shape = std::vector<int64_t>;

constexpr auto kLarge = kernels::Capacity::Large;
constexpr int kRounds = 15;
constexpr double kSecondsPerTurn = 0.01;

/// Empty for float32.
using Type = std::optional<Half>;
constexpr std::array<Type, 3> kTypes{std::nullopt, Half::Float16, Half::BFloat16};

int64_t count_of(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

/// Values that begin on a cache line.
class Buffer {
 public:
  Buffer(Shape shape, Type type)
      : shape_(std::move(shape)),
        type_(type),
        count_(count_of(shape_)),
        memory_(std::aligned_alloc(64, count_ * (type ? 2 : 4) / 64 * 64 + 64), std::free) {}

  Tensor tensor() const {
    if (type_) return {.shape = shape_, .halves = kernels::Halves{*type_, as<std::uint16_t>()}};
    return {shape_, as<float>()};
  }

  void write(const Plan& plan, const kernels::Options& options = {}) const {
    if (type_) return plan.run(*type_, as<std::uint16_t>(), options);
    plan.run(as<float>(), options);
  }

 private:
  template <class T>
  std::span<T> as() const {
    return {static_cast<T*>(memory_.get()), count_};
  }

  Shape shape_;
  Type type_;
  std::size_t count_;
  std::shared_ptr<void> memory_;
};

struct Workload {
  std::string name;
  /// The second is ignored by an op of one input.
  std::array<Shape, 2> inputs;
  std::function<Plan(const Tensor&, const Tensor&)> plan;
};

std::string text_of(const Shape& shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "[" : ",") + std::to_string(size);
  return text + "]";
}

void add_products(std::vector<Workload>& all) {
  const auto add = [&](const std::string& op, auto planner, const Shape& left, const Shape& right) {
    all.push_back({op + " " + text_of(left) + " " + text_of(right),
                   {left, right},
                   [=](const Tensor& a, const Tensor& b) { return planner(a, b, kLarge); }});
  };
  constexpr std::array<int64_t, 3> kSides[]{
      {64, 64, 64},  {256, 256, 256}, {1024, 1024, 1024}, {2048, 2048, 2048}, {2048, 64, 2048},
      {1, 512, 256}, {1, 4096, 4096}, {8, 2048, 2048},    {24, 2048, 2048},   {2048, 2048, 8}};
  for (const auto& [m, k, n] : kSides) {
    add("matmul", kernels::matmul, {m, k}, {k, n});
    add("matmul_nt", kernels::matmul_nt, {m, k}, {n, k});
    add("matmul_tn", kernels::matmul_tn, {k, m}, {k, n});
  }
  add("matmul", kernels::matmul, {32, 128, 64}, {32, 64, 128});
  add("matmul", kernels::matmul, {1000, 16, 16}, {1000, 16, 16});
}

/// The other ops, on a square matrix.
void add_others(std::vector<Workload>& all, int64_t side) {
  using enum kernels::Elementwise;
  using X = const Tensor&;
  const Shape square{side, side};
  const auto add = [&](const std::string& op, const Shape& second, const auto& plan) {
    all.push_back({op + " " + text_of(square), {square, second}, plan});
  };
  const auto apply = [](kernels::Elementwise operation) {
    return [=](X a, X b) { return kernels::elementwise(operation, a, b, {}, kLarge); };
  };
  add("add", square, apply(Add));
  add("mul by a row", {side}, apply(Mul));
  add("relu_left", {}, apply(ReluLeft));
  add("exp_left", {}, apply(ExpLeft));
  add("sum_dims 0", {}, [](X a, X) { return kernels::sum_dims(a, Shape{0}, false, kLarge); });
  add("sum_dims 1", {}, [](X a, X) { return kernels::sum_dims(a, Shape{1}, false, kLarge); });
  add("sum", {}, [](X a, X) { return kernels::sum(a, kLarge); });
  add("reshape", {}, [](X a, X) { return kernels::reshape(a, Shape{-1}, kLarge); });
  add("transpose", {}, [](X a, X) { return kernels::transpose(a, 0, 1, kLarge); });
  add("slice by 2", {}, [=](X a, X) { return kernels::slice(a, 1, 0, side, 2, kLarge); });
  add("narrow_backward", {}, [=](X a, X) {
    return kernels::narrow_backward(a, 1, 0, side, Shape{side, 2 * side}, kLarge);
  });

  const auto indices = std::make_shared<std::vector<int64_t>>(side * side);
  std::mt19937_64 random;
  std::ranges::generate(*indices, [&] { return random() % side; });
  const auto rows = [=] { return std::span<const int64_t>(*indices).first(side); };
  const auto cells = [=] { return std::span<const int64_t>(*indices); };
  add("index_select", {}, [=](X a, X) { return kernels::index_select(a, 0, rows(), kLarge); });
  add("index_select_backward", {},
      [=](X a, X) { return kernels::index_select_backward(a, 0, rows(), square, kLarge); });
  add("gather", {}, [=](X a, X) { return kernels::gather(a, 1, {square, cells()}, kLarge); });
  add("gather_backward", {},
      [=](X a, X) { return kernels::gather_backward(a, 1, {square, cells()}, square, kLarge); });
}

Buffer random_input(const Shape& shape, Type type) {
  std::vector<float> values(count_of(shape));
  std::minstd_rand random;
  std::ranges::generate(values, [&] { return static_cast<float>(random()) * 0x1p-29F - 2; });
  Buffer input(shape, type);
  input.write(kernels::reshape({shape, values}, shape, kLarge));
  return input;
}

/// A workload with all its tensors in one type.
class Prepared {
 public:
  Prepared(const Workload& workload, Type type)
      : first_(random_input(workload.inputs[0], type)),
        second_(random_input(workload.inputs[1], type)),
        plan_(workload.plan(first_.tensor(), second_.tensor())),
        output_({static_cast<int64_t>(plan_.cells())}, type) {}

  /// One thread is timed by its own clock, which other programs disturb less.
  double seconds_per_run(const kernels::Options& options) const {
    const auto now = [&] {
      timespec time{};
      clock_gettime(options.executor->threads() == 1 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC,
                    &time);
      return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
    };
    output_.write(plan_, options);  // Warms the caches.
    const double start = now();
    for (int runs = 1;; runs *= 2) {
      for (int run = runs / 2; run < runs; ++run) output_.write(plan_, options);
      if (const double spent = now() - start; spent >= kSecondsPerTurn) return spent / runs;
    }
  }

 private:
  Buffer first_;
  Buffer second_;
  Plan plan_;
  Buffer output_;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void print_row(const Workload& workload, const kernels::Options& options) {
  const std::array<Prepared, 3> prepared{
      {{workload, kTypes[0]}, {workload, kTypes[1]}, {workload, kTypes[2]}}};
  std::array<std::vector<double>, 3> columns;
  for (int round = 0; round < kRounds; ++round) {
    const double seconds = prepared[0].seconds_per_run(options);
    columns[0].push_back(seconds * 1e6);
    for (const int half : {1, 2}) {
      columns[half].push_back(seconds / prepared[half].seconds_per_run(options));
    }
  }
  std::printf("| `%s` | %.1f | %.2f | %.2f |\n", workload.name.c_str(), median(columns[0]),
              median(columns[1]), median(columns[2]));
  std::fflush(stdout);
}

void print_table(const std::vector<std::string>& arguments) {
  const auto argument = [&](std::size_t at, const char* otherwise) {
    return at < arguments.size() ? arguments[at] : otherwise;
  };
  const auto executor = kernels::make_executor(std::stoi(argument(0, "1")));
  const std::string instruction_set = argument(2, "");
  std::vector<Workload> workloads;
  add_products(workloads);
  for (const int64_t side : {256, 1024, 4096}) add_others(workloads, side);
  std::puts("| Work | float32, µs | float16 | bfloat16 |\n|---|--:|--:|--:|");
  for (const Workload& workload : workloads) {
    if (workload.name.find(argument(1, "")) == std::string::npos) continue;
    print_row(workload, {.executor = executor.get(), .instruction_set = instruction_set});
  }
}

}  // namespace
}  // namespace tensorlaws::bench

int main(int count, char** arguments) {
  try {
    tensorlaws::bench::print_table({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\nusage: halves_bench [THREADS [PART_OF_A_NAME [INSTRUCTION_SET]]]\n",
                 error.what());
    return 2;
  }
}
