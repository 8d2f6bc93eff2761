#include "tapes/random_tape.h"

#include <fmt/ranges.h>

#include <array>

#include "autograd/record.h"
#include "engine/generate/data.h"
#include "extension/environment.h"
#include "extension/request.h"

namespace tensorlaws {
namespace {

namespace record = oracle::backward;
using oracle::request::position_of;
using record::Binary;
using OracleTape = record::Tape;

/// A larger entry is no operand, so that tensors stay small. At the deepest split, each cell of the
/// largest operand is a piece.
constexpr int kDeepestSplit = 7;
constexpr std::uint64_t kLargestOperand = 1U << kDeepestSplit;

struct BinaryOp {
  const char* name;
  Binary kind;
  KernelTape::Checked<KernelTape::Id> (KernelTape::*by_kernels)(KernelTape::Id, KernelTape::Id);
};

constexpr auto kBinaryOps = std::to_array<BinaryOp>({
    {"add", Binary::Plus, &KernelTape::add},
    {"sub", Binary::Minus, &KernelTape::sub},
    {"mul", Binary::Times, &KernelTape::mul},
    {"mse_loss", Binary::SquaredError, &KernelTape::mse_loss},
    {"matmul", Binary::Product, &KernelTape::matmul},
    {"matmul_nt", Binary::ProductNT, &KernelTape::matmul_nt},
    {"batched_matmul", Binary::BatchedProduct, &KernelTape::batched_matmul},
});

oracle::List<oracle::U32> entries_of(const Integers& indices) {
  return {indices.begin(), indices.end()};
}

/// Most of its steps are valid. Each argument is wrong by itself now and then, so some steps have
/// several reasons to be refused.
class TapeWriter {
 public:
  explicit TapeWriter(Choices& choices)
      : choices_(choices),
        instruction_set_(choices.pick(kernels::instruction_sets())),
        pair_(instruction_set_, choices.one_in(16) ? 3 : 1, kDeepestSplit),
        mistakes_(choices.pick({30, 10, 3})) {}

  std::map<std::string, int> write() {
    static constexpr std::array kSteps{
        &TapeWriter::binary,  &TapeWriter::relu,   &TapeWriter::sum,     &TapeWriter::slice,
        &TapeWriter::look_up, &TapeWriter::linear, &TapeWriter::entropy, &TapeWriter::backward,
        &TapeWriter::descend, &TapeWriter::clear,  &TapeWriter::exceed,  &TapeWriter::dangle};
    fresh(draw_shape(choices_.between(0, 4)));
    for (std::uint64_t left = choices_.between(1, 24); left > 0; --left)
      (this->*kSteps[choices_.weighted({90, 10, 20, 25, 20, 15, 20, 40, 25, 5, 3, 1})])();
    std::ignore = pair_.backward(size() - 1);
    return pair_.outcomes();
  }

 private:
  using Id = TapePair::Id;

  std::size_t size() const { return pair_.specified().entries.size(); }
  bool errs() { return choices_.one_in(mistakes_); }
  Dims shape_of(Id id) const {
    return id < size() ? pair_.specified().entries[id].shape.dimensions : Dims{2, 2};
  }
  std::uint32_t draw_size() {
    return choices_.one_in(30) ? 0 : choices_.pick({2U, 3U, 1U, 4U, 2U, 3U, 5U});
  }

  Dims draw_shape(std::size_t rank) {
    Dims shape(rank);
    for (std::uint32_t& size : shape) size = draw_size();
    // Past the widest vector.
    if (rank > 0 && rank < 3 && choices_.one_in(4))
      shape[choices_.below(rank)] = choices_.between(15, 35);
    return shape;
  }

  Id fresh(const Dims& shape) {
    const bool is_plain = !choices_.one_in(6);
    Input input(
        DType::Float32, shape,
        {std::string(is_plain ? "dense" : draw_value_class(choices_).name), choices_.below(256)});
    expand(input);
    const Id id =
        pair_.input(shape, {input.values().begin(), input.values().end()}, choices_.one_in(4));
    inputs_.push_back(id);
    return id;
  }

