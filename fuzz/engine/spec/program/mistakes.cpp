#include "engine/spec/program/mistakes.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace tensorlaws {
namespace {

using namespace primitives;

/// Copies a program, with other steps in the place of some.
class Rewriter {
 public:
  /// Gets a step whose operands are already those of the copy. The last step that it adds stands
  /// for it.
  using Change = std::function<void(Rewriter&, Step)>;

  static Program rewritten(const Program& program, std::span<const std::size_t> positions,
                           const Change& change) {
    Rewriter rewriter;
    std::vector<std::size_t> moved;
    for (Step step : program.steps) {
      for (std::size_t& operand : step.operands) operand = moved[operand];
      if (std::ranges::count(positions, moved.size()) > 0) {
        change(rewriter, std::move(step));
      } else {
        rewriter.add(std::move(step));
      }
      moved.push_back(rewriter.copy_.steps.size() - 1);
    }
    for (const auto& [name, step] : program.outputs)
      rewriter.copy_.outputs.push_back({name, moved[step]});
    return std::move(rewriter.copy_);
  }

  std::size_t add(Step step) {
    copy_.steps.push_back(std::move(step));
    return copy_.steps.size() - 1;
  }

  const Dims& shape_of(std::size_t position) const { return copy_.steps[position].shape; }

  /// The first `length` elements of each row.
  std::size_t cut(std::size_t position, std::uint32_t length) {
    Step view{AsStrided,
              {position},
              copy_.steps[position].type,
              shape_of(position),
              contiguous_strides(shape_of(position))};
    view.shape.back() = length;
    return add(std::move(view));
  }

  /// In float32. The last axis stays, with the size 1.
  std::size_t reduce(Primitive op, std::size_t position) {
    Dims shape(shape_of(position).begin(), shape_of(position).end() - 1);
    const std::size_t results = add({op, {position}, DType::Float32, shape});
    shape.push_back(1);
    return add({AsStrided, {results}, DType::Float32, shape, contiguous_strides(shape)});
  }

  /// Each row is filled up with a value.
  std::size_t lengthen(std::size_t position, std::uint32_t length, double value) {
    Step filler{.op = Constant,
                .type = copy_.steps[position].type,
                .shape = shape_of(position),
                .values = {value}};
    filler.shape.back() = length;
    return add({Update,
                {add(filler), position},
                filler.type,
                filler.shape,
                contiguous_strides(filler.shape)});
  }

 private:
  Program copy_;
};

/// A term that changes nothing.
double neutral_of(Primitive op) { return op == Sum || op == Mean || op == Matmul ? 0 : -INFINITY; }

}  // namespace

bool combines_terms(const Step& step) {
  return is_float(step.type) && (step.op == Matmul || step.op == Sum || step.op == Mean ||
                                 step.op == Max || step.op == LogSumExp || is_softmax(step.op));
}

Program without_tail(const Program& program, std::span<const std::size_t> positions,
                     std::uint32_t kept) {
  return Rewriter::rewritten(program, positions, [kept](Rewriter& copy, Step step) {
    const std::uint32_t length = copy.shape_of(step.operands[0]).back();
    step.operands[0] = copy.lengthen(copy.cut(step.operands[0], kept), length, neutral_of(step.op));
    copy.add(std::move(step));
  });
}

Program with_short_denominator(const Program& program, std::span<const std::size_t> positions,
                               std::uint32_t kept) {
  return Rewriter::rewritten(program, positions, [kept](Rewriter& copy, Step step) {
    const std::size_t logits = step.operands[0];
    const std::size_t logarithms = copy.reduce(LogSumExp, copy.cut(logits, kept));
    copy.add({Exp,
              {copy.add({Subtract, {logits, logarithms}, DType::Float32, step.shape})},
              step.type,
              step.shape});
  });
}

Program with_padding(const Program& program, std::span<const std::size_t> positions,
                     std::uint32_t length) {
  return Rewriter::rewritten(program, positions, [length](Rewriter& copy, Step step) {
    const std::uint32_t own = copy.shape_of(step.operands[0]).back();
    const bool gives_rows = is_softmax(step.op);
    if (step.op != Matmul) step.operands[0] = copy.lengthen(step.operands[0], length, 0);
    if (gives_rows) step.shape.back() = length;
    const std::size_t padded = copy.add(std::move(step));
    if (gives_rows) copy.cut(padded, own);
  });
}

Program without_maximum(const Program& program, std::span<const std::size_t> positions) {
  return Rewriter::rewritten(program, positions, [](Rewriter& copy, Step step) {
    if (!is_softmax(step.op) && step.op != LogSumExp) {
      copy.add(std::move(step));
      return;
    }
    const std::size_t weights =
        copy.add({Exp, step.operands, DType::Float32, copy.shape_of(step.operands[0])});
    const std::size_t totals = copy.reduce(Sum, weights);
    if (step.op == LogSumExp) {
      // The step before the last has the totals without their axis.
      copy.add({Log, {totals - 1}, step.type, step.shape});
    } else {
      copy.add({Divide, {weights, totals}, step.type, step.shape});
    }
  });
}

}  // namespace tensorlaws
