#pragma once

#include "engine/target/kernel_binding.h"

namespace tensorlaws {

/// The ops that have a kernel, on one instruction set and with float32 values and int64 indices.
Declaration kernels_declaration();

/// The kernel library, on every instruction set that this machine can run.
class KernelsTarget : public Target {
 public:
  KernelsTarget();

  Answer run(const Call& call) const override;
};

/// The same library on a GPU.
class CudaTarget : public Target {
 public:
  CudaTarget();

  void prepare() const override;

  Answer run(const Call& call) const override;
};

Answer answer_of(const kernels::Plan& plan);

/// Runs the plan as the call asks, or builds its window.
void write_output(const kernels::Plan& plan, const Call& call);

}  // namespace tensorlaws
