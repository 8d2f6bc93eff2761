// Cuts a plan's output into pieces and runs them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <string>

#include "cpu/dispatch.h"
#include "cpu/float_mode.h"
#include "cpu/kernel.h"
#include "cpu/tuning.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels {
namespace {

using internal::Band;
using internal::ceil_div;
using internal::Cut;
using internal::Kernel;
using internal::round_up;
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

  void write(int64_t begin, int64_t end, Band band = {}) const {
    const int64_t padding = std::clamp(cells(), begin, end);
    if (begin < padding) {
      const internal::IeeeMode mode;
      kernel->write(isa, {window.base + begin, window.base + padding, out + begin}, band);
    }
    if (band.number == 0) std::fill(out + padding, out + end, 0.0F);
  }
};

void write_in_splits(const Slots& slots, int splits, Executor& executor) {
  const int64_t size = int64_t{1} << (slots.window.depth - splits);
  executor.run(int64_t{1} << splits, [&](int64_t piece) {
    slots.write(std::min(piece * size, slots.size), std::min((piece + 1) * size, slots.size));
  });
}

/// The same number for each thread, but none too short to be worth a task.
int64_t worthwhile_pieces(double cycles, const Executor& executor) {
  if (cycles < 2 * tuning::kCyclesPerPiece) return 1;
  const double threads = executor.threads();
  if (threads < 2) return 1;
  const double each = std::clamp<double>(
      std::floor(cycles / threads / tuning::kCyclesPerSparePiece), 1, tuning::kMaxPiecesPerThread);
  return static_cast<int64_t>(std::min(cycles / tuning::kCyclesPerPiece, threads * each));
}

void write_as_the_kernel_likes(const Slots& slots, std::size_t all_cells, Executor& executor) {
  const int64_t cells = slots.cells();
  if (cells == 0) return slots.write(0, slots.size);
  const double share = static_cast<double>(cells) / static_cast<double>(all_cells);
  const int64_t pieces = worthwhile_pieces(slots.kernel->cycles() * share, executor);
  if (pieces == 1) return slots.write(0, slots.size);
  const Cut cut = slots.kernel->cut(pieces);
  const int64_t size = round_up(ceil_div(cells, ceil_div(pieces, cut.bands)), cut.grain);
  const int64_t ranges = ceil_div(cells, size);
  if (ranges * cut.bands == 1) return slots.write(0, slots.size);
  executor.run(ranges * cut.bands, [&](int64_t piece) {
    // The last range takes the padding too.
    const int64_t range = piece / cut.bands;
    slots.write(range * size, range + 1 == ranges ? slots.size : (range + 1) * size,
                {piece % cut.bands, cut.bands});
  });
}

void write(const Kernel* kernel, std::size_t all_cells, const Window& window, std::span<float> out,
           const Options& options) {
  require(options.splits.value_or(0) >= 0, "splits must not be negative");
  const Slots slots{kernel, internal::isa_named(options.instruction_set), window, out.data(),
                    std::ssize(out)};
  Executor& executor = options.executor != nullptr ? *options.executor : default_executor();
  if (!options.splits) return write_as_the_kernel_likes(slots, all_cells, executor);
  write_in_splits(slots, std::min(*options.splits, window.depth), executor);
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
  write(kernel_.get(), cells_, {.depth = depth, .count = std::ssize(out)}, out, options);
}

void Plan::build(const Window& window, std::span<float> out, const Options& options) const {
  require_accepted(*this);
  require(window.depth >= 0 && window.depth < 63 && out.size() == std::size_t{1} << window.depth,
          "a window's output must have exactly 2^depth elements");
  require(window.base >= 0, "a window's base must not be negative");
  require(window.count >= 0 && window.count <= static_cast<int64_t>(cells_),
          "a window's count must be from 0 to plan.cells()");
  write(kernel_.get(), cells_, window, out, options);
}

}  // namespace tensorlaws::kernels
