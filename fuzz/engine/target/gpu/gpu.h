// The engine's way to a GPU. It has no CUDA type, so the engine builds without CUDA.
#pragma once

#include <tensorlaws/executor.h>

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>

namespace tensorlaws {

/// After this, every call of the process on that GPU fails.
struct GpuFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The GPU has too little free memory. Other programs may share it, so that is no fault of a
/// kernel.
struct GpuFull : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Why a case is skipped.
inline constexpr const char* kNoRoomOnGpu = "the GPU has too little memory";

/// Its functions throw GpuFault or GpuFull.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// Whole pages between two that cannot be read.
  class Block {
   public:
    virtual ~Block() = default;
    virtual std::span<std::byte> bytes() const = 0;
  };

  /// At least that large.
  virtual std::unique_ptr<Block> allocate(std::size_t bytes) = 0;

  /// These are queued on the stream.
  virtual void upload(std::span<const std::byte> from, std::byte* to) = 0;
  virtual void download(const std::byte* from, std::span<std::byte> to) = 0;

  /// Waits for every stream, since a plug-in may use others than the one that it is given.
  virtual void wait() = 0;

  virtual int number() const = 0;
  virtual void* stream() const = 0;
  /// Runs our kernels on the stream. Throws a std::exception if they cannot run on this GPU.
  virtual kernels::Executor& executor() = 0;
};

/// The process's GPU, opened at the first call. Throws a UserError that says why if there is none.
Gpu& the_gpu();

/// What the module exports. It throws if there is no GPU.
extern "C" Gpu* tensorlaws_open_gpu();

}  // namespace tensorlaws