  /// An entry whose shape fits, and mostly a recent one, or else a new one of the given shape.
  Id operand(const std::function<bool(const Dims&)>& fits, const Dims& otherwise) {
    if (errs() && choices_.one_in(2)) return size() + choices_.pick({0, 1, 1000});
    const bool takes_any = errs();
    std::vector<Id> fitting;
    for (Id id = size(); id-- > 0;) {
      const Dims shape = shape_of(id);
      const bool is_small =
          element_count(shape) <= kLargestOperand &&
          std::ranges::all_of(shape, [](std::uint32_t n) { return n <= kLargestOperand; });
      if (is_small && (takes_any || fits(shape))) fitting.push_back(id);
    }
    if (fitting.empty() || choices_.one_in(5)) return fresh(otherwise);
    return choices_.one_in(2) ? choices_.pick(fitting) : fitting.front();
  }

  Id of_rank(std::size_t least, std::size_t most) {
    return operand([=](const Dims& shape) { return least <= shape.size() && shape.size() <= most; },
                   draw_shape(choices_.between(least, most)));
  }

  Id of_shape(const Dims& wanted) {
    return operand([&](const Dims& shape) { return shape == wanted; }, wanted);
  }

  /// One that broadcasts with it.
  Dims stretched(Dims shape, std::size_t most_rank = 4) {
    if (choices_.one_in(2)) return shape;
    for (std::uint32_t& size : shape) {
      if (choices_.one_in(3)) size = size == 1 ? draw_size() : 1;
    }
    while (!shape.empty() && choices_.one_in(3)) shape.erase(shape.begin());
    if (shape.size() < most_rank && choices_.one_in(6)) shape.insert(shape.begin(), 1);
    return shape;
  }

  /// From either end. An axis or a position among `count`.
  std::int64_t draw_position(std::int64_t count) {
    if (errs() || count == 0) return choices_.pick({count, -count - 1, count + 1});
    return static_cast<std::int64_t>(choices_.below(count)) - (choices_.one_in(2) ? count : 0);
  }

  static std::uint32_t size_along(const Dims& shape, std::int64_t dim) {
    const std::int64_t rank = std::ssize(shape);
    return dim < -rank || dim >= rank ? 2 : shape[(dim + rank) % rank];
  }

  Integers draw_indices(std::uint64_t count, std::uint32_t bound) {
    SeededChoices random(choices_.below(256), 0);
    Integers indices(count);
    for (std::int64_t& index : indices)
      index = static_cast<std::int64_t>(random.below(std::max(bound, 1U)));
    if (count > 0 && errs()) indices[random.below(count)] = bound;
    return indices;
  }

  TapePair::Outcome take(const BinaryOp& op, Id a, Id b) {
    return pair_.take(
        fmt::format("{}({}, {})", op.name, a, b),
        [&](OracleTape& tape) { return record::binary(tape, op.kind, a, b); },
        [&](KernelTape& tape) { return (tape.*op.by_kernels)(a, b); });
  }

  /// The right operand of a product.
  Dims factor_for(Binary kind, Dims left) {
    const std::uint32_t terms = left.empty() ? 1 : left.back();
    if (kind == Binary::ProductNT) return {draw_size(), terms};
    if (kind == Binary::Product) return {terms, draw_size()};
    if (choices_.one_in(5)) return {terms};
    left.resize(oracle::nat::sub(left.size(), 2));
    Dims right = left.empty() ? Dims(choices_.below(3), 2) : stretched(left, 2);
    if (errs() && !right.empty()) right.back() += 1;
    right.insert(right.end(), {terms, draw_size()});
    return right;
  }

  void binary() {
    const BinaryOp op = choices_.pick(kBinaryOps);
    const bool of_matrices = op.kind == Binary::Product || op.kind == Binary::ProductNT;
    const bool multiplies = of_matrices || op.kind == Binary::BatchedProduct;
    Id a = of_matrices ? of_rank(2, 2) : of_rank(multiplies ? 1 : 0, 4);
    Id b = of_shape(multiplies ? factor_for(op.kind, shape_of(a)) : stretched(shape_of(a)));
    if (!multiplies && choices_.one_in(2)) std::swap(a, b);
    std::ignore = take(op, a, b);
  }

