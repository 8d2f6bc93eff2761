// Draws and compares the things that the laws of the tape quantify over.
#pragma once

#include "autograd/record.h"
#include "autograd/sweep.h"
#include "laws/draws.h"

namespace tensorlaws::oracle::backward {

/// A shape that broadcasts to `whole`.
shape::Shape draw_within(Choices& choices, const shape::Shape& whole);

/// A tensor of this shape, but now and then of another.
core::Tensor draw_mostly(Choices& choices, const shape::Shape& shape);

/// Nothing, or such a tensor.
gradient::Slot draw_slot(Choices& choices, const shape::Shape& shape);

/// One for each entry.
Slots draw_slots(Choices& choices, ListView<Entry> entries);

/// Any kind of node, with operands below `bound`. Its shapes mean nothing.
Node draw_node(Choices& choices, Nat bound);

/// At least one entry, all made by recordings. Most entries are read several times.
Tape draw_tape(Choices& choices);

/// The same, with some of its slots filled.
Tape draw_used_tape(Choices& choices);

/// TensorBackward.targets
List<Nat> targets(const Node& node);

/// Binary.cells: an elementwise op by coordinates. That the shapes broadcast is a hypothesis.
core::Tensor cells(const elementwise::Operation& operation, const core::Tensor& left,
                   const core::Tensor& right);

List<F32> words_of(const core::Tensor& tensor);

/// One shape and the same bits, whatever lies past the length.
bool same_words(const core::Tensor& a, const core::Tensor& b);

/// Both empty, or the same bits.
bool same_slot(const gradient::Slot& a, const gradient::Slot& b);

/// The same refusal, or the same sums in each slot.
bool same_slots(const Result<Slots>& a, const Result<Slots>& b);

/// The same kind of node, with the same operands.
bool same_node(const Node& a, const Node& b);

bool same_entry(const Entry& a, const Entry& b);
bool same_entries(ListView<Entry> a, ListView<Entry> b);

}  // namespace tensorlaws::oracle::backward
