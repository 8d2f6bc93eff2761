#include "tapes/pair.h"

#include <fmt/ranges.h>

#include <cmath>

#include "autograd/record.h"
#include "autograd/sgd.h"
#include "autograd/sweep.h"
#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

namespace backward = oracle::backward;
using Outcome = TapePair::Outcome;

std::string show_outcome(const Outcome& outcome) {
  return outcome ? fmt::to_string(*outcome)
                 : fmt::format("refusal {}", std::to_underlying(outcome.error()));
}

Outcome without_entry(const std::expected<void, Refusal>& result) {
  return result ? Outcome(0) : std::unexpected(result.error());
}

KernelTape::Value flattened(const oracle::core::Tensor& tensor) {
  KernelTape::Value flat{signed_sizes(tensor.shape.dimensions), {}};
  for (oracle::U32 at = 0; at < tensor.shape.elements; ++at)
    flat.values.push_back(oracle::core::read_flat(tensor, at).value());
  return flat;
}

/// Empty if they are the same. The bits of a NaN are the hardware's choice.
std::string difference_of(const KernelTape::Value& ours, const KernelTape::Value& specified) {
  if (ours.shape != specified.shape)
    return fmt::format("has the shape {}, and not {}", ours.shape, specified.shape);
  for (std::size_t at = 0; at < ours.values.size(); ++at) {
    const float got = ours.values[at];
    const float due = specified.values[at];
    if (bits_of(got) != bits_of(due) && !(std::isnan(got) && std::isnan(due)))
      return fmt::format("has {} in cell {}; the specification gives {}", got, at, due);
  }
  return "";
}

}  // namespace

TapePair::TapePair(std::string_view instruction_set, int threads, int deepest)
    : executor_(threads), steps_(fmt::format("on {} with {} threads\n", instruction_set, threads)) {
  for (int splits = -1; splits <= deepest; ++splits) {
    tapes_.emplace_back(kernels::Options{splits < 0 ? std::nullopt : std::optional(splits),
                                         &executor_, instruction_set});
  }
}

void TapePair::differ(std::size_t tape, const std::string& how) const {
  throw TapesDiffer(
      fmt::format("{}with {}, {}", steps_,
                  tape == 0 ? "the default split" : fmt::format("{} splits", tape - 1), how));
}

Outcome TapePair::take(const std::string& step,
                       const std::function<Outcome(backward::Tape&)>& by_oracle,
                       const std::function<Outcome(KernelTape&)>& by_kernels) {
  const std::size_t before = specified_.entries.size();
  const Outcome due = by_oracle(specified_);
  steps_ += fmt::format("{} gives {}\n", step, show_outcome(due));
  ++outcomes_[step.substr(0, step.find('(')) +
              (due ? "" : fmt::format(": {}", std::to_underlying(due.error())))];
  for (std::size_t tape = 0; tape < tapes_.size(); ++tape) {
    const Outcome got = by_kernels(tapes_[tape]);
    if (got != due) differ(tape, "the kernels give " + show_outcome(got));
    if (tapes_[tape].size() != specified_.entries.size())
      differ(tape, "the tape has another length");
  }
  // A step that adds entries changes no older one, and the next backward pass would show it.
  for (Id id = specified_.entries.size() > before ? before : 0; id < specified_.entries.size();
       ++id) {
    const backward::Entry& entry = specified_.entries[id];
    const KernelTape::Value value = flattened(entry.value);
    const KernelTape::Value gradient = entry.grad ? flattened(*entry.grad) : KernelTape::Value{};
    for (std::size_t tape = 0; tape < tapes_.size(); ++tape) {
      const std::optional<KernelTape::Value>& ours = tapes_[tape].gradient(id);
      if (const std::string how = difference_of(tapes_[tape].value(id), value); !how.empty())
        differ(tape, fmt::format("the value of {} {}", id, how));
      if (ours.has_value() != entry.grad.has_value())
        differ(tape, fmt::format("{} {} gradient", id, ours ? "has a" : "has no"));
      if (const std::string how = ours ? difference_of(*ours, gradient) : ""; !how.empty())
        differ(tape, fmt::format("the gradient of {} {}", id, how));
    }
  }
  return due;
}

TapePair::Id TapePair::input(const Dims& shape, const std::vector<float>& values,
                             bool is_constant) {
  const std::span shown = std::span(values).first(std::min<std::size_t>(values.size(), 16));
  return take(
             fmt::format("{}({}, {}{})", is_constant ? "constant" : "leaf", shape, shown,
                         shown.size() < values.size() ? " and more" : ""),
             [&](backward::Tape& tape) {
               return (is_constant ? backward::constant : backward::leaf)(
                   tape, oracle::core::construct(shape, values).value());
             },
             [&](KernelTape& tape) {
               const KernelTape::Value value{signed_sizes(shape), values};
               return is_constant ? tape.constant(value) : tape.leaf(value);
             })
      .value();
}

Outcome TapePair::backward(Id output) {
  return take(
      fmt::format("backward({})", output),
      [&](backward::Tape& tape) { return without_entry(backward::backward(tape, output)); },
      [&](KernelTape& tape) { return without_entry(tape.backward(output)); });
}

Outcome TapePair::descend(float rate, const std::vector<Id>& parameters) {
  return take(
      fmt::format("step({}, {})", rate, parameters),
      [&](backward::Tape& tape) {
        return without_entry(oracle::sgd::step(tape, rate, parameters));
      },
      [&](KernelTape& tape) { return without_entry(tape.step(rate, parameters)); });
}

}  // namespace tensorlaws
