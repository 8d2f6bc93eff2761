#include "tapes/kernel_tape.h"

#include <algorithm>

namespace tensorlaws {
namespace {

using enum kernels::Elementwise;
using Id = KernelTape::Id;
using Value = KernelTape::Value;
template <class T>
using Checked = KernelTape::Checked<T>;

template <class Action>
auto checked(const Action& action) -> Checked<decltype(action())> try {
  if constexpr (std::is_void_v<decltype(action())>) {
    action();
    return {};
  } else {
    return action();
  }
} catch (const Refusal& refusal) {
  return std::unexpected(refusal);
}

}  // namespace

Value KernelTape::run(const kernels::Plan& plan) const {
  if (const auto refusal = plan.refusal()) throw static_cast<Refusal>(*refusal);
  Value result{{plan.shape().begin(), plan.shape().end()}, std::vector<float>(plan.cells())};
  plan.run(result.values, options_);
  return result;
}

KernelTape::Saved KernelTape::saved(Id id) const {
  if (id >= size()) throw Refusal::UnknownNode;
  return entries_[id].value;
}

Value KernelTape::apply(kernels::Elementwise operation, const Value& left, const Value& right,
                        const kernels::Scalars& scalars) const {
  return run(kernels::elementwise(operation, left.tensor(), right.tensor(), scalars));
}

Value KernelTape::summed_to(const Value& value, const Numbers& shape) const {
  return run(kernels::sum_to_size(value.tensor(), shape));
}

void KernelTape::accumulate(std::optional<Value>& slot, Value contribution) const {
  slot = slot ? apply(Add, *slot, contribution) : std::move(contribution);
}

void KernelTape::send(Totals& totals, Id target, Value contribution) const {
  if (!entries_[target].is_constant) accumulate(totals[target], std::move(contribution));
}

Id KernelTape::append(Value value, bool is_constant) {
  entries_.push_back({std::make_shared<const Value>(std::move(value)), is_constant});
  return size() - 1;
}

Id KernelTape::dangling(Value value, Id operand) {
  const Id id = leaf(std::move(value));
  entries_[id].operands = {operand};
  return id;
}

Id KernelTape::record(const std::vector<Id>& operands, Value value, Rule rule) {
  const bool is_constant =
      std::ranges::all_of(operands, [&](Id operand) { return entries_[operand].is_constant; });
  const Id id = append(std::move(value), is_constant);
  if (is_constant) return id;
  entries_[id].operands = operands;
  entries_[id].rule = std::move(rule);
  return id;
}

Id KernelTape::record_sum(Id a, Id b, Value value, bool negates) {
  return record({a, b}, std::move(value), [=, this](const Value& g, Totals& totals) {
    send(totals, a, summed_to(g, saved(a)->shape));
    const Value signed_gradient = negates ? apply(NegateLeft, g, g) : g;
    send(totals, b, run(kernels::linear_backward_bias(signed_gradient.tensor(), saved(b)->shape)));
  });
}

Checked<Id> KernelTape::add(Id a, Id b) {
  return checked([&] { return record_sum(a, b, apply(Add, *saved(a), *saved(b)), false); });
}

Checked<Id> KernelTape::sub(Id a, Id b) {
  return checked([&] { return record_sum(a, b, apply(Sub, *saved(a), *saved(b)), true); });
}

Checked<Id> KernelTape::mul(Id a, Id b) {
  return checked([&] {
    const Saved x = saved(a);
    const Saved y = saved(b);
    return record({a, b}, apply(Mul, *x, *y), [=, this](const Value& g, Totals& totals) {
      send(totals, a, summed_to(apply(Mul, g, *y), x->shape));
      send(totals, b, summed_to(apply(Mul, g, *x), y->shape));
    });
  });
}

Checked<Id> KernelTape::matmul(Id a, Id b) {
  const auto is_no_matrix = [&](Id id) { return value(id).shape.size() != 2; };
  if (std::max(a, b) < size() && (is_no_matrix(a) || is_no_matrix(b)))
    return std::unexpected(Refusal::RankMismatch);
  return batched_matmul(a, b);
}

Checked<Id> KernelTape::batched_matmul(Id a, Id b) {
  return checked([&] {
    const Saved x = saved(a);
    const Saved y = saved(b);
    const auto rule = [=, this](const Value& g, Totals& totals) {
      const Value left = run(kernels::matmul_backward_left(g.tensor(), y->tensor(), x->shape));
      send(totals, a, summed_to(left, x->shape));
      const Value right = run(kernels::matmul_backward_right(g.tensor(), x->tensor(), y->shape));
      send(totals, b, summed_to(right, y->shape));
    };
    return record({a, b}, run(kernels::matmul(x->tensor(), y->tensor())), rule);
  });
}

Checked<Id> KernelTape::matmul_nt(Id a, Id b) {
  return checked([&] {
    const Saved x = saved(a);
    const Saved weight = saved(b);
    const auto rule = [=, this](const Value& g, Totals& totals) {
      if (!entries_[a].is_constant)
        send(totals, a, run(kernels::linear_backward_input(g.tensor(), weight->tensor())));
      send(totals, b, run(kernels::linear_backward_weight(g.tensor(), x->tensor())));
    };
    return record({a, b}, run(kernels::matmul_nt(x->tensor(), weight->tensor())), rule);
  });
}

Checked<Id> KernelTape::linear(Id input, Id weight, Id bias) {
  return checked([&] {
    Value sum = run(
        kernels::linear(saved(input)->tensor(), saved(weight)->tensor(), saved(bias)->tensor()));
    return record_sum(matmul_nt(input, weight).value(), bias, std::move(sum), false);
  });
}

Checked<Id> KernelTape::mse_loss(Id a, Id b) {
  return checked([&] {
    const Saved x = saved(a);
    const Saved y = saved(b);
    const auto rule = [=, this](const Value& g, Totals& totals) {
      send(totals, a, run(kernels::mse_loss_backward(x->tensor(), y->tensor(), g.values[0])));
      send(totals, b, run(kernels::mse_loss_backward(y->tensor(), x->tensor(), g.values[0])));
    };
    return record({a, b}, run(kernels::mse_loss(x->tensor(), y->tensor())), rule);
  });
}

Checked<Id> KernelTape::relu(Id a) {
  return checked([&] {
    const Saved x = saved(a);
    return record({a}, apply(ReluLeft, *x, *x), [=, this](const Value& g, Totals& totals) {
      send(totals, a, apply(ReluBackward, *x, g));
    });
  });
}

Checked<Id> KernelTape::sum_dims(Id a, const Numbers& axes, bool keepdim) {
  return checked([&] {
    const Saved x = saved(a);
    Value sums = run(kernels::sum_dims(x->tensor(), axes, keepdim));
    const kernels::Plan kept = kernels::sum_dims(x->tensor(), axes, true);
    return record({a}, std::move(sums), [=, this](const Value& g, Totals& totals) {
      send(totals, a, run(kernels::broadcast_to({kept.shape(), g.values}, x->shape)));
    });
  });
}

Checked<Id> KernelTape::unary(
    Id a, const std::function<kernels::Plan(const kernels::Tensor&)>& forward,
    std::function<kernels::Plan(const kernels::Tensor&, kernels::Extents)> backward) {
  return checked([&] {
    return record({a}, run(forward(saved(a)->tensor())),
                  [a, this, backward = std::move(backward)](const Value& g, Totals& totals) {
                    send(totals, a, run(backward(g.tensor(), value(a).shape)));
                  });
  });
}

Checked<Id> KernelTape::slice(Id a, std::int64_t dim, std::int64_t start, std::int64_t stop,
                              std::int64_t step) {
  return unary(
      a, [=](const auto& x) { return kernels::slice(x, dim, start, stop, step); },
      [=](const auto& g, auto shape) {
        return kernels::slice_backward(g, dim, start, stop, step, shape);
      });
}

Checked<Id> KernelTape::narrow(Id a, std::int64_t dim, std::int64_t start, std::int64_t length) {
  return unary(
      a, [=](const auto& x) { return kernels::narrow(x, dim, start, length); },
      [=](const auto& g, auto shape) {
        return kernels::narrow_backward(g, dim, start, length, shape);
      });
}

Checked<Id> KernelTape::select(Id a, std::int64_t dim, std::int64_t index) {
  return unary(
      a, [=](const auto& x) { return kernels::select(x, dim, index); },
      [=](const auto& g, auto shape) { return kernels::select_backward(g, dim, index, shape); });
}

Checked<Id> KernelTape::index_select(Id a, std::int64_t dim, const Numbers& indices) {
  return unary(
      a, [&](const auto& x) { return kernels::index_select(x, dim, indices); },
      [=](const auto& g, auto shape) {
        return kernels::index_select_backward(g, dim, indices, shape);
      });
}

Checked<Id> KernelTape::gather(Id a, std::int64_t dim, const Numbers& shape,
                               const Numbers& indices) {
  return unary(
      a, [&](const auto& x) { return kernels::gather(x, dim, {shape, indices}); },
      [=](const auto& g, auto table) {
        return kernels::gather_backward(g, dim, {shape, indices}, table);
      });
}

Value KernelTape::log_softmax(const Value& logits) const {
  const std::int64_t classes = logits.shape[1];
  Value maxima{{logits.shape[0], 1}, {}};
  for (auto row = logits.values.begin(); row != logits.values.end(); row += classes)
    maxima.values.push_back(*std::max_element(row, row + classes));
  const Value shifted = apply(Sub, logits, maxima);
  const Value sums = summed_to(apply(ExpLeft, shifted, shifted), maxima.shape);
  return apply(Sub, shifted, apply(LogLeft, sums, sums));
}

Checked<Id> KernelTape::cross_entropy(Id a, const Numbers& targets) {
  return checked([&] {
    const Saved logits = saved(a);
    const auto rule = [=, this](const Value& g, Totals& totals) {
      // The fused kernel adds the two contributions to each other, which is right for a new total.
      if (!totals[a])
        return send(totals, a,
                    run(kernels::cross_entropy_backward(logits->tensor(), targets, g.values[0])));
      const std::int64_t classes = logits->shape[1];
      Value one_hot{logits->shape, std::vector<float>(logits->values.size())};
      for (std::size_t row = 0; row < targets.size(); ++row)
        one_hot.values[row * classes + targets[row]] = 1;
      const kernels::Scalars scalars{.count = static_cast<float>(targets.size()),
                                     .single = classes == 1};
      send(totals, a, apply(OneHotGrad, g, one_hot, scalars));
      send(totals, a, apply(SoftmaxGrad, g, log_softmax(*logits), scalars));
    };
    return record({a}, run(kernels::cross_entropy(logits->tensor(), targets)), rule);
  });
}

Checked<void> KernelTape::backward(Id output) {
  return checked([&] {
    Value ones = *saved(output);
    std::ranges::fill(ones.values, 1);
    for (Id id = 0; id < size(); ++id) {
      if (std::ranges::any_of(entries_[id].operands, [id](Id operand) { return operand >= id; }))
        throw Refusal::DanglingOperand;
    }
    Totals totals(output + 1);
    totals[output] = std::move(ones);
    for (Id id = output + 1; id-- > 0;) {
      const std::optional<Value>& total = totals[id];
      if (total && entries_[id].rule) entries_[id].rule(*total, totals);
    }
    for (Id id = 0; id <= output; ++id) {
      if (std::optional<Value>& total = totals[id])
        accumulate(entries_[id].gradient, *std::move(total));
    }
  });
}

void KernelTape::zero_grad() {
  for (Entry& entry : entries_) entry.gradient.reset();
}

Checked<void> KernelTape::step(float rate, const std::vector<Id>& parameters) {
  for (const Id id : parameters) {
    if (id >= size()) return std::unexpected(Refusal::UnknownNode);
    if (!entries_[id].operands.empty()) return std::unexpected(Refusal::NotLeaf);
  }
  if (rate < 0) return std::unexpected(Refusal::InvalidLearningRate);
  for (const Id id : parameters) {
    Entry& entry = entries_[id];
    if (!entry.gradient) continue;
    entry.value =
        std::make_shared<const Value>(apply(Descend, *entry.value, *entry.gradient, {.lr = rate}));
  }
  return {};
}

}  // namespace tensorlaws
