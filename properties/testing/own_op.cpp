#include "testing/own_op.h"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "engine/generate/sizes.h"

namespace tensorlaws::testing {
namespace {

Dims without_last_axis(Dims shape) {
  shape.pop_back();
  return shape;
}

Admitted admit_product_sum(double product, double addend) {
  const double reach = std::max(std::abs(product), std::abs(addend));
  if (!(std::abs(product) + std::abs(addend) < FLT_MAX / 2)) return {.undecided = true};
  const double slack = reach * 0x1p-21 + 0x1p-148;
  return {.interval = Interval{static_cast<float>(product + addend - slack),
                               static_cast<float>(product + addend + slack)}};
}

class FmaArgmax : public Spec {
 public:
  FmaArgmax()
      : Spec({.name = kOwnOp,
              .family = "own",
              .inputs = {{"a"}, {"b"}, {"c"}},
              .outputs = {{"result"}, {"position", DType::Int32}}}) {}

  Specification specify(const Request& request) const override {
    const Dims& shape = request.inputs[0].shape;
    for (const Input& input : request.inputs) {
      if (!size_matches_shape(input)) return std::unexpected(Refusal::ValueCountMismatch);
      if (input.shape != shape) return std::unexpected(Refusal::IncompatibleBroadcast);
    }
    if (shape.empty() || shape.back() == 0) return std::unexpected(Refusal::RankMismatch);
    const std::span a = request.values(0);
    const std::span b = request.values(1);
    const std::span c = request.values(2);
    const Output result{
        .shape = shape,
        .values = cell_by_cell([=](std::uint64_t at) { return a[at] * b[at] + c[at]; }),
        .admitted =
            [=](std::uint64_t at, const Rules& /*rules*/, std::span<Admitted> row) {
              for (Admitted& admitted : row) {
                admitted = admit_product_sum(static_cast<double>(a[at]) * b[at], c[at]);
                ++at;
              }
            },
        .specified_is_right = false};
    const Output position{
        .shape = without_last_axis(shape),
        .type = DType::Int32,
        .steps_per_cell = shape.back(),
        .values = [c, length = shape.back()](std::uint64_t line, WritableElements row) {
          for (std::int32_t& at : row.as<std::int32_t>()) {
            const std::span values = c.subspan(line++ * length, length);
            at = std::ranges::max_element(values) - values.begin();
          }
        }};
    return std::vector{result, position};
  }
};

Draft draft_fma_argmax(Sizes& sizes) {
  const std::size_t rank = sizes.choices().between(1, 10);
  Dims shape = sizes.draw(std::min<std::size_t>(rank, 4));
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return {.shapes = {shape, shape, shape}, .output = shape};
}

Values gathered(const Buffer& input) {
  Values values(element_count(input.shape));
  for_each_place(input.shape, input.strides, [&](std::uint64_t at, std::int64_t place) {
    values[at] = input.values()[input.origin + place];
  });
  return values;
}

class OwnTarget : public Target {
 public:
  explicit OwnTarget(std::string mistake)
      : Target(fmt::format(R"({{"ops": ["{}"], "strided": true, "refusals": ["RankMismatch"]}})",
                           kOwnOp),
               own_ops()),
        mistake_(std::move(mistake)) {}

  Answer run(const Call& call) const override {
    const Dims& shape = call.inputs[0].shape;
    // Even a dummy output has its type.
    const std::span positions = call.outputs[1].elements().as<std::int32_t>();
    if (shape.empty() || shape.back() == 0) return std::unexpected(Refusal::RankMismatch);
    const Values a = gathered(call.inputs[0]);
    const Values b = gathered(call.inputs[1]);
    const Values c = gathered(call.inputs[2]);
    for (std::size_t at = 0; at < a.size(); ++at) {
      const float factor = mistake_ == "coarse" ? float_of(bits_of(a[at]) & ~0xFFU) : a[at];
      call.output()[at] =
          mistake_ == "fused" ? std::fma(factor, b[at], c[at]) : factor * b[at] + c[at];
    }
    write_positions(c, shape.back(), positions);
    Shapes shapes = call.output_shapes();
    if (mistake_ == "flat" && shape.size() > 8) shapes[0].pop_back();
    return shapes;
  }

 private:
  /// As a faulty kernel would, where AddressSanitizer does not stop it first.
  __attribute__((no_sanitize("address"))) void write_positions(
      const Values& c, std::size_t length, std::span<std::int32_t> positions) const {
    for (std::size_t line = 0; line < positions.size(); ++line) {
      if (mistake_ == "unwritten" && line == 2) continue;
      std::size_t best = 0;
      for (std::size_t at = 1; at < length; ++at) {
        const float held = c[line * length + best];
        const float next = c[line * length + at];
        if (held < next || (mistake_ == "last-of-equals" && held == next)) best = at;
      }
      positions[line] = static_cast<std::int32_t>(best);
    }
    if (mistake_ == "writes-past") *(positions.data() + positions.size()) = 0;
  }

  std::string mistake_;
};

}  // namespace

const Catalogue& own_ops() {
  static const Catalogue kOps = [] {
    Catalogue ops = built_in_ops();
    ops.add(std::make_shared<FmaArgmax>());
    return ops;
  }();
  return kOps;
}

const ShapeGenerators& own_shapes() {
  static const ShapeGenerators kShapes = [] {
    ShapeGenerators shapes = built_in_shapes();
    shapes.add(kOwnOp, {draft_fma_argmax});
    return shapes;
  }();
  return kShapes;
}

std::unique_ptr<Target> make_own_target(const std::string& mistake) {
  return std::make_unique<OwnTarget>(mistake);
}

}  // namespace tensorlaws::testing
