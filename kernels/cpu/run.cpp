// Cuts a plan's output into pieces and runs them.
#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <string>

#include "cpu/dispatch.h"
#include "cpu/float_mode.h"
#include "cpu/kernel.h"
#include "cpu/tuning.h"
#include "plan/device.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels {
namespace {

using internal::Band;
using internal::ceil_div;
using internal::Cut;
using internal::Kernel;
using internal::OutputPointer;
using std::int64_t;

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(std::string("tensorlaws: ") + otherwise);
}

/// The first `size` slots of a window: all of them for `build`, and only the output's for `run`.
struct Slots {
  const Kernel* kernel;
  internal::Isa isa;
  Window window;
  OutputPointer out;
  int64_t size;
  internal::Writer prepared{};

  /// How many slots hold a cell. The rest are padding.
  int64_t cells() const { return std::clamp(window.count - window.base, int64_t{0}, size); }

  internal::TypedRange range(int64_t begin, int64_t end) const {
    return {window.base + begin, window.base + end, out + begin};
  }

  /// Padding has no cell numbers, which could overflow.
  internal::TypedRange padding(int64_t begin, int64_t end) const {
    return {0, end - begin, out + begin};
  }

  void write(int64_t begin, int64_t end, Band band = {}) const {
    const int64_t filled = std::clamp(cells(), begin, end);
    if (begin < filled) {
      const internal::IeeeMode mode;
      if (prepared) {
        prepared(range(begin, filled), band);
      } else {
        kernel->write(isa, range(begin, filled), band);
      }
    }
    if (band.begin == 0) clear(padding(filled, end));
  }
};

/// Calls `write(begin, end)` with the slots of each piece.
template <class Write>
void for_each_split(const Slots& slots, int splits, Executor& executor, const Write& write) {
  splits = std::min(splits, slots.window.depth);
  const int64_t size = int64_t{1} << (slots.window.depth - splits);
  executor.run(int64_t{1} << splits, [&](int64_t piece) {
    write(std::min(piece * size, slots.size), std::min((piece + 1) * size, slots.size));
  });
}

void write_on_device(const Slots& slots, int splits, Executor& executor, internal::Device& device) {
  const auto write_ranges = [&](const internal::WriteRange& write_range) {
    for_each_split(slots, splits, executor, [&](int64_t begin, int64_t end) {
      const int64_t filled = std::clamp(slots.cells(), begin, end);
      if (begin < filled) write_range(slots.range(begin, filled));
      if (filled < end) device.clear(slots.padding(filled, end));
    });
  };
  if (slots.cells() == 0) return write_ranges(nullptr);
  device.write(slots.kernel->work(), write_ranges);
}

/// The boundaries, in sixteenths, of the shrinking pieces that a thread's share is split into. A
/// thread that finishes early steals the short last pieces of a slower one. Equal pieces would need
/// to be many, and each packs its own operands.
std::span<const int64_t> piece_bounds_for(double cycles) {
  static constexpr std::array<int64_t, 2> kWhole{0, 16};
  static constexpr std::array<int64_t, 3> kTwo{0, 11, 16};
  static constexpr std::array<int64_t, 4> kThree{0, 10, 14, 16};
  if (cycles < tuning::kCyclesForTwoPieces) return kWhole;
  if (cycles < tuning::kCyclesForThreePieces) return kTwo;
  return kThree;
}

void write_on_threads(const Slots& slots, int64_t threads, double cycles, Executor& executor) {
  const Cut cut = slots.kernel->cut(threads);
  const int64_t grains = ceil_div(slots.cells(), cut.grain);
  const int64_t ranges = std::min(grains, ceil_div(threads, cut.bands));
  if (ranges * cut.bands == 1) return slots.write(0, slots.size);
  const std::span<const int64_t> piece_bounds =
      piece_bounds_for(cut.divisible ? cycles / static_cast<double>(threads) : 0);
  const int64_t each = std::ssize(piece_bounds) - 1;
  const int64_t whole = piece_bounds.back();
  const auto start = [&](int64_t part) {
    // The last range takes the padding too.
    return part == ranges * whole ? slots.size : grains * part / (ranges * whole) * cut.grain;
  };
  executor.run(ranges * cut.bands * each, [&](int64_t piece) {
    const int64_t range = piece / each / cut.bands * whole;
    const int64_t band = piece / each % cut.bands * whole;
    const int64_t begin = piece_bounds[piece % each];
    const int64_t end = piece_bounds[piece % each + 1];
    if (cut.bands == 1) return slots.write(start(range + begin), start(range + end));
    slots.write(start(range), start(range + whole), {band + begin, band + end, cut.bands * whole});
  });
}

