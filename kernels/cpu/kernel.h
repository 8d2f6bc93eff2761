// What each op gives the code that cuts work into pieces.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "plan/work.h"

namespace tensorlaws::kernels::internal {

/// An instruction set, as Highway's bit for it.
enum class Isa : std::int64_t {};

/// Cuts a length into parts of `most`. Rather than leave a last part below `least`, the one before
/// it gives up that much, so `most` is at least twice `least`.
struct Parts {
  int64_t most;
  int64_t least;

  /// The next part, when this much is left.
  constexpr int64_t next(int64_t left) const {
    return left > most && left < most + least ? most - least : std::min(left, most);
  }

  /// How many parts of that size come in a row, or fewer.
  constexpr int64_t alike(int64_t left) const {
    return left % most == 0 ? left / most : std::max<int64_t>((left - least) / most, 1);
  }
};

/// How a kernel likes its output cut, when the library chooses the pieces.
struct Cut {
  /// Ranges begin at multiples of this many cells.
  int64_t grain = kCacheLine;
  /// Each range is shared among this many threads.
  int64_t bands = 1;
};

/// An accepted request with at least one cell.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Writes a band of a range that is not empty, and nothing beside it.
  virtual void write(Isa isa, const Range& range, Band band) const = 0;

  /// The time for the whole output on one core, roughly.
  virtual double cycles() const = 0;

  virtual Cut cut(int64_t /*threads*/) const { return {}; }

  /// For a device to do instead.
  virtual Work work() const = 0;
};

std::shared_ptr<const Kernel> make_kernel(const ElementwiseWork& work);
std::shared_ptr<const Kernel> make_kernel(const ProductWork& work);
std::shared_ptr<const Kernel> make_gather_kernel(const LookupWork& work);
std::shared_ptr<const Kernel> make_scatter_kernel(const LookupWork& work);
std::shared_ptr<const Kernel> make_kernel(const SumWork& work);
std::shared_ptr<const Kernel> make_kernel(const PlaceWork& work);

/// `extents` and `steps` are outermost first.
std::shared_ptr<const Kernel> make_copy_kernel(const float* source,
                                               const std::array<int64_t, 4>& extents,
                                               const std::array<int64_t, 4>& steps);

}  // namespace tensorlaws::kernels::internal
