#include "engine/target/kernel_binding.h"

#include <functional>
#include <map>

#include "engine/target/kernel_types.h"

namespace tensorlaws {
namespace {

/// Makes a planner check a long index in several shares, on any machine.
class ThreeShares : public kernels::Executor {
 public:
  int threads() const override { return 3; }
  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override {
    while (pieces > 0) piece(--pieces);
  }
};

/// Everything that a kernel may take, by the name that the specification has for it.
struct KernelArguments {
  const Invocation& invocation;
  const KernelInputs& inputs;
  kernels::Executor* reader;
  kernels::Capacity capacity;

  kernels::Tensor first() const { return inputs.tensor(0); }
  kernels::Tensor second() const { return inputs.tensor(1); }
  kernels::Index index() const { return inputs.index(1); }

  std::int64_t integer(const std::string& name) const {
    return invocation.argument<std::int64_t>(name);
  }
  const Integers& list(const std::string& name) const {
    return invocation.argument<Integers>(name);
  }
  Integers shape(const std::string& name) const {
    return signed_sizes(invocation.argument<Dims>(name));
  }
  template <class T>
  T or_zero(const std::string& name) const {
    return invocation.arguments.contains(name) ? invocation.argument<T>(name) : T{};
  }
};

using Binding = std::function<kernels::Plan(const KernelArguments&)>;

Binding bind_elementwise(kernels::Elementwise operation) {
  return [operation](const KernelArguments& a) {
    return kernels::elementwise(operation, a.first(), a.second(),
                                {.scale = a.or_zero<float>("scale"),
                                 .count = a.or_zero<float>("count"),
                                 .single = a.or_zero<bool>("single"),
                                 .lr = a.or_zero<float>("lr")},
                                a.capacity);
  };
}

template <class Kernel>
Binding bind_pair(Kernel kernel) {
  return [kernel](const KernelArguments& a) { return kernel(a.first(), a.second(), a.capacity); };
}

template <class Kernel>
Binding bind_product_gradient(Kernel kernel) {
  return [kernel](const KernelArguments& a) {
    return kernel(a.first(), a.second(), a.shape("input_shape"), a.capacity);
  };
}

/// A kernel that takes one tensor and these integers.
template <class Kernel, class... Names>
Binding bind_integers(Kernel kernel, Names... names) {
  return
      [=](const KernelArguments& a) { return kernel(a.first(), a.integer(names)..., a.capacity); };
}

/// The same, and then the shape of the forward op's input.
template <class Kernel, class... Names>
Binding bind_gradient(Kernel kernel, Names... names) {
  return [=](const KernelArguments& a) {
    return kernel(a.first(), a.integer(names)..., a.shape("input_shape"), a.capacity);
  };
}

template <class Kernel>
Binding bind_shape(Kernel kernel) {
  return [=](const KernelArguments& a) { return kernel(a.first(), a.shape("shape"), a.capacity); };
}

template <class Kernel>
Binding bind_list(Kernel kernel, const char* name) {
  return [=](const KernelArguments& a) { return kernel(a.first(), a.list(name), a.capacity); };
}

kernels::Plan plan_index_select(const KernelArguments& a) {
  return kernels::index_select(a.first(), a.integer("dim"), a.index().entries, a.capacity,
                               a.reader);
}

kernels::Plan plan_gather(const KernelArguments& a) {
  return kernels::gather(a.first(), a.integer("dim"), a.index(), a.capacity, a.reader);
}

kernels::Plan plan_index_select_backward(const KernelArguments& a) {
  return kernels::index_select_backward(a.first(), a.integer("dim"), a.index().entries,
                                        a.shape("input_shape"), a.capacity, a.reader);
}

kernels::Plan plan_gather_backward(const KernelArguments& a) {
  return kernels::gather_backward(a.first(), a.integer("dim"), a.index(), a.shape("input_shape"),
                                  a.capacity, a.reader);
}

kernels::Plan plan_sum_dims(const KernelArguments& a) {
  return kernels::sum_dims(a.first(), a.list("axes"), a.invocation.argument<bool>("keepdim"),
                           a.capacity);
}

kernels::Plan plan_linear(const KernelArguments& a) {
  return kernels::linear(a.first(), a.second(), a.inputs.tensor(2), a.capacity);
}

kernels::Plan plan_mse_loss_backward(const KernelArguments& a) {
  return kernels::mse_loss_backward(a.first(), a.second(), a.invocation.argument<float>("gradient"),
                                    a.capacity);
}

kernels::Plan plan_cross_entropy(const KernelArguments& a) {
  return kernels::cross_entropy(a.first(), a.index().entries, a.capacity, a.reader);
}

kernels::Plan plan_cross_entropy_backward(const KernelArguments& a) {
  return kernels::cross_entropy_backward(
      a.first(), a.index().entries, a.invocation.argument<float>("gradient"), a.capacity, a.reader);
}

const std::map<std::string, Binding>& bindings() {
  using enum kernels::Elementwise;
  static const std::map<std::string, Binding> kBindings{
      {"add", bind_elementwise(Add)},
      {"sub", bind_elementwise(Sub)},
      {"mul", bind_elementwise(Mul)},
      {"divide", bind_elementwise(Divide)},
      {"keep_left", bind_elementwise(KeepLeft)},
      {"negate_left", bind_elementwise(NegateLeft)},
      {"relu_left", bind_elementwise(ReluLeft)},
      {"relu_backward", bind_elementwise(ReluBackward)},
      {"exp_left", bind_elementwise(ExpLeft)},
      {"log_left", bind_elementwise(LogLeft)},
      {"matches", bind_elementwise(Matches)},
      {"pick_negated", bind_elementwise(PickNegated)},
      {"mse_grad", bind_elementwise(MseGrad)},
      {"one_hot_grad", bind_elementwise(OneHotGrad)},
      {"softmax_grad", bind_elementwise(SoftmaxGrad)},
      {"descend", bind_elementwise(Descend)},
      {"matmul", bind_pair(kernels::matmul)},
      {"matmul_backward_left", bind_product_gradient(kernels::matmul_backward_left)},
      {"matmul_backward_right", bind_product_gradient(kernels::matmul_backward_right)},
      {"matmul_nt", bind_pair(kernels::matmul_nt)},
      {"matmul_tn", bind_pair(kernels::matmul_tn)},
      {"linear", plan_linear},
      {"linear_backward_input", bind_pair(kernels::linear_backward_input)},
      {"linear_backward_weight", bind_pair(kernels::linear_backward_weight)},
      {"linear_backward_bias", bind_shape(kernels::linear_backward_bias)},
      {"mse_loss", bind_pair(kernels::mse_loss)},
      {"mse_loss_backward", plan_mse_loss_backward},
      {"cross_entropy", plan_cross_entropy},
      {"cross_entropy_backward", plan_cross_entropy_backward},
      {"index_select", plan_index_select},
      {"gather", plan_gather},
      {"index_select_backward", plan_index_select_backward},
      {"gather_backward", plan_gather_backward},
      {"sum", bind_integers(kernels::sum)},
      {"sum_dims", plan_sum_dims},
      {"reduce_to", bind_shape(kernels::reduce_to)},
      {"sum_to_size", bind_shape(kernels::sum_to_size)},
      {"broadcast_to", bind_shape(kernels::broadcast_to)},
      {"permute", bind_list(kernels::permute, "axes")},
      {"transpose", bind_integers(kernels::transpose, "dim0", "dim1")},
      {"reshape", bind_list(kernels::reshape, "shape")},
      {"slice", bind_integers(kernels::slice, "dim", "start", "stop", "step")},
      {"narrow", bind_integers(kernels::narrow, "dim", "start", "length")},
      {"select", bind_integers(kernels::select, "dim", "index")},
      {"slice_backward", bind_gradient(kernels::slice_backward, "dim", "start", "stop", "step")},
      {"narrow_backward", bind_gradient(kernels::narrow_backward, "dim", "start", "length")},
      {"select_backward", bind_gradient(kernels::select_backward, "dim", "index")},
  };
  return kBindings;
}

kernels::Window kernel_window(const Window& window) {
  return {window.depth, static_cast<std::int64_t>(window.count),
          static_cast<std::int64_t>(window.base)};
}

}  // namespace

KernelInputs::KernelInputs(std::span<const Buffer> buffers) {
  for (const Buffer& buffer : buffers) add(buffer.shape, {buffer.type, buffer.bytes});
}

KernelInputs::KernelInputs(const Request& request) {
  for (const Input& input : request.inputs) add(input.shape, input.elements());
}

void KernelInputs::add(const Dims& shape, Elements elements) {
  inputs_.emplace_back(signed_sizes(shape), elements);
}

kernels::Tensor KernelInputs::tensor(std::size_t input) const {
  const auto& [shape, elements] = inputs_[input];
  return kernel_tensor(shape, elements.type, elements.bytes);
}

kernels::Index KernelInputs::index(std::size_t input) const {
  const auto& [shape, elements] = inputs_[input];
  if (elements.type == DType::Int32) return {shape, elements.as<std::int32_t>()};
  return {shape, elements.as<std::int64_t>()};
}

bool has_kernel(const std::string& op) { return bindings().contains(op); }

kernels::Plan plan_kernel(const Invocation& invocation, const KernelInputs& inputs) {
  ThreeShares shares;
  return bindings().at(invocation.op)(
      {invocation, inputs, inputs.reader != nullptr ? inputs.reader : &shares,
       invocation.large ? kernels::Capacity::Large : kernels::Capacity::Specified});
}

void run_plan(const kernels::Plan& plan, const std::optional<Window>& window, std::span<float> out,
              const kernels::Options& options) {
  if (!window) return plan.run(out, options);
  plan.build(kernel_window(*window), out, options);
}

void run_plan(const kernels::Plan& plan, const std::optional<Window>& window, const Buffer& out,
              const kernels::Options& options) {
  if (out.type == DType::Float32) return run_plan(plan, window, out.values(), options);
  if (!window) return run_into(plan, out.type, out.bytes, options);
  plan.build(kernel_window(*window), half_of(out.type), viewed_as<std::uint16_t>(out.bytes),
             options);
}

}  // namespace tensorlaws
