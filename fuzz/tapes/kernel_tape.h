// Reverse-mode differentiation on our kernels, to be compared with the oracle's tape. It takes
// nothing from the oracle but the numbers of the refusals.
#pragma once

#include <tensorlaws/kernels.h>

#include <expected>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/spec/refusal.h"

namespace tensorlaws {

class KernelTape {
 public:
  using Id = std::size_t;
  using Numbers = std::vector<std::int64_t>;
  template <class T>
  using Checked = std::expected<T, Refusal>;

  struct Value {
    Numbers shape;
    std::vector<float> values;

    kernels::Tensor tensor() const { return {shape, values}; }
  };

  explicit KernelTape(kernels::Options options) : options_(options) {}
  // The rules point back at their tape.
  KernelTape(const KernelTape&) = delete;
  KernelTape& operator=(const KernelTape&) = delete;

  std::size_t size() const { return entries_.size(); }
  const Value& value(Id id) const { return *entries_.at(id).value; }
  const std::optional<Value>& gradient(Id id) const { return entries_.at(id).gradient; }

  Id leaf(Value value) { return append(std::move(value), false); }
  Id constant(Value value) { return append(std::move(value), true); }
  /// An entry that names an operand which is not older, as no op would record.
  Id dangling(Value value, Id operand);

  // Each gives the new entry, or leaves the tape as it was.
  Checked<Id> add(Id a, Id b);
  Checked<Id> sub(Id a, Id b);
  Checked<Id> mul(Id a, Id b);
  Checked<Id> matmul(Id a, Id b);
  Checked<Id> batched_matmul(Id a, Id b);
  Checked<Id> matmul_nt(Id a, Id b);
  Checked<Id> mse_loss(Id a, Id b);
  /// The product gets an entry too.
  Checked<Id> linear(Id input, Id weight, Id bias);
  Checked<Id> relu(Id a);
  Checked<Id> sum(Id a) { return sum_dims(a, {}, false); }
  Checked<Id> sum_dims(Id a, const Numbers& axes, bool keepdim);
  Checked<Id> slice(Id a, std::int64_t dim, std::int64_t start, std::int64_t stop,
                    std::int64_t step);
  Checked<Id> narrow(Id a, std::int64_t dim, std::int64_t start, std::int64_t length);
  Checked<Id> select(Id a, std::int64_t dim, std::int64_t index);
  Checked<Id> index_select(Id a, std::int64_t dim, const Numbers& indices);
  Checked<Id> gather(Id a, std::int64_t dim, const Numbers& shape, const Numbers& indices);
  Checked<Id> cross_entropy(Id a, const Numbers& targets);

  Checked<void> backward(Id output);
  void zero_grad();
  Checked<void> step(float rate, const std::vector<Id>& parameters);

 private:
  using Saved = std::shared_ptr<const Value>;
  using Totals = std::vector<std::optional<Value>>;
  /// Sends an entry's gradient on to its operands.
  using Rule = std::function<void(const Value& gradient, Totals&)>;

  struct Entry {
    Saved value;
    bool is_constant = false;
    std::vector<Id> operands{};
    Rule rule{};
    std::optional<Value> gradient{};
  };

  // These two throw a Refusal, which the public functions catch.
  Value run(const kernels::Plan& plan) const;
  Saved saved(Id id) const;

  Value apply(kernels::Elementwise operation, const Value& left, const Value& right,
              const kernels::Scalars& scalars = {}) const;
  Value summed_to(const Value& value, const Numbers& shape) const;
  Value log_softmax(const Value& logits) const;
  void accumulate(std::optional<Value>& slot, Value contribution) const;
  void send(Totals& totals, Id target, Value contribution) const;

  Id append(Value value, bool is_constant);
  Id record(const std::vector<Id>& operands, Value value, Rule rule);
  Id record_sum(Id a, Id b, Value value, bool negates);

  /// An op of one tensor. `backward` plans its gradient from the output's, and the input's shape.
  Checked<Id> unary(
      Id a, const std::function<kernels::Plan(const kernels::Tensor&)>& forward,
      std::function<kernels::Plan(const kernels::Tensor&, kernels::Extents)> backward);

  kernels::Options options_;
  std::vector<Entry> entries_;
};

}  // namespace tensorlaws
