// The mean squared error, the cross entropy, and their gradients.
#include "autograd/loss.h"

#include <fmt/format.h>

#include <map>

#include "autograd/record.h"
#include "autograd/vjp.h"
#include "base/f32.h"
#include "engine/spec/ops/families.h"
#include "engine/spec/ops/loss_bounds.h"
#include "engine/spec/ops/oracle_inputs.h"
#include "extension/preimage.h"
#include "extension/request.h"

namespace tensorlaws {
namespace {

namespace backward = oracle::backward;
namespace losses = oracle::losses;

using Bound = std::function<LossBounds(std::uint64_t cell, const SumSlack&)>;

/// Completes an output from its cells' values and bounds.
Output with_cells(Output output, const Request& request,
                  const std::function<float(std::uint64_t)>& value, const Bound& bound) {
  output.values = cell_by_cell(value);
  output.admitted = [value, bound, types = cell_types(request)](
                        std::uint64_t cell, const Rules& rules, std::span<Admitted> row) {
    const SumSlack sums = loss_sums(rules, types);
    for (Admitted& admitted : row) {
      admitted = frees_loss(rules) ? admit_loss(bound(cell, sums))
                                   : admit_value(value(cell), false, rules);
      ++cell;
    }
  };
  return output;
}

/// A function of a row that costs the whole row, and is asked for each of its cells.
template <class Key, class Compute>
auto remembering(const Compute& compute) {
  using Known = std::map<Key, decltype(compute(Key{}))>;
  return [compute, known = std::make_shared<Known>()](const Key& key) {
    constexpr std::size_t kMostRows = 1 << 12;
    if (const auto found = known->find(key); found != known->end()) return found->second;
    if (known->size() == kMostRows) known->clear();
    return known->emplace(key, compute(key)).first->second;
  };
}

/// What the tape gives: the newest entry's value, or what that entry sends to the first one.
oracle::core::Tensor from_tape(const backward::Tape& tape, const Request& request) {
  const backward::Entry& loss = tape.entries.back();
  if (!request.arguments.contains("gradient")) return loss.value;
  const auto g = oracle::core::new_({}, request.argument<float>("gradient")).value();
  oracle::gradient::Slot slot;
  const backward::Pass sent = backward::vjp(loss.node, loss.saved, g);
  for (const backward::Contribution& one : sent.value()) {
    if (one.target == 0) oracle::gradient::accumulate(one.shape, slot, one.gradient).value();
  }
  return was_read(std::move(slot));
}

/// `name` is the forward op's.
Signature loss_signature(std::string name, bool is_gradient, Signature signature) {
  signature.name = std::move(name) + (is_gradient ? "_backward" : "");
  signature.family = "loss";
  signature.since_format = 2;
  if (is_gradient) signature.parameters = {{"gradient", ParameterType::Scalar}};
  if (!is_gradient) signature.law.clear();
  return signature;
}

class SquaredErrorOp : public Spec {
 public:
  explicit SquaredErrorOp(bool is_gradient)
      : Spec(loss_signature(
            "mse_loss", is_gradient,
            {.inputs = {{"input"}, {"target"}},
             .law = "tensor_mse_vjp_values",
             .refusals = {Refusal::IncompatibleBroadcast, Refusal::CapacityExceeded}})),
        is_gradient_(is_gradient) {}

  Dims dimensions(const Request& request) const override {
    return as_batch_of_matrices(broadcast_shape(request.inputs[0].shape, request.inputs[1].shape));
  }

  Specification specify(const Request& request) const override {
    const oracle::Result<OracleShapes> shapes = construct_shapes(request);
    if (!shapes) return std::unexpected(shapes.error());
    const auto plan =
        oracle::shape::broadcast_checked(shapes->at(0), shapes->at(1), limit_of(request));
    if (!plan) return std::unexpected(plan.error());
    const auto differences = std::make_shared<const losses::Differences>(
        losses::Differences{*plan, reader_of(request, 0), reader_of(request, 1)});
    Output output = is_gradient_ ? gradient(request, differences) : loss(request, differences);
    output.by_program = [&request](const Window& window, int /*splits*/) {
      backward::Tape tape;
      backward::leaf(tape, tree_of(request, 0));
      backward::leaf(tape, tree_of(request, 1));
      backward::binary(tape, backward::Binary::SquaredError, 0, 1).value();
      return window_of(from_tape(tape, request), window);
    };
    return one_output(std::move(output));
  }

 private:
  using Shared = std::shared_ptr<const losses::Differences>;

  static Output loss(const Request& request, const Shared& differences) {
    const std::uint64_t count = differences->plan.output.elements;
    return with_cells(
        {.steps_per_cell = count,
         .derive =
             [count](std::uint64_t /*cell*/) {
               return std::vector{fmt::format(
                   "the sum of d * d from +0.0, in row-major order, divided by {}; d = input - target",
                   count)};
             }},
        request,
        remembering<std::uint64_t>([=](std::uint64_t) { return losses::mse_loss(*differences); }),
        [=](std::uint64_t /*cell*/, const SumSlack& sums) {
          return bound_mse_loss(*differences, sums);
        });
  }

