// Every combination of the faults that one request can have gives the first of them, from the
// oracle and from the kernels. The orders are written out here, apart from both.
#include <algorithm>
#include <array>
#include <bit>

#include "ops/kernel_inputs.h"
#include "ops/op.h"
#include "targets/target.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

using enum oracle::Error;

/// One combination. A builder asks about each fault in the order of the specification.
class Faults {
 public:
  explicit Faults(std::uint32_t bits) : bits_(bits) {}

  bool has(Refusal refusal) {
    const bool present = (bits_ >> asked_++ & 1U) != 0;
    if (present && !first_) first_ = refusal;
    return present;
  }

  /// Chooses among the forms of one fault, differently from one combination to the next.
  template <class T>
  T vary(std::initializer_list<T> forms) const {
    return *(forms.begin() + std::popcount(bits_) % forms.size());
  }

  int asked() const { return asked_; }
  std::optional<Refusal> first() const { return first_; }

 private:
  std::uint32_t bits_;
  int asked_ = 0;
  std::optional<Refusal> first_;
};

/// The faults of constructing one operand. They add leading axes, and leave the others' alone.
struct Operand {
  Operand(Faults& faults, bool has_data)
      : rank(faults.has(RankExceeded)),
        capacity(faults.has(CapacityExceeded)),
        count(has_data && faults.has(ValueCountMismatch)) {}

  Dims shape(Dims dims) const {
    if (capacity) dims.insert(dims.begin(), (1U << 20U) / element_count(dims) + 1);
    if (rank) dims.insert(dims.begin(), std::max<std::size_t>(dims.size() + 1, 5) - dims.size(), 1);
    return dims;
  }

  /// `input` is reused from the combination before, which saves filling megabytes each time.
  template <class Data = Values>
  void fill(Input& input, const Dims& dims) const {
    input.shape = shape(dims);
    if (!std::holds_alternative<Data>(input.data)) input.data = Data();
    std::get<Data>(input.data).resize(element_count(input.shape) + (count ? 1 : 0));
  }

  bool rank;
  bool capacity;
  bool count;
};

/// Fills in the request, unless its faults cannot be had at once.
using Builder = bool(Faults&, Case&);

bool build_elementwise(Faults& faults, Case& request) {
  const Operand left(faults, true);
  const Operand right(faults, true);
  const std::uint32_t last = faults.has(IncompatibleBroadcast) ? 3 : 2;
  const std::uint32_t side = faults.has(CapacityExceeded) ? 1024 : 2;
  left.fill(request.inputs[0], {side, 1, 2});
  right.fill(request.inputs[1], {1, side, last});
  return true;
}

/// The two shapes of a forward product. The `wide` one has 1024 rows or columns and no batch.
struct Product {
  Product(Faults& faults, const Operand& wide_faults, const Operand& other_faults,
          bool wide_is_left) {
    const bool wide_is_scalar = faults.has(RankMismatch);
    const bool other_is_scalar = faults.has(RankMismatch);
    const std::uint32_t extra = faults.has(InnerDimensionMismatch) ? 1 : 0;
    const std::uint32_t batch = faults.has(IncompatibleBroadcast) ? 2 : 1;
    const std::uint32_t outer = faults.has(CapacityExceeded) ? 17 : 1;
    wide = {batch, 1024, 2};
    other = {64, 2 + extra, outer};
    output = {64, 1024, 1};
    is_left = wide_is_left;
    scalars = {wide_is_scalar, other_is_scalar};
    // A scalar has no extents to be wrong.
    const auto has_axes = [](const Operand& operand) { return operand.rank || operand.capacity; };
    possible = !(wide_is_scalar && has_axes(wide_faults)) &&
               !(other_is_scalar && has_axes(other_faults)) &&
               !((wide_is_scalar || other_is_scalar) && (extra == 1 || batch == 2 || outer == 17));
  }

  void finish(std::uint32_t more_terms) {
    wide[2] += more_terms;
    other[1] += more_terms;
    for (Dims* dims : {&wide, &other, &output}) {
      if (!is_left) std::swap((*dims)[1], (*dims)[2]);
    }
    if (scalars[0]) wide.clear();
    if (scalars[1]) other.clear();
  }

  Dims wide;
  Dims other;
  Dims output;
  bool is_left;
  std::array<bool, 2> scalars{};
  bool possible;
};

bool build_matmul(Faults& faults, Case& request) {
  const Operand left(faults, true);
  const Operand right(faults, true);
  Product product(faults, left, right, true);
  product.finish(0);
  left.fill(request.inputs[0], product.wide);
  right.fill(request.inputs[1], product.other);
  return product.possible;
}

bool build_matmul_backward(Faults& faults, Case& request) {
  const Operand gradient(faults, true);
  const Operand other(faults, true);
  const Operand wanted(faults, false);
  Product product(faults, wanted, other, request.op->name() == "matmul_backward_left");
  if (faults.has(GradientShapeMismatch)) product.output[0] = faults.vary({63, 1});
  product.finish(faults.has(CapacityExceeded) ? 15 : 0);
  if (!product.possible) return false;
  gradient.fill(request.inputs[0], product.output);
  other.fill(request.inputs[1], product.other);
  request.arguments["input_shape"] = wanted.shape(product.wide);
  return true;
}

/// Counts `dim` from the end, so that an operand's added axes do not move it.
void set_axis(Faults& faults, Case& request) {
  request.arguments["dim"] = faults.has(AxisOutOfBounds) ? faults.vary<std::int64_t>({7, -8}) : -2;
}

