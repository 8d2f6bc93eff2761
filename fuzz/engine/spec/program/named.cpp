#include "engine/spec/program/named.h"

#include <algorithm>
#include <numbers>

#include "engine/spec/program/formula.h"
#include "engine/spec/program/points.h"
#include "engine/spec/program/program_op.h"

namespace tensorlaws {
namespace {

using namespace primitives;

constexpr double kLayerNormEpsilon = 1e-5;
constexpr double kRmsNormEpsilon = 1e-6;

/// One program while it is written. Its inputs must be made before anything else.
class Writing {
 public:
  Writing(const Dims& sizes, const NamedProgramOptions& options)
      : sizes(sizes), options_(options) {}

  Formula input(std::string name, Dims shape, bool is_mask = false) {
    const DType type = is_mask ? DType::Bool : options_.input_type(floats_++);
    return {program, {.type = type, .shape = std::move(shape), .name = std::move(name)}};
  }
  /// For the programs on [rows, cols].
  Formula matrix(std::string name) { return input(std::move(name), sizes); }
  Formula row(std::string name) { return input(std::move(name), {sizes.back()}); }

  void output(const Formula& result, std::string name = "output") {
    program.outputs.push_back(
        {std::move(name), result.apply(Cast, {}, options_.output_type).position()});
  }

  const Dims& sizes;
  Program program;