  static Output gradient(const Request& request, const Shared& differences) {
    const oracle::shape::BroadcastPlan& plan = differences->plan;
    const float g = request.argument<float>("gradient");
    const bool sums = plan.left != plan.output;
    const auto positions_of =
        [sums, each = oracle::preimage::positions(plan.output, plan.left)](std::uint64_t cell) {
          if (!sums) return std::vector{cell};
          std::vector<std::uint64_t> positions;
          each(cell, [&](std::uint64_t position) { positions.push_back(position); });
          return positions;
        };
    const auto value = [=](std::uint64_t cell) {
      if (!sums) return losses::mse_contribution(*differences, g, cell);
      float total = 0;
      for (const std::uint64_t position : positions_of(cell))
        total = oracle::f32::add(total, losses::mse_contribution(*differences, g, position));
      return total;
    };
    return with_cells(
        {.shape = plan.left.dimensions,
         .steps_per_cell = oracle::nat::div(plan.output.elements, plan.left.elements),
         .derive =
             [&request, sums, count = plan.output.elements](std::uint64_t cell) {
               return std::vector{
                   fmt::format(
                       "{}((2 / {}) * (input - target)) * gradient{}", sums ? "the sum of " : "",
                       count,
                       sums ? " wherever the cell is broadcast, from +0.0, in row-major order"
                            : ""),
                   show_read(request, 0, cell)};
             }},
        request, value, [=](std::uint64_t cell, const SumSlack& slack) {
          return bound_mse_gradient(*differences, g, positions_of(cell), slack);
        });
  }

  bool is_gradient_;
};

class EntropyOp : public Spec {
 public:
  explicit EntropyOp(bool is_gradient)
      : Spec(loss_signature("cross_entropy", is_gradient,
                            {.inputs = {{"logits"}, {"targets", InputType::IndexList}},
                             .law = "tensor_cross_entropy_vjp_values",
                             .refusals = {Refusal::NotLogits, Refusal::TargetOutOfRange},
                             .fixed_dim = 1})),
        is_gradient_(is_gradient) {}

  Specification specify(const Request& request) const override {
    const oracle::Result<OracleShapes> shapes = construct_shapes(request);
    if (!shapes) return std::unexpected(shapes.error());
    oracle::List<oracle::U32> targets = indices_of(request, 1);
    if (const auto fits = oracle::loss::ce_dimensioned(shapes->front(), targets); !fits)
      return std::unexpected(fits.error());
    const auto logits = std::make_shared<const losses::Logits>(
        losses::Logits{reader_of(request, 0), std::move(targets), request.inputs[0].shape[1]});
    Output output = is_gradient_ ? gradient(request, logits) : loss(request, logits);
    output.by_program = [&request, logits](const Window& window, int /*splits*/) {
      backward::Tape tape;
      backward::cross_entropy(tape, backward::leaf(tape, tree_of(request, 0)), logits->targets)
          .value();
      return window_of(from_tape(tape, request), window);
    };
    return one_output(std::move(output));
  }

  std::expected<Shapes, Refusal> shapes_if_in_range(const Request& request) const override {
    const Dims& logits = request.inputs[0].shape;
    if (logits[0] != data_size(request.inputs[1]))
      return std::unexpected(Refusal::TargetOutOfRange);
    return Shapes{is_gradient_ ? logits : Dims{}};
  }

 private:
  using Shared = std::shared_ptr<const losses::Logits>;

  static constexpr std::string_view kLogProbability =
      "lp = (logits - m) - log(z), where m is the row's maximum, and z the sum of its exp(logits - m) "
      "from +0.0";

  static Output loss(const Request& request, const Shared& logits) {
    return with_cells(
        {.steps_per_cell = logits->targets.size() * logits->columns,
         .derive =
             [rows = logits->targets.size()](std::uint64_t /*cell*/) {
               return std::vector{
                   fmt::format("the sum of -lp at each row's target, from +0.0, divided by {}",
                               rows),
                   std::string(kLogProbability)};
             }},
        request,
        remembering<std::uint64_t>([=](std::uint64_t) { return losses::cross_entropy(*logits); }),
        [=](std::uint64_t /*cell*/, const SumSlack& sums) {
          return bound_cross_entropy(*logits, sums);
        });
  }

  static Output gradient(const Request& request, const Shared& logits) {
    const float g = request.argument<float>("gradient");
    const std::uint64_t columns = logits->columns;
    const auto normalizer = remembering<std::uint64_t>(
        [=](std::uint64_t row) { return losses::normalizer(*logits, row); });
    using RowUnder = std::pair<std::uint64_t, SumSlack>;
    const auto row_bounds = remembering<RowUnder>(
        [=](const RowUnder& row) { return bound_row(*logits, row.first, row.second); });
    return with_cells(
        {.shape = request.inputs[0].shape,
         // Scattered cells each cost their row, but none costs more than a row does once.
         .steps_per_cell = std::clamp<std::uint64_t>(columns, 1, 16),
         .derive =
             [&request, columns](std::uint64_t cell) {
               return std::vector<std::string>{
                   fmt::format(
                       "(at the target ? t : +0.0) + -(exp(lp) * {}), where t = -(gradient / {})",
                       columns == 1 ? "t" : "(t + 0.0)", request.inputs[0].shape[0]),
                   std::string(kLogProbability), show_read(request, 0, cell),
                   show_read(request, 1, cell / columns)};
             }},
        request,
        [=](std::uint64_t cell) {
          return losses::cross_entropy_gradient(*logits, normalizer(cell / columns), g,
                                                cell / columns, cell % columns);
        },
        [=](std::uint64_t cell, const SumSlack& sums) {
          return bound_entropy_gradient(*logits, row_bounds({cell / columns, sums}), g, cell);
        });
  }

  bool is_gradient_;
};

}  // namespace

void add_loss_ops(Catalogue& ops) {
  for (const bool is_gradient : {false, true})
    ops.add(std::make_shared<SquaredErrorOp>(is_gradient));
  for (const bool is_gradient : {false, true}) ops.add(std::make_shared<EntropyOp>(is_gradient));
}

}  // namespace tensorlaws
