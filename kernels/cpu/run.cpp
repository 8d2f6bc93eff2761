// Cuts a plan's output into pieces and runs them.
#include <algorithm>
#include <bit>
#include <stdexcept>
#include <string>

#include "cpu/dispatch.h"
#include "cpu/float_mode.h"
#include "cpu/kernel.h"
#include "cpu/tuning.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels {
namespace {

using internal::ceil_div;
using internal::Kernel;
using std::int64_t;

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(std::string("tensorlaws: ") + otherwise);
}

/// The first `size` slots of a window. The plain form stops at the output's last cell.
struct Slots {
  const Kernel* kernel;
  internal::Isa isa;
  Window window;
  float* out;
  int64_t size;

  /// How many slots hold a cell. The rest are padding.
  int64_t cells() const { return std::clamp(window.count - window.base, int64_t{0}, size); }

  void write_piece(int64_t piece, int64_t piece_size) const {
    const int64_t begin = std::min(piece * piece_size, size);
    const int64_t end = std::min(begin + piece_size, size);
    const int64_t padding = std::clamp(cells(), begin, end);
    if (begin < padding) {
      const internal::IeeeMode mode;
      kernel->write(isa, {window.base + begin, window.base + padding, out + begin});
    }
    std::fill(out + padding, out + end, 0.0F);
  }
};

void run_pieces(const Slots& slots, int64_t pieces, int64_t piece_size, Executor& executor) {
  executor.run(pieces, [&](int64_t piece) { slots.write_piece(piece, piece_size); });
}

/// The library's own cut: a few pieces for each thread, but none too short to be worth a task.
int64_t chosen_piece_size(const Slots& slots, const Executor& executor) {
  if (slots.cells() == 0) return slots.size;
  const internal::Cost cost = slots.kernel->cost();
  const double worthwhile = cost.cycles / tuning::kCyclesPerPiece;
  if (worthwhile < 2 || executor.threads() < 2) return slots.size;
  const auto pieces = static_cast<int64_t>(
      std::min(worthwhile, static_cast<double>(executor.threads()) * tuning::kPiecesPerThread));
  return ceil_div(ceil_div(slots.cells(), pieces), cost.grain) * cost.grain;
}

void write(const Kernel* kernel, const Window& window, std::span<float> out,
           const Options& options) {
  require(options.splits.value_or(0) >= 0, "splits must not be negative");
  const Slots slots{kernel, internal::isa_named(options.instruction_set), window, out.data(),
                    std::ssize(out)};
  Executor& executor = options.executor != nullptr ? *options.executor : default_executor();
  if (options.splits) {
    const int splits = std::min(*options.splits, window.depth);
    run_pieces(slots, int64_t{1} << splits, int64_t{1} << (window.depth - splits), executor);
    return;
  }
  const int64_t piece_size = chosen_piece_size(slots, executor);
  if (piece_size >= slots.size) {
    slots.write_piece(0, slots.size);
  } else {
    run_pieces(slots, ceil_div(slots.size, piece_size), piece_size, executor);
  }
}

void require_accepted(const Plan& plan) {
  if (const std::optional<Refusal> refusal = plan.refusal()) {
    throw std::invalid_argument("tensorlaws: the request was refused with " +
                                std::string(name(*refusal)));
  }
}

}  // namespace

void Plan::run(std::span<float> out, const Options& options) const {
  require_accepted(*this);
  require(out.size() == cells_, "the output must have exactly plan.cells() elements");
  const auto depth = static_cast<int>(std::bit_width(std::bit_ceil(cells_) - 1));
  write(kernel_.get(), {.depth = depth, .count = std::ssize(out)}, out, options);
}

void Plan::build(const Window& window, std::span<float> out, const Options& options) const {
  require_accepted(*this);
  require(window.depth >= 0 && window.depth < 63 && out.size() == std::size_t{1} << window.depth,
          "a window's output must have exactly 2^depth elements");
  require(window.base >= 0, "a window's base must not be negative");
  require(window.count >= 0 && window.count <= static_cast<int64_t>(cells_),
          "a window's count must be from 0 to plan.cells()");
  write(kernel_.get(), window, out, options);
}

}  // namespace tensorlaws::kernels
