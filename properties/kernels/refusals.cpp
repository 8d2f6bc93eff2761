// Every combination of the faults that one request can have gives the first of them, from the
// oracle and from the kernels. The orders are written out here, apart from both.
#include "engine/target/kernel_binding.h"
#include "kernels/combinations.h"
#include "testing/catch.h"

namespace tensorlaws::testing {
namespace {

using enum oracle::Error;

bool build_elementwise(RequestErrors& faults, Case& test) {
  const Operand left(faults, true);
  const Operand right(faults, true);
  const std::uint32_t last = faults.has(IncompatibleBroadcast) ? 3 : 2;
  const std::uint32_t side = faults.has(CapacityExceeded) ? 1024 : 2;
  left.fill(test.request.inputs[0], {side, 1, 2});
  right.fill(test.request.inputs[1], {1, side, last});
  return true;
}

/// The two shapes of a forward product. The `wide` one has 1024 rows or columns and no batch.
struct Product {
  Product(RequestErrors& faults, const Operand& wide_faults, const Operand& other_faults,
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
    // A scalar has no sizes to be wrong.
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

bool build_matmul(RequestErrors& faults, Case& test) {
  const Operand left(faults, true);
  const Operand right(faults, true);
  Product product(faults, left, right, true);
  product.finish(0);
  left.fill(test.request.inputs[0], product.wide);
  right.fill(test.request.inputs[1], product.other);
  return product.possible;
}

bool build_matmul_backward(RequestErrors& faults, Case& test) {
  const Operand gradient(faults, true);
  const Operand other(faults, true);
  const Operand wanted(faults, false);
  Product product(faults, wanted, other, test.request.op->name() == "matmul_backward_left");
  if (faults.has(GradientShapeMismatch)) product.output[0] = faults.vary({63, 1});
  product.finish(faults.has(CapacityExceeded) ? 15 : 0);
  if (!product.possible) return false;
  gradient.fill(test.request.inputs[0], product.output);
  other.fill(test.request.inputs[1], product.other);
  test.request.arguments["input_shape"] = wanted.shape(product.wide);
  return true;
}

/// Counts `dim` from the end, so that an operand's added axes do not move it.
void set_axis(RequestErrors& faults, Case& test) {
  test.request.arguments["dim"] =
      faults.has(AxisOutOfBounds) ? faults.vary<std::int64_t>({7, -8}) : -2;
}

void set_indices(RequestErrors& faults, Case& test, std::int64_t size) {
  const std::span indices = test.request.inputs[1].indices();
  indices[1] = faults.has(OutOfRange) ? faults.vary<std::int64_t>({size, -1, 1LL << 32}) : size - 1;
}

void set_source(RequestErrors& faults, Case& test, const std::optional<Operand>& gradient,
                const Operand& input, const Dims& table, Dims picked) {
  if (!gradient) return input.fill(test.request.inputs[0], table);
  if (faults.has(GradientShapeMismatch)) ++picked.back();
  gradient->fill(test.request.inputs[0], picked);
  test.request.arguments["input_shape"] = input.shape(table);
}

std::optional<Operand> gradient_of(RequestErrors& faults, const Case& test) {
  if (!test.request.op->name().ends_with("backward")) return std::nullopt;
  return Operand(faults, true);
}

bool build_index_select(RequestErrors& faults, Case& test) {
  const std::optional<Operand> gradient = gradient_of(faults, test);
  const Operand input(faults, !gradient);
  set_axis(faults, test);
  test.request.inputs[1].assign(Indices(2));
  set_indices(faults, test, 3);
  const std::uint32_t length = faults.has(CapacityExceeded) ? 1025 : 2;
  test.request.inputs[1].resize(length);
  test.request.inputs[1].shape = {length};
  set_source(faults, test, gradient, input, {3, 1024}, {2, 1024});
  return true;
}

bool build_gather(RequestErrors& faults, Case& test) {
  const std::optional<Operand> gradient = gradient_of(faults, test);
  const Operand input(faults, !gradient);
  const Operand index(faults, true);
  set_axis(faults, test);
  Dims picked{2, 4};
  if (faults.has(IndexRankMismatch)) picked.insert(picked.begin(), 1);
  if (faults.has(IndexShapeMismatch)) picked.back() = faults.vary({3, 5});
  index.fill<Indices>(test.request.inputs[1], picked);
  set_indices(faults, test, 3);
  set_source(faults, test, gradient, input, {3, 4}, {2, 4});
  return true;
}

bool build_transposed_product(RequestErrors& faults, Case& test) {
  const Operand left(faults, true);
  const Operand right(faults, true);
  const bool left_is_vector = faults.has(RankMismatch);
  const bool right_has_batch = faults.has(RankMismatch);
  const std::uint32_t terms = faults.has(InnerDimensionMismatch) ? 3 : 2;
  const std::uint32_t lines = faults.has(CapacityExceeded) ? 1025 : 4;
  const bool along_rows = test.request.op->name() == "matmul_nt";
  Dims other = along_rows ? Dims{lines, terms} : Dims{terms, lines};
  if (right_has_batch) other.insert(other.begin(), 1);
  left.fill(test.request.inputs[0], left_is_vector ? Dims{2}
                                    : along_rows   ? Dims{1024, 2}
                                                   : Dims{2, 1024});
  right.fill(test.request.inputs[1], other);
  return true;
}

Operand set_input(RequestErrors& faults, Case& test) {
  const Operand input(faults, true);
  input.fill(test.request.inputs[0], {2, 3, 4});
  return input;
}

bool build_sum(RequestErrors& faults, Case& test) {
  set_input(faults, test);
  return true;
}

bool build_sum_dims(RequestErrors& faults, Case& test) {
  const Operand input = set_input(faults, test);
  Integers axes{-2};
  // The duplicate stands first, and is still refused last.
  const bool outside = faults.has(AxisOutOfBounds);
  if (faults.has(DuplicateAxis)) axes.push_back(faults.vary({-2, 1}));
  if (outside) axes.push_back(faults.vary({3, -4}));
  test.request.arguments = {{"axes", axes}, {"keepdim", faults.vary({true, false})}};
  if (!faults.has(CapacityExceeded)) return true;
  if (input.capacity) return false;
  input.fill(test.request.inputs[0], {1025, 0, 1024});
  return true;
}

/// reduce_to, sum_to_size and broadcast_to.
bool build_to_shape(RequestErrors& faults, Case& test) {
  const bool stretches = test.request.op->name() == "broadcast_to";
  const Operand input(faults, true);
  const Operand target(faults, false);
  const std::uint32_t last = faults.has(IncompatibleBroadcast) ? 3 : 2;
  const bool overflows = faults.has(CapacityExceeded);
  const bool crosses = faults.has(stretches ? NotBroadcastable : NotReducible);
  const Dims smaller{overflows ? 1024U : crosses ? 2U : 1U, 1, last};
  const Dims larger{1, 1024, 2};
  input.fill(test.request.inputs[0], stretches ? smaller : larger);
  test.request.arguments["shape"] = target.shape(stretches ? larger : smaller);
  return true;
}

bool build_permute(RequestErrors& faults, Case& test) {
  set_input(faults, test);
  Integers axes{2, -3, 1};
  if (faults.has(AxesLengthMismatch)) axes.push_back(0);
  if (faults.has(AxisOutOfBounds)) axes[2] = faults.vary({3, -4});
  if (faults.has(DuplicateAxis)) axes[1] = faults.vary({2, -1});
  test.request.arguments["axes"] = axes;
  return true;
}

bool build_transpose(RequestErrors& faults, Case& test) {
  set_input(faults, test);
  for (const char* name : {"dim0", "dim1"}) {
    test.request.arguments[name] =
        std::int64_t{faults.has(AxisOutOfBounds) ? faults.vary({3, -4}) : -3};
  }
  return true;
}

bool build_reshape(RequestErrors& faults, Case& test) {
  const Operand input = set_input(faults, test);
  const bool repeated = faults.has(RepeatedInferred);
  const bool ambiguous = faults.has(AmbiguousInferred);
  const bool indivisible = faults.has(ElementCountMismatch);
  const Operand target(faults, false);
  const bool miscounted = faults.has(ElementCountMismatch);
  // Any size divides the count of an empty input, which is never past the capacity.
  if (ambiguous && (indivisible || input.capacity)) return false;
  if (ambiguous) input.fill(test.request.inputs[0], {2, 0, 4});
  Integers sizes = signed_sizes(target.shape({miscounted ? 5U : 6U, 4}));
  if (repeated) sizes.insert(sizes.end(), {-1, -1});
  if (ambiguous) sizes.insert(sizes.end(), {0, -1});
  if (indivisible) sizes.insert(sizes.end(), {7, -1});
  test.request.arguments["shape"] = sizes;
  return true;
}

bool build_slicing(RequestErrors& faults, Case& test) {
  const std::string_view op = test.request.op->name();
  const std::optional<Operand> gradient = gradient_of(faults, test);
  const Operand input(faults, !gradient);
  const auto set = [&](const char* name, std::int64_t value) {
    test.request.arguments[name] = value;
  };
  set("dim", faults.has(AxisOutOfBounds) ? faults.vary({2, -3}) : -2);
  const bool wrong = faults.has(op.starts_with("slice") ? StepNotPositive : OutOfRange);
  if (op.starts_with("select")) {
    set("index", wrong ? faults.vary({3, -4}) : -3);
  } else if (op.starts_with("narrow")) {
    set("start", wrong ? faults.vary({2, -4, 0}) : 1);
    set("length", wrong ? faults.vary({2, 2, -1}) : 2);
  } else {
    set("start", 0);
    set("stop", 9);
    set("step", wrong ? faults.vary({0, -1}) : 2);
  }
  set_source(faults, test, gradient, input, {3, 4},
             op.starts_with("select") ? Dims{4} : Dims{2, 4});
  return true;
}

TEST_CASE("every combination of an elementwise op's faults gives the first refusal") {
  for (const Op& op : built_in_ops().family("elementwise")) enumerate(op, build_elementwise, 8);
  enumerate(built_in_ops().named("mse_loss"), build_elementwise, 8);
  enumerate(built_in_ops().named("mse_loss_backward"), build_elementwise, 8);
}

TEST_CASE("every combination of a product's faults gives the first refusal") {
  enumerate(built_in_ops().named("matmul"), build_matmul, 11);
  enumerate(built_in_ops().named("matmul_backward_left"), build_matmul_backward, 15);
  enumerate(built_in_ops().named("matmul_backward_right"), build_matmul_backward, 15);
  enumerate(built_in_ops().named("matmul_nt"), build_transposed_product, 10);
  enumerate(built_in_ops().named("matmul_tn"), build_transposed_product, 10);
}

TEST_CASE("every combination of a lookup's faults gives the first refusal") {
  enumerate(built_in_ops().named("index_select"), build_index_select, 6);
  enumerate(built_in_ops().named("index_select_backward"), build_index_select, 9);
  enumerate(built_in_ops().named("gather"), build_gather, 10);
  enumerate(built_in_ops().named("gather_backward"), build_gather, 13);
}

TEST_CASE("every combination of a reduction's faults gives the first refusal") {
  enumerate(built_in_ops().named("sum"), build_sum, 3);
  enumerate(built_in_ops().named("sum_dims"), build_sum_dims, 6);
  enumerate(built_in_ops().named("reduce_to"), build_to_shape, 8);
  enumerate(built_in_ops().named("sum_to_size"), build_to_shape, 8);
}

TEST_CASE("every combination of a layout's faults gives the first refusal") {
  enumerate(built_in_ops().named("broadcast_to"), build_to_shape, 8);
  enumerate(built_in_ops().named("permute"), build_permute, 6);
  enumerate(built_in_ops().named("transpose"), build_transpose, 5);
  enumerate(built_in_ops().named("reshape"), build_reshape, 9);
}

TEST_CASE("every combination of a slice's faults gives the first refusal") {
  for (const Op& op : built_in_ops().family("slice")) {
    enumerate(op, build_slicing, op->name().ends_with("backward") ? 8 : 5);
  }
}

TEST_CASE("both sides give each refusal the same number and name") {
  for (const auto& [refusal, text] : kRefusalNames) {
    CHECK(kernels::name(static_cast<kernels::Refusal>(refusal)) == text);
  }
}

}  // namespace
}  // namespace tensorlaws::testing
