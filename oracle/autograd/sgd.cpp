#include "autograd/sgd.h"

#include <utility>

#include "tensor/elementwise.h"

namespace tensorlaws::oracle::sgd {

std::optional<Error> leaf_refusal(const backward::Node& node) {
  if (backward::operand_ids(node).empty()) return std::nullopt;
  return Error::NotLeaf;
}

std::optional<Error> refusal_at(ListView<backward::Entry> entries, Nat id) {
  return id < entries.size() ? leaf_refusal(entries[id].node) : Error::UnknownNode;
}

std::optional<Error> refusal(ListView<backward::Entry> entries, ListView<Nat> params) {
  for (const Nat id : params) {
    if (const std::optional<Error> found = refusal_at(entries, id)) return found;
  }
  return std::nullopt;
}

std::optional<Error> rate_refusal(F32 lr) {
  if (elementwise::below_zero(lr)) return Error::InvalidLearningRate;
  return std::nullopt;
}

Result<void> descend(F32 lr, backward::Entry& entry) {
  if (!entry.grad) return {};
  Result<core::Tensor> updated =
      elementwise::binary({.kind = elementwise::Kind::Descend, .lr = lr}, entry.value, *entry.grad);
  if (!updated) return Fail(updated.error());
  entry.value = *std::move(updated);
  return {};
}

Result<void> descend_at(F32 lr, List<backward::Entry>& entries, Nat id) {
  if (id >= entries.size()) return Fail(Error::UnknownNode);
  return descend(lr, entries[id]);
}

Result<void> descend_all(F32 lr, ListView<Nat> params, List<backward::Entry>& entries) {
  for (const Nat id : params) {
    const Result<void> walked = descend_at(lr, entries, id);
    if (!walked) return walked;
  }
  return {};
}

Result<void> step(backward::Tape& tape, F32 lr, ListView<Nat> params) {
  if (const std::optional<Error> error = refusal(tape.entries, params)) return Fail(*error);
  if (const std::optional<Error> error = rate_refusal(lr)) return Fail(*error);
  return descend_all(lr, params, tape.entries);
}

}  // namespace tensorlaws::oracle::sgd