  void linear() {
    const Id x = of_rank(2, 2);
    const Dims weights = factor_for(Binary::ProductNT, shape_of(x));
    const Id w = of_shape(weights);
    const Id bias = of_shape(stretched({1, weights[0] + (errs() ? 2 : 0)}));
    std::ignore = pair_.take(
        fmt::format("linear({}, {}, {})", x, w, bias),
        [&](OracleTape& tape) { return record::linear(tape, x, w, bias); },
        [&](KernelTape& tape) { return tape.linear(x, w, bias); });
  }

  void relu() {
    const Id a = of_rank(0, 4);
    std::ignore = pair_.take(
        fmt::format("relu({})", a), [&](OracleTape& tape) { return record::relu(tape, a); },
        [&](KernelTape& tape) { return tape.relu(a); });
  }

  void sum() {
    const Id a = of_rank(0, 4);
    if (choices_.one_in(3)) {
      std::ignore = pair_.take(
          fmt::format("sum({})", a), [&](OracleTape& tape) { return record::sum(tape, a); },
          [&](KernelTape& tape) { return tape.sum(a); });
      return;
    }
    Integers axes(choices_.below(3));
    oracle::List<oracle::signed_::Position> positions;
    for (std::int64_t& axis : axes)
      positions.push_back(
          position_of(axis = draw_position(std::max<std::int64_t>(std::ssize(shape_of(a)), 1))));
    const bool keepdim = choices_.one_in(2);
    std::ignore = pair_.take(
        fmt::format("sum_dims({}, {}, {})", a, axes, keepdim),
        [&](OracleTape& tape) { return record::sum_dims(tape, a, positions, keepdim); },
        [&](KernelTape& tape) { return tape.sum_dims(a, axes, keepdim); });
  }

  void slice() {
    const Id a = of_rank(1, 4);
    const std::int64_t dim = draw_position(std::ssize(shape_of(a)));
    const std::int64_t rows = size_along(shape_of(a), dim);
    const std::int64_t start = draw_position(rows);
    const auto by_oracle = [&](const record::Slicing& slicing) {
      return [a, slicing](OracleTape& tape) { return record::sliced(tape, a, slicing); };
    };
    const std::size_t form = choices_.below(3);
    if (form == 0) {
      std::ignore = pair_.take(fmt::format("select({}, {}, {})", a, dim, start),
                               by_oracle(record::Selected{position_of(dim), position_of(start)}),
                               [&](KernelTape& tape) { return tape.select(a, dim, start); });
    } else if (form == 1) {
      const std::int64_t rest = std::max<std::int64_t>(start < 0 ? -start : rows - start, 0);
      const std::uint32_t length = errs() ? rest + 1 : rest - choices_.below(rest + 1) / 2;
      std::ignore =
          pair_.take(fmt::format("narrow({}, {}, {}, {})", a, dim, start, length),
                     by_oracle(record::Narrowed{position_of(dim), position_of(start), length}),
                     [&](KernelTape& tape) { return tape.narrow(a, dim, start, length); });
    } else {
      const std::int64_t stop = choices_.one_in(3) ? draw_position(rows) : rows;
      const std::uint32_t step = errs() ? 0 : choices_.between(1, 3);
      std::ignore = pair_.take(
          fmt::format("slice({}, {}, {}, {}, {})", a, dim, start, stop, step),
          by_oracle(record::Sliced{position_of(dim), position_of(start), position_of(stop), step}),
          [&](KernelTape& tape) { return tape.slice(a, dim, start, stop, step); });
    }
  }

