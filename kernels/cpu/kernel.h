// The interface between each op and run.cpp, which splits the work among threads.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>

#include "plan/work.h"

namespace tensorlaws::kernels::internal {

/// An instruction set, as Highway's bit for it.
enum class Isa : std::int64_t {};

/// Splits a length into parts of size `most`. If the last part would be below `least`, the one
/// before it is shortened by `least`, so `most` must be at least twice `least`.
struct Parts {
  int64_t most;
  int64_t least;

  /// The size of the next part, when `left` remains.
  constexpr int64_t next(int64_t left) const {
    return left > most && left < most + least ? most - least : std::min(left, most);
  }

  /// A lower bound on how many consecutive parts have the size `next(left)`.
  constexpr int64_t repeats(int64_t left) const {
    return left % most == 0 ? left / most : std::max<int64_t>((left - least) / most, 1);
  }
};

/// How a kernel prefers its output split, when the caller does not set `splits`.
struct Cut {
  /// Ranges begin at multiples of this many cells.
  int64_t grain = kCacheLine;
  /// The columns of each range are split among this many threads.
  int64_t bands = 1;
  /// Whether a thread's share may be split further, to balance threads of different speeds.
  bool divisible = true;
};

/// +0.0 is all zero bits in every type.
inline void clear(const TypedRange& range) {
  if (range.begin == range.end) return;
  std::memset(range.out.address, 0, (range.end - range.begin) * size_of(range.out.type));
}

/// Writes one band of a non-empty range, and nothing outside it.
using Writer = std::function<void(const TypedRange&, Band)>;

/// An accepted request with at least one cell.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Does the work that these cells share, once for each run: on `executor`, or without one on this
  /// thread. If it gives a Writer, that stands in for `write`.
  virtual Writer prepare(Isa /*isa*/, Interval /*cells*/, Executor* /*executor*/) const {
    return nullptr;
  }

  /// See Writer. A kernel that always prepares one needs no other.
  virtual void write(Isa /*isa*/, const TypedRange& /*range*/, Band /*band*/) const {
    throw std::logic_error("tensorlaws: the kernel was not prepared");
  }

  /// The time for the whole output on one core, roughly.
  virtual double cycles() const = 0;

  virtual Cut cut(int64_t /*threads*/) const { return {}; }

  /// The same request, for a GPU to run instead.
  virtual Work work() const {
    throw std::invalid_argument("tensorlaws: the fused ops run only on the CPU");
  }
};

std::shared_ptr<const Kernel> make_kernel(const ElementwiseWork& work);
std::shared_ptr<const Kernel> make_kernel(const ProductWork& work);
std::shared_ptr<const Kernel> make_gather_kernel(const LookupWork& work);
std::shared_ptr<const Kernel> make_scatter_kernel(const LookupWork& work);
std::shared_ptr<const Kernel> make_kernel(const SumWork& work);
std::shared_ptr<const Kernel> make_kernel(const PlaceWork& work);
std::shared_ptr<const Kernel> make_kernel(const LinearWork& work);
std::shared_ptr<const Kernel> make_kernel(const SquaredErrorWork& work);
std::shared_ptr<const Kernel> make_kernel(const EntropyWork& work);

/// `sizes` and `strides` are outermost first.
std::shared_ptr<const Kernel> make_copy_kernel(InputPointer source,
                                               const std::array<int64_t, 4>& sizes,
                                               const std::array<int64_t, 4>& strides);

}  // namespace tensorlaws::kernels::internal
