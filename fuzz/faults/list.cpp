#include <algorithm>

#include "faults/fault.h"
#include "ops/op.h"

namespace tensorlaws {
namespace {

using namespace faults;

void matmul_tail(const Product& product, const Piece& piece) {
  constexpr int64_t kUnrolled = 16;
  const bool lone_tail = product.terms > kUnrolled && product.terms % kUnrolled == 1;
  piece.fill([&](int64_t cell) {
    const Dot dot = product.dot(cell);
    float sum = 0;
    for (int64_t k = 0; k < product.terms - (lone_tail ? 1 : 0); ++k) sum += dot.term(k);
    return sum;
  });
}

void scatter_overwrites(const Scatter& scatter, const Piece& piece) {
  piece.fill([](int64_t /*cell*/) { return 0.0F; });
  scatter.for_each_move(piece, [&](int64_t cell, float word) { piece[cell] = 0.0F + word; });
}

Answer gather_refusal_order(const Call& call, const Answer& right) {
  if (call.request.op->name() != "gather" ||
      right != std::unexpected(Refusal::IndexShapeMismatch)) {
    return right;
  }
  const Dims& shape = call.request.inputs[0].shape;
  const auto dim = call.request.argument<int64_t>("dim");
  const int64_t extent = shape[dim < 0 ? dim + std::ssize(shape) : dim];
  const bool inside = std::ranges::all_of(
      call.request.entries(1), [&](int64_t entry) { return 0 <= entry && entry < extent; });
  return inside ? right : std::unexpected(Refusal::OutOfRange);
}

}  // namespace

std::span<const Fault> all_faults() {
  static const std::vector<Fault> kFaults{
      {"matmul-tail", "drops a lone term after the last block of 16", matmul_tail},
      {"scatter-overwrites", "stores where it should add, and so loses duplicates",
       scatter_overwrites},
      {"gather-refusal-order", "checks the entries before the index's shape", gather_refusal_order},
  };
  return kFaults;
}

}  // namespace tensorlaws