 private:
  const NamedProgramOptions& options_;
  std::size_t floats_ = 0;
};

void write_softmax(Writing& writing, bool is_backward) {
  if (!is_backward) return writing.output(writing.matrix("input").along_rows(Softmax));
  const Formula gradient = writing.matrix("gradient");
  const Formula shares = writing.matrix("shares");
  writing.output(shares * (gradient - (gradient * shares).along_rows(Sum)));
}

void write_log_softmax(Writing& writing, bool is_backward) {
  const Formula first = writing.matrix(is_backward ? "gradient" : "input");
  if (!is_backward) return writing.output(first - first.along_rows(LogSumExp));
  const Formula logarithms = writing.matrix("log_shares");
  writing.output(first - logarithms.apply(Exp) * first.along_rows(Sum));
}

Formula sum_of_rows(const Formula& matrix) {
  return matrix.transposed().along_rows(Sum).reshaped({matrix.shape().back()});
}

/// A layer norm, or without `centres` an RMS norm.
void write_norm(bool centres, Writing& writing, bool is_backward) {
  const std::optional<Formula> gradient =
      is_backward ? std::optional(writing.matrix("gradient")) : std::nullopt;
  const Formula input = writing.matrix("input");
  const Formula weight = writing.row("weight");
  const std::optional<Formula> bias =
      centres && !is_backward ? std::optional(writing.row("bias")) : std::nullopt;
  const Formula spread = centres ? input - input.along_rows(Mean) : input;
  const Formula scale =
      ((spread * spread).along_rows(Mean) + (centres ? kLayerNormEpsilon : kRmsNormEpsilon))
          .apply(Rsqrt);
  const Formula normal = spread * scale;
  if (!gradient) return writing.output(bias ? normal * weight + *bias : normal * weight);
  const Formula weighted = *gradient * weight;
  const Formula across = weighted - normal * (weighted * normal).along_rows(Mean);
  writing.output((centres ? across - weighted.along_rows(Mean) : across) * scale, "input_gradient");
  writing.output(sum_of_rows(*gradient * normal), "weight_gradient");
  if (centres) writing.output(sum_of_rows(*gradient), "bias_gradient");
}

/// Each activation is its input times a gate. This gives the gate, or with `is_slope` its
/// derivative.
using Gate = Formula (*)(const Formula& x, bool is_slope);

Formula gate_of_gelu(const Formula& x, bool is_slope) {
  using namespace std::numbers;
  return is_slope ? (x * x * -0.5).apply(Exp) * (inv_sqrtpi / sqrt2)
                  : ((x * (1 / sqrt2)).apply(Erf) + 1) * 0.5;
}

Formula gate_of_gelu_tanh(const Formula& x, bool is_slope) {
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kCubic = 0.044715;
  const Formula curve = ((x + x * x * x * kCubic) * kScale).apply(Tanh);
  if (!is_slope) return (curve + 1) * 0.5;
  return (x.constant(1) - curve * curve) * (x * x * (3 * kCubic) + 1) * (kScale / 2);
}

Formula gate_of_silu(const Formula& x, bool is_slope) {
  const Formula share = x.apply(Sigmoid);
  return is_slope ? share * (x.constant(1) - share) : share;
}

Formula slope_of(Gate gate, const Formula& x) {
  const Formula own = gate(x, false);
  return own + x * gate(x, true);
}

void write_activation(Gate gate, Writing& writing, bool is_backward) {
  const Formula first = writing.matrix(is_backward ? "gradient" : "input");
  writing.output(first *
                 (is_backward ? slope_of(gate, writing.matrix("input")) : gate(first, false)));
}

void write_swiglu(Writing& writing, bool is_backward) {
  const std::optional<Formula> gradient =
      is_backward ? std::optional(writing.matrix("gradient")) : std::nullopt;
  const Formula gate = writing.matrix("gate");
  const Formula up = writing.matrix("up");
  const Formula active = gate * gate_of_silu(gate, false);
  if (!gradient) return writing.output(active * up);
  const Formula slope = slope_of(gate_of_silu, gate);
  writing.output(*gradient * up * slope, "gate_gradient");
  writing.output(*gradient * active, "up_gradient");
}

/// The gradient is turned the other way.
void write_rope(Writing& writing, bool is_backward) {
  const Dims& sizes = writing.sizes;
  const std::uint32_t half = sizes[3];
  const Formula input = writing.input(is_backward ? "gradient" : "input",
                                      {sizes[0], sizes[1], sizes[2], saturated(2ULL * half)});
  const Formula cos = writing.input("cos", {sizes[2], half});
  const Formula given = writing.input("sin", {sizes[2], half});
  const Formula sin = is_backward ? given.apply(Negate) : given;
  const Formula left = input.columns(0, half);
  const Formula right = input.columns(half, half);
  writing.output((left * cos - right * sin).joined(right * cos + left * sin));
}

enum class Masking : std::uint8_t { None, Causal, Given };

/// The queries of a group's heads are just more rows against that group's keys.
void write_attention(Masking masking, Writing& writing, bool is_backward) {
  const Dims& sizes = writing.sizes;
  const auto [batch, heads, group, queries, size, keys] =
      std::tuple(sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5]);
  const Dims of_queries{batch, saturated(std::uint64_t{heads} * group), queries, size};
  const Dims of_keys{batch, heads, keys, size};
  const std::optional<Formula> gradient =
      is_backward ? std::optional(writing.input("gradient", of_queries)) : std::nullopt;
  const std::array inputs{writing.input("query", of_queries), writing.input("key", of_keys),
                          writing.input("value", of_keys)};
  std::optional<Formula> mask;
  if (masking == Masking::Given) mask = writing.input("mask", {queries, keys}, true);
  if (masking == Masking::Causal)
    mask = inputs[0].iota({keys}).apply(LessEqual, {inputs[0].iota({queries, 1})}, DType::Bool);

  const std::uint32_t matrices = saturated(std::uint64_t{batch} * heads);
  const std::uint32_t rows = saturated(std::uint64_t{group} * queries);
  const Formula query = inputs[0].reshaped({matrices, rows, size});
  const Formula key = inputs[1].reshaped({matrices, keys, size});
  const Formula value = inputs[2].reshaped({matrices, keys, size});
  const double scale = 1 / std::sqrt(size);
  Formula scores =
      (query.times(key.transposed()) * scale).reshaped({matrices, group, queries, keys});
  if (mask) scores = mask->apply(Where, {scores, scores.constant(-INFINITY)});
  const Formula shares =
      scores.along_rows(SafeSoftmax, is_backward).reshaped({matrices, rows, keys});
  if (!gradient) return writing.output(shares.times(value).reshaped(of_queries));

