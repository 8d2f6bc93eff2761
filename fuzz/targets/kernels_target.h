#pragma once

#include "targets/target.h"

namespace tensorlaws {

/// The kernel library, on every instruction set that this machine can run.
class KernelsTarget : public Target {
 public:
  KernelsTarget();

  const Declaration& declaration() const override { return declaration_; }
  Answer run(const Call& call) const override;

 protected:
  Declaration declaration_;
};

/// The same library on a GPU.
class CudaTarget : public Target {
 public:
  CudaTarget();

  const Declaration& declaration() const override { return declaration_; }
  Answer run(const Call& call) const override;

 private:
  Declaration declaration_;
};

Answer answer_of(const kernels::Plan& plan);

/// Runs the plan as the call asks, or builds its window.
void write_output(const kernels::Plan& plan, const Call& call);

}  // namespace tensorlaws
