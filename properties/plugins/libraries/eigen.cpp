// Eigen's product, on strided matrices and vectors.
#include <tensorlaws/plugin.h>

#include <Eigen/Core>

namespace {

using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using AnyStrides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;

Eigen::Map<const Rows, Eigen::Unaligned, AnyStrides> view_of(const DLTensor& tensor, bool is_left) {
  const auto* values = static_cast<const float*>(tensor.data);
  if (tensor.ndim == 2) {
    return {values, tensor.shape[0], tensor.shape[1], {tensor.strides[0], tensor.strides[1]}};
  }
  return {values,
          is_left ? 1 : tensor.shape[0],
          is_left ? tensor.shape[0] : 1,
          {tensor.strides[0], tensor.strides[0]}};
}

}  // namespace

const char* tensorlaws_describe() {
  return R"({"name": "Eigen", "ops": ["matmul"], "order": "any", "strided": true,
             "limits": {"min_rank": 1, "max_rank": 2}})";
}

int tensorlaws_run(const tensorlaws_call* call) {
  const auto left = view_of(call->inputs[0], true);
  const auto right = view_of(call->inputs[1], false);
  Eigen::Map<Rows>(static_cast<float*>(call->output->data), left.rows(), right.cols()).noalias() =
      left * right;
  return 0;
}