  const Formula upstream = gradient->reshaped({matrices, rows, size});
  const Formula of_shares = upstream.times(value.transposed());
  const Formula of_scores = shares * (of_shares - (of_shares * shares).along_rows(Sum)) * scale;
  writing.output(of_scores.times(key).reshaped(of_queries), "query_gradient");
  writing.output(of_scores.transposed().times(query).reshaped(of_keys), "key_gradient");
  writing.output(shares.transposed().times(upstream).reshaped(of_keys), "value_gradient");
}

constexpr std::string_view kBackward = "_backward";

/// It stands for two programs: its own, and that of its gradients.
struct NamedProgram {
  std::string name;
  std::function<void(Writing&, bool is_backward)> write;
  /// The last is the one that is most often long.
  std::vector<std::string> dimensions{"rows", "cols"};
};

const std::vector<NamedProgram>& named_programs() {
  static const std::vector<std::string> kOfAttention{"batch",   "heads",     "group",
                                                     "queries", "head_size", "keys"};
  static const std::vector<NamedProgram> kPrograms{
      {"softmax", write_softmax},
      {"log_softmax", write_log_softmax},
      {"layer_norm", std::bind_front(write_norm, true)},
      {"rms_norm", std::bind_front(write_norm, false)},
      {"gelu", std::bind_front(write_activation, gate_of_gelu)},
      {"gelu_tanh", std::bind_front(write_activation, gate_of_gelu_tanh)},
      {"silu", std::bind_front(write_activation, gate_of_silu)},
      {"swiglu", write_swiglu},
      {"rope", write_rope, {"batch", "heads", "length", "half"}},
      {"attention", std::bind_front(write_attention, Masking::None), kOfAttention},
      {"attention_causal", std::bind_front(write_attention, Masking::Causal), kOfAttention},
      {"attention_masked", std::bind_front(write_attention, Masking::Given), kOfAttention},
  };
  return kPrograms;
}

class NamedReference : public Reference {
 public:
  NamedReference(Description description, const NamedProgram& named, NamedProgramOptions options)
      : Reference(std::move(description)), named_(named), options_(std::move(options)) {}

  std::expected<ReferenceValue, std::string> run(const Request& request, std::size_t output,
                                                 std::uint64_t cell) const override {
    const auto value = [&](bool in_float64) {
      const auto cells =
          evaluate_points(*request.program, request.inputs, {.in_float64 = in_float64})[output];
      return cell < cells->size() ? static_cast<float>((*cells)[cell]) : NAN;
    };
    return ReferenceValue{value(true), value(false)};
  }

 private:
  Traced trace(const Dims& sizes) const override {
    if (element_count(sizes) > std::uint64_t{1} << 40U)
      return std::unexpected("its sizes are too large");
    Writing writing(sizes, options_);
    named_.write(writing, description().label.ends_with(kBackward));
    if (why_too_large(writing.program).empty()) require_well_formed(writing.program);
    return std::make_shared<const Program>(std::move(writing.program));
  }

  const NamedProgram& named_;
  NamedProgramOptions options_;
};

}  // namespace

std::vector<std::string> program_names() {
  std::vector<std::string> names;
  for (const NamedProgram& named : named_programs())
    names.insert(names.end(), {named.name, named.name + std::string(kBackward)});
  return names;
}

Op make_named_program(const std::string& name, const NamedProgramOptions& options) {
  const NamedProgram& named = *std::ranges::find(
      named_programs(), name.substr(0, name.rfind(kBackward)), &NamedProgram::name);
  Reference::Description description{name};
  for (const std::string& own : named.dimensions) {
    const auto given = std::ranges::find(options.dimensions, own, &Dimension::name);
    const Dimension& dimension = description.dimensions.emplace_back(
        given == options.dimensions.end() ? Dimension{own} : *given);
    description.example.push_back(dimension.size(0));
  }
  return make_program_op(name,
                         std::make_shared<NamedReference>(std::move(description), named, options));
}

}  // namespace tensorlaws
