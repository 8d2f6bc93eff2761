// Buffers that end at a page that cannot be read, so that an overrun faults.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <new>

#include "engine/target/gpu/gpu.h"
#include "kernels/halves/trial.h"

namespace tensorlaws::halves {

class HostMemory : public Memory {
 public:
  std::byte* upload(std::span<const std::byte> from, std::size_t slack) override {
    const auto page = static_cast<std::size_t>(getpagesize());
    const std::size_t size = (from.size() + slack) / page * page + page;
    void* const first =
        mmap(nullptr, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (first == MAP_FAILED) throw std::bad_alloc();
    mappings_.emplace_back(first, [=](void* mapped) { munmap(mapped, size + page); });
    std::byte* const end = static_cast<std::byte*>(first) + size;
    if (mprotect(end, page, PROT_NONE) != 0) throw std::bad_alloc();
    std::byte* const copy = end - slack - from.size();
    std::copy_n(from.data(), from.size(), copy);
    return copy;
  }

  void download(const std::byte* from, std::span<std::byte> to) override {
    std::copy_n(from, to.size(), to.data());
  }

 private:
  std::vector<std::shared_ptr<void>> mappings_;
};

class GpuMemory : public Memory {
 public:
  explicit GpuMemory(Gpu& gpu) : gpu_(gpu) {}

  std::byte* upload(std::span<const std::byte> from, std::size_t slack) override {
    const std::size_t size = from.size() + slack;
    std::byte* const copy =
        blocks_.emplace_back(gpu_.allocate(size + 1))->bytes().last(size).data();
    gpu_.upload(from, copy);
    gpu_.wait();
    return copy;
  }

  void download(const std::byte* from, std::span<std::byte> to) override {
    gpu_.download(from, to);
    gpu_.wait();
  }

 private:
  Gpu& gpu_;
  std::vector<std::unique_ptr<Gpu::Block>> blocks_;
};

inline Array run_on_cpu(const Trial& trial, const Inputs& inputs, const kernels::Options& options) {
  HostMemory memory;
  return run(trial, inputs, trial.types.output, memory, options);
}

inline Array run_on_gpu(const Trial& trial, const Inputs& inputs, Gpu& gpu) {
  GpuMemory memory(gpu);
  return run(trial, inputs, trial.types.output, memory, {.executor = &gpu.executor()});
}

}  // namespace tensorlaws::halves
