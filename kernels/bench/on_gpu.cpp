// The CUDA kernels behind one C function, which scripts/measure/gpu_speed.py calls on PyTorch's
// tensors. Each call plans and queues, on the default stream.
#include <tensorlaws/cuda.h>
#include <tensorlaws/kernels.h>

#include <cstdio>
#include <stdexcept>

namespace {

using namespace tensorlaws::kernels;

struct Operand {
  void* data;
  const std::int64_t* sizes;
  std::size_t rank;
  std::size_t elements;

  Extents shape() const { return {sizes, rank}; }
  std::span<float> values() const { return {static_cast<float*>(data), elements}; }
  Tensor tensor() const { return {shape(), values()}; }
  Entries indices() const { return std::span(static_cast<const std::int64_t*>(data), elements); }
  Index index() const { return {shape(), indices()}; }
};

/// Lookups run along axis 0, and a slice takes the first columns.
Plan plan_of(std::string_view op, const Operand& first, const Operand& second, Extents shape,
             Executor* gpu) {
  constexpr Capacity kLarge = Capacity::Large;
  const Tensor one = first.tensor();
  if (op == "add") return elementwise(Elementwise::Add, one, second.tensor(), {}, kLarge);
  if (op == "divide") return elementwise(Elementwise::Divide, one, second.tensor(), {}, kLarge);
  if (op == "relu_left") return elementwise(Elementwise::ReluLeft, one, one, {}, kLarge);
  if (op == "exp_left") return elementwise(Elementwise::ExpLeft, one, one, {}, kLarge);
  if (op == "matmul") return matmul(one, second.tensor(), kLarge);
  if (op == "matmul_nt") return matmul_nt(one, second.tensor(), kLarge);
  if (op == "matmul_tn") return matmul_tn(one, second.tensor(), kLarge);
  if (op == "reshape") return reshape(one, shape, kLarge);
  if (op == "broadcast_to") return broadcast_to(one, shape, kLarge);
  if (op == "transpose") return transpose(one, -1, -2, kLarge);
  if (op == "narrow") return narrow(one, -1, 0, shape.back(), kLarge);
  if (op == "sum_to_size") return sum_to_size(one, shape, kLarge);
  if (op == "index_select") return index_select(one, 0, second.indices(), kLarge, gpu);
  if (op == "gather") return gather(one, 0, second.index(), kLarge, gpu);
  if (op == "index_select_backward") {
    return index_select_backward(one, 0, second.indices(), shape, kLarge, gpu);
  }
  if (op == "gather_backward") return gather_backward(one, 0, second.index(), shape, kLarge, gpu);
  throw std::invalid_argument("unknown op");
}

}  // namespace

extern "C" bool run_op(const char* op, const Operand* first, const Operand* second,
                       const Operand* out) {
  try {
    static Executor* const kGpu = make_cuda_executor().release();
    plan_of(op, *first, *second, out->shape(), kGpu).run(out->values(), {.executor = kGpu});
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return false;
  }
}