void set_entries(Faults& faults, Case& request, std::int64_t extent) {
  auto& entries = std::get<Entries>(request.inputs[1].data);
  entries[1] =
      faults.has(OutOfRange) ? faults.vary<std::int64_t>({extent, -1, 1LL << 32}) : extent - 1;
}

void set_source(Faults& faults, Case& request, const std::optional<Operand>& gradient,
                const Operand& input, const Dims& table, Dims picked) {
  if (!gradient) return input.fill(request.inputs[0], table);
  if (faults.has(GradientShapeMismatch)) ++picked.back();
  gradient->fill(request.inputs[0], picked);
  request.arguments["input_shape"] = input.shape(table);
}

std::optional<Operand> gradient_of(Faults& faults, const Case& request) {
  if (!request.op->name().ends_with("backward")) return std::nullopt;
  return Operand(faults, true);
}

bool build_index_select(Faults& faults, Case& request) {
  const std::optional<Operand> gradient = gradient_of(faults, request);
  const Operand input(faults, !gradient);
  set_axis(faults, request);
  request.inputs[1].data = Entries(2);
  set_entries(faults, request, 3);
  const std::uint32_t length = faults.has(CapacityExceeded) ? 1025 : 2;
  std::get<Entries>(request.inputs[1].data).resize(length);
  request.inputs[1].shape = {length};
  set_source(faults, request, gradient, input, {3, 1024}, {2, 1024});
  return true;
}

bool build_gather(Faults& faults, Case& request) {
  const std::optional<Operand> gradient = gradient_of(faults, request);
  const Operand input(faults, !gradient);
  const Operand index(faults, true);
  set_axis(faults, request);
  Dims picked{2, 4};
  if (faults.has(IndexRankMismatch)) picked.insert(picked.begin(), 1);
  if (faults.has(IndexShapeMismatch)) picked.back() = faults.vary({3, 5});
  index.fill<Entries>(request.inputs[1], picked);
  set_entries(faults, request, 3);
  set_source(faults, request, gradient, input, {3, 4}, {2, 4});
  return true;
}

/// Gives what went wrong, or an empty string.
std::string check_combination(const Target& target, const Case& request,
                              std::optional<Refusal> first) {
  const Specification specified = request.op->specify(request);
  if ((specified ? std::nullopt : std::optional(specified.error())) != first) {
    return "the oracle gives another answer";
  }
  const KernelInputs inputs(request);
  std::array<float, 4> output{7, 7, 7, 7};
  const Answer answer =
      target.run({request, {}, inputs, kernels::default_executor(), std::nullopt, output});
  if ((answer ? std::nullopt : std::optional(answer.error())) != first) {
    return "the kernels give another answer";
  }
  if (!first) return "";
  try {
    request.op->plan(request, inputs).run(output);
    return "a refused plan ran";
  } catch (const std::invalid_argument&) {
    return std::ranges::count(output, 7.0F) == 4 ? "" : "a refused plan wrote";
  }
}

void enumerate(const Op& op, Builder* build, int fault_count) {
  const std::unique_ptr<Target> target = make_target(target_name());
  Case request{.op = &op, .inputs = std::vector<Input>(2)};
  for (const Parameter& parameter : op.signature().parameters) {
    if (parameter.type == ParameterType::Word) request.arguments.emplace(parameter.name, 1.0F);
    if (parameter.type == ParameterType::Flag) request.arguments.emplace(parameter.name, false);
  }
  std::set<std::optional<Refusal>> seen;
  for (std::uint32_t number = 0; number < 1U << fault_count; ++number) {
    // The first faults, which make the large inputs, change the least often.
    std::uint32_t bits = 0;
    for (int at = 0; at < fault_count; ++at) bits = bits << 1U | (number >> at & 1U);
    Faults faults(bits);
    if (!build(faults, request)) continue;
    if (faults.asked() != fault_count) FAIL("the builder has " << faults.asked() << " faults");
    seen.insert(faults.first());
    const std::string failure = check_combination(*target, request, faults.first());
    if (failure.empty()) continue;
    FAIL(op.name() << ' ' << op.describe(request) << ": " << failure << " than "
                   << (faults.first() ? name(*faults.first()) : "acceptance")
                   << "\nits case: " << save_failure(request));
  }
  std::set<std::optional<Refusal>> due{std::nullopt, RankExceeded, CapacityExceeded,
                                       ValueCountMismatch};
  due.insert(op.signature().refusals.begin(), op.signature().refusals.end());
  CHECK(seen == due);
}

TEST_CASE("every combination of an elementwise op's faults gives the first refusal") {
  for (const Op* op : ops_of("elementwise")) enumerate(*op, build_elementwise, 8);
}

TEST_CASE("every combination of a product's faults gives the first refusal") {
  enumerate(op_named("matmul"), build_matmul, 11);
  enumerate(op_named("matmul_backward_left"), build_matmul_backward, 15);
  enumerate(op_named("matmul_backward_right"), build_matmul_backward, 15);
}

TEST_CASE("every combination of a lookup's faults gives the first refusal") {
  enumerate(op_named("index_select"), build_index_select, 6);
  enumerate(op_named("index_select_backward"), build_index_select, 9);
  enumerate(op_named("gather"), build_gather, 10);
  enumerate(op_named("gather_backward"), build_gather, 13);
}

TEST_CASE("both sides give each refusal the same number and name") {
  for (const auto& [refusal, text] : kRefusalNames) {
    CHECK(kernels::name(static_cast<kernels::Refusal>(refusal)) == text);
  }
}

}  // namespace
}  // namespace tensorlaws::testing
