#include "laws/tapes.h"

#include <algorithm>
#include <tuple>

#include "base/f32.h"
#include "tensor/elementwise_laws.h"

namespace tensorlaws::oracle::backward {
namespace {

/// Mostly square matrices of one size, so that most ops accept most operands.
List<U32> draw_leaf_dims(Choices& choices, U32 size) {
  List<U32> dims(choices.pick({2, 2, 2, 2, 0, 1, 3}));
  for (U32& extent : dims) extent = choices.one_in(6) ? choices.pick({1, 1, 1, 0}) : size;
  return dims;
}

Slicing draw_slicing(Choices& choices, signed_::Position dim) {
  const signed_::Position start{signed_::Position::From::First, u32::from_nat(choices.below(2))};
  const signed_::Position last{signed_::Position::From::Last, 0};
  return choices.pick<Slicing>(
      {Sliced{dim, start, last, 1}, Narrowed{dim, start, 1}, Selected{dim, start}});
}

Result<Nat> record_any(Choices& choices, Tape& tape) {
  const Nat count = tape.entries.size();
  const Nat a = choices.one_in(2) ? count - 1 : choices.below(count);
  const Nat b = choices.below(count);
  const shape::Shape input = tape.entries[a].shape;
  const signed_::Position dim{signed_::Position::From::Last, u32::from_nat(choices.below(2))};
  switch (choices.weighted({12, 1, 1, 1, 1, 1, 1, 1, 1})) {
    case 0: return binary(tape, static_cast<Binary>(choices.below(7)), a, b);
    case 1: return linear(tape, a, b, choices.below(count));
    case 2: return sum(tape, a);
    case 3: return sum_dims(tape, a, {&dim, 1}, choices.one_in(2));
    case 4: return relu(tape, a);
    case 5: return sliced(tape, a, draw_slicing(choices, dim));
    case 6: return index_select(tape, a, dim, {0, u32::from_nat(choices.below(2)), 0});
    case 7: return gather(tape, a, dim, {input, List<U32>(input.elements)});
    default:
      return cross_entropy(tape, a, List<U32>(input.dimensions.empty() ? 0 : input.dimensions[0]));
  }
}

bool same_total(const gradient::Slot& a, const gradient::Slot& b) {
  return a && b ? same_sums(*a, *b) : !a && !b;
}

bool same_saved(const Saved& a, const Saved& b) {
  return a && b ? same_words(a->left, b->left) && same_words(a->right, b->right) : !a && !b;
}

}  // namespace

shape::Shape draw_within(Choices& choices, const shape::Shape& whole) {
  if (!choices.one_in(2)) return whole;
  List<U32> dims = whole.dimensions;
  dims.erase(dims.begin(), dims.begin() + choices.between(0, dims.size()));
  for (U32& extent : dims) extent = choices.one_in(2) ? 1 : extent;
  return shape::construct(dims).value();
}

core::Tensor draw_mostly(Choices& choices, const shape::Shape& shape) {
  return draw_tensor(choices, choices.one_in(12) ? draw_dims(choices, 0, 2) : shape.dimensions);
}

gradient::Slot draw_slot(Choices& choices, const shape::Shape& shape) {
  return choices.one_in(2) ? gradient::Slot(draw_mostly(choices, shape)) : std::nullopt;
}

Slots draw_slots(Choices& choices, ListView<Entry> entries) {
  Slots slots;
  for (const Entry& entry : entries) slots.push_back(draw_slot(choices, entry.shape));
  return slots;
}

Node draw_node(Choices& choices, Nat bound) {
  const OneOperand one{choices.below(bound)};
  const TwoOperands two{one.a, choices.below(bound)};
  Node node =
      choices.pick<Node>({Leaf{}, Constant{}, Add{two}, Sub{two}, Mul{two}, Matmul{two},
                          MatmulNT{two}, MseLoss{two}, BatchedMatmul{two}, Sum{one}, SumDims{one},
                          Relu{one}, CrossEntropy{one}, Slice{one}, Gathered{one}});
  if (!choices.one_in(4)) return node;
  return Frozen{choices.below(bound + 2), std::make_shared<const Node>(std::move(node))};
}

Tape draw_tape(Choices& choices) {
  Tape tape;
  const U32 size = choices.between(2, 3);
  for (Nat leaves = choices.between(1, 3); leaves > 0; --leaves) {
    const auto record = choices.one_in(5) ? constant : leaf;
    record(tape, draw_tensor(choices, draw_leaf_dims(choices, size)));
  }
  // A refused recording adds no entry, which only makes the tape shorter.
  for (Nat steps = choices.below(8); steps > 0; --steps) std::ignore = record_any(choices, tape);
  return tape;
}

Tape draw_used_tape(Choices& choices) {
  Tape tape = draw_tape(choices);
  for (Entry& entry : tape.entries) entry.grad = draw_slot(choices, entry.shape);
  return tape;
}

List<Nat> targets(const Node& node) {
  const auto of_kind = [](const auto& kind) -> List<Nat> {
    if constexpr (requires { kind.node; }) return targets(*kind.node);
    List<Nat> ids;
    if constexpr (requires { kind.a; }) ids.push_back(kind.a);
    if constexpr (requires { kind.b; }) ids.push_back(kind.b);
    return ids;
  };
  return std::visit(of_kind, node);
}

core::Tensor cells(const elementwise::Operation& operation, const core::Tensor& left,
                   const core::Tensor& right) {
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(left.shape, right.shape);
  given(plan.has_value());
  List<F32> words;
  for (Nat at = 0; at < plan->output.elements; ++at) {
    const auto offsets = elementwise_laws::offset_spec(*plan, at);
    words.push_back(elementwise_laws::specified_expected(operation, left, right, offsets).value());
  }
  return core::from_values(plan->output, words).value();
}

List<F32> words_of(const core::Tensor& tensor) {
  List<F32> words;
  for (U32 at = 0; at < tensor.shape.elements; ++at) {
    words.push_back(core::checked_observe(tensor, at).value());
  }
  return words;
}

bool same_words(const core::Tensor& a, const core::Tensor& b) {
  return a.shape == b.shape && std::ranges::equal(words_of(a), words_of(b), f32::same_copy);
}

bool same_slot(const gradient::Slot& a, const gradient::Slot& b) {
  return a && b ? same_words(*a, *b) : !a && !b;
}

bool same_slots(const Result<Slots>& a, const Result<Slots>& b) {
  if (!a || !b) return !a && fails_with(b, a.error());
  return std::ranges::equal(*a, *b, same_total);
}

bool same_node(const Node& a, const Node& b) {
  return a.index() == b.index() && targets(a) == targets(b);
}

bool same_entry(const Entry& a, const Entry& b) {
  return same_node(a.node, b.node) && a.shape == b.shape && same_words(a.value, b.value) &&
         same_saved(a.saved, b.saved) && same_total(a.grad, b.grad);
}

bool same_entries(ListView<Entry> a, ListView<Entry> b) {
  return std::ranges::equal(a, b, same_entry);
}

}  // namespace tensorlaws::oracle::backward
