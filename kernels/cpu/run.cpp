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

  void write_piece(int64_t range, int64_t range_size, Band band) const {
    const int64_t begin = std::min(range * range_size, size);
    const int64_t end = std::min(begin + range_size, size);
    const int64_t padding = std::clamp(cells(), begin, end);
    if (begin < padding) {
      const internal::IeeeMode mode;
      kernel->write(isa, {window.base + begin, window.base + padding, out + begin}, band);
    }
    if (band.number == 0) std::fill(out + padding, out + end, 0.0F);
  }
};

void run_pieces(const Slots& slots, int64_t ranges, int64_t range_size, int64_t bands,
                Executor& executor) {
  executor.run(ranges * bands, [&](int64_t piece) {
    slots.write_piece(piece / bands, range_size, {piece % bands, bands});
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

void write_as_the_kernel_likes(const Slots& slots, Executor& executor) {
  const int64_t pieces =
      slots.cells() == 0 ? 1 : worthwhile_pieces(slots.kernel->cycles(), executor);
  if (pieces == 1) return slots.write_piece(0, slots.size, {});
  const auto [grain, bands] = slots.kernel->cut(pieces);
  const int64_t range_size = round_up(ceil_div(slots.cells(), ceil_div(pieces, bands)), grain);
  const int64_t ranges = ceil_div(slots.size, range_size);
  if (ranges * bands == 1) return slots.write_piece(0, slots.size, {});
  run_pieces(slots, ranges, range_size, bands, executor);
}

void write(const Kernel* kernel, const Window& window, std::span<float> out,
           const Options& options) {
  require(options.splits.value_or(0) >= 0, "splits must not be negative");
  const Slots slots{kernel, internal::isa_named(options.instruction_set), window, out.data(),
                    std::ssize(out)};
  Executor& executor = options.executor != nullptr ? *options.executor : default_executor();
  if (!options.splits) return write_as_the_kernel_likes(slots, executor);
  const int splits = std::min(*options.splits, window.depth);
  run_pieces(slots, int64_t{1} << splits, int64_t{1} << (window.depth - splits), 1, executor);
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