  void look_up() {
    const Id a = of_rank(1, 4);
    Dims picked = shape_of(a);
    const std::int64_t rank = std::ssize(picked);
    const std::int64_t dim = draw_position(rank);
    const std::uint32_t rows = size_along(picked, dim);
    if (choices_.one_in(2)) {
      const Integers indices = draw_indices(draw_size(), rows);
      std::ignore = pair_.take(
          fmt::format("index_select({}, {}, {})", a, dim, indices),
          [&](OracleTape& tape) {
            return record::index_select(tape, a, position_of(dim), entries_of(indices));
          },
          [&](KernelTape& tape) { return tape.index_select(a, dim, indices); });
      return;
    }
    if (-rank <= dim && dim < rank) picked[(dim + rank) % rank] = draw_size();
    if (!picked.empty() && errs()) picked.front() += 1;
    if (!picked.empty() && errs()) picked.pop_back();
    const Integers indices = draw_indices(element_count(picked), rows);
    const oracle::gather::Index index = oracle::gather::index(picked, entries_of(indices)).value();
    std::ignore = pair_.take(
        fmt::format("gather({}, {}, {}, {})", a, dim, picked, indices),
        [&](OracleTape& tape) { return record::gather(tape, a, position_of(dim), index); },
        [&](KernelTape& tape) { return tape.gather(a, dim, signed_sizes(picked), indices); });
  }

  void entropy() {
    const Id a = of_rank(2, 2);
    const Integers targets =
        draw_indices(size_along(shape_of(a), 0) + (errs() ? 1 : 0), size_along(shape_of(a), 1));
    const TapePair::Outcome loss = pair_.take(
        fmt::format("cross_entropy({}, {})", a, targets),
        [&](OracleTape& tape) { return record::cross_entropy(tape, a, entries_of(targets)); },
        [&](KernelTape& tape) { return tape.cross_entropy(a, targets); });
    // The logits then hold a gradient already when the loss sends its two.
    if (loss && choices_.one_in(3)) std::ignore = take(kBinaryOps[2], *loss, a);
  }

  void backward() {
    std::ignore = pair_.backward(errs() ? size() : size() - 1 - choices_.below(size()) / 2);
  }

  void descend() {
    std::vector<Id> parameters(choices_.below(5));
    for (Id& id : parameters) id = errs() ? choices_.below(size() + 2) : choices_.pick(inputs_);
    std::ignore =
        pair_.descend(errs() ? choices_.pick({-0.25F, -0.0F, NAN, INFINITY, -0x1p-149F, -INFINITY})
                             : choices_.pick({0.1F, 1.0F, 0.003F}),
                      parameters);
  }

  void clear() {
    std::ignore = pair_.take(
        "zero_grad()", [](OracleTape& tape) { return record::zero_grad(tape), 0; },
        [](KernelTape& tape) { return tape.zero_grad(), 0; });
  }

  /// Empty tensors reach past the capacity at no cost: in a product, or only in its gradient.
  void exceed() {
    const bool in_gradient = choices_.one_in(2);
    const Id a = pair_.input(in_gradient ? Dims{1 << 20, 0, 2} : Dims{2000, 0}, {}, false);
    const Id b = in_gradient ? fresh({2, 2}) : pair_.input({0, 2000}, {}, false);
    if (const TapePair::Outcome product = take(kBinaryOps.back(), a, b))
      std::ignore = pair_.backward(*product);
  }

  void dangle() {
    const Id operand = size() + choices_.below(3);
    std::ignore = pair_.take(
        fmt::format("dangling({})", operand),
        [&](OracleTape& tape) {
          const oracle::Nat id = record::leaf(tape, oracle::core::new_({}, 1).value());
          tape.entries[id].node = record::Sum{{operand, {}}};
          return id;
        },
        [&](KernelTape& tape) { return tape.dangling({{}, {1}}, operand); });
  }

  Choices& choices_;
  std::string_view instruction_set_;
  TapePair pair_;
  /// One argument in this many is wrong.
  int mistakes_;
  std::vector<Id> inputs_;
};

}  // namespace

std::map<std::string, int> check_random_tape(Choices& choices) {
  const oracle::DefaultEnvironment environment;
  return TapeWriter(choices).write();
}

}  // namespace tensorlaws