void write_with_default_split(const Slots& slots, std::size_t all_cells, Executor& executor) {
  if (slots.cells() == 0) return slots.write(0, slots.size);
  const double cycles =
      slots.kernel->cycles() * static_cast<double>(slots.cells()) / static_cast<double>(all_cells);
  const double worthwhile = cycles / tuning::kCyclesPerThread;
  if (worthwhile < 2 || executor.threads() < 2) return slots.write(0, slots.size);
  const auto threads = static_cast<int64_t>(std::min<double>(worthwhile, executor.threads()));
  write_on_threads(slots, threads, cycles, executor);
}

void write(const Kernel* kernel, std::size_t all_cells, const Window& window, OutputPointer out,
           std::size_t size, const Options& options) {
  require(options.splits.value_or(0) >= 0, "splits must not be negative");
  Slots slots{kernel, internal::isa_named(options.instruction_set), window, out,
              static_cast<int64_t>(size)};
  Executor& executor = options.executor != nullptr ? *options.executor : default_executor();
  if (internal::Device* device = executor.internal_device()) {
    return write_on_device(slots, options.splits.value_or(0), executor, *device);
  }
  if (slots.cells() > 0) {
    const internal::IeeeMode mode;
    // With `splits`, the executor gets exactly those pieces.
    slots.prepared = kernel->prepare(slots.isa, {window.base, window.base + slots.cells()},
                                     options.splits ? nullptr : &executor);
  }
  if (!options.splits) return write_with_default_split(slots, all_cells, executor);
  for_each_split(slots, *options.splits, executor,
                 [&](int64_t begin, int64_t end) { slots.write(begin, end); });
}

void require_accepted(const Plan& plan) {
  if (const std::optional<Refusal> refusal = plan.refusal()) {
    throw std::invalid_argument("tensorlaws: the request was refused with " +
                                std::string(name(*refusal)));
  }
}

/// The window that holds the whole output, for a buffer of `size` elements.
Window checked_whole(const Plan& plan, std::size_t size) {
  require_accepted(plan);
  require(size == plan.cells(), "the output must have exactly plan.cells() elements");
  return {.depth = static_cast<int>(std::bit_width(std::bit_ceil(size) - 1)),
          .count = static_cast<int64_t>(size)};
}

void check_window(const Plan& plan, const Window& window, std::size_t size) {
  require_accepted(plan);
  require(window.depth >= 0 && window.depth < 63 && size == std::size_t{1} << window.depth,
          "a window's output must have exactly 2^depth elements");
  require(window.base >= 0, "a window's base must not be negative");
  require(window.count >= 0 && window.count <= static_cast<int64_t>(plan.cells()),
          "a window's count must be from 0 to plan.cells()");
}

}  // namespace

void Plan::run(std::span<float> out, const Options& options) const {
  write(kernel_.get(), cells_, checked_whole(*this, out.size()), {out.data()}, out.size(), options);
}

void Plan::run(Half type, std::span<std::uint16_t> out, const Options& options) const {
  write(kernel_.get(), cells_, checked_whole(*this, out.size()),
        {out.data(), internal::type_of(type)}, out.size(), options);
}

void Plan::build(const Window& window, std::span<float> out, const Options& options) const {
  check_window(*this, window, out.size());
  write(kernel_.get(), cells_, window, {out.data()}, out.size(), options);
}

void Plan::build(const Window& window, Half type, std::span<std::uint16_t> out,
                 const Options& options) const {
  check_window(*this, window, out.size());
  write(kernel_.get(), cells_, window, {out.data(), internal::type_of(type)}, out.size(), options);
}

}  // namespace tensorlaws::kernels
