// The module tensorlaws.kernels. See docs/reference/python.md, and kernels.pyi for the types.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "define.h"

namespace tensorlaws::python {
namespace {

using namespace nb::literals;
using kernels::Elementwise;
using kernels::Executor;
using kernels::Scalars;
using std::int64_t;

nb::str show_argument(const char* name, const Shape& list) {
  return nb::str(", {} {}").format(name, show(list));
}

template <class T>
nb::str show_argument(const char* name, T value) {
  return nb::str(", {} {}").format(name, value);
}

/// A scalar as Python passes it. Floats arrive as doubles, so that `set` can round them to nearest
/// whatever rounding mode the caller has set.
template <class T>
using Given = std::conditional_t<std::is_same_v<T, float>, double, bool>;

void set(bool& scalar, bool given) { scalar = given; }

void set(float& scalar, double given) { scalar = narrowed(given); }

/// `kScalars` are the members of Scalars that the operation reads.
template <auto... kScalars, class... Names>
void define_elementwise(nb::module_& module, const char* name, Elementwise operation,
                        const char* doc, const Names&... names) {
  const auto function = [=](nb::handle a, nb::handle b,
                            Given<std::remove_cvref_t<decltype(Scalars().*kScalars)>>... values,
                            nb::handle out, Threads threads) {
    Scalars scalars;
    (set(scalars.*kScalars, values), ...);
    const Call call{name, Array::of_values(a, "a"), Array::of_values(b, "b")};
    return call.run(out, threads, [&](Executor* /*executor*/) {
      return kernels::elementwise(operation, call.first.tensor(), call.second->tensor(), scalars,
                                  kCapacity);
    });
  };
  define(module, name, doc, function, "a"_a, "b"_a, names...);
}

void define_elementwise_ops(nb::module_& m) {
  using enum Elementwise;
  define_elementwise(m, "add", Add, "a + b");
  define_elementwise(m, "sub", Sub, "a - b");
  define_elementwise(m, "mul", Mul, "a * b");
  define_elementwise(m, "divide", Divide, "a / b");
  define_elementwise(m, "keep_left", KeepLeft, "a, broadcast with b");
  define_elementwise(m, "negate_left", NegateLeft, "-a, broadcast with b");
  define_elementwise(m, "relu_left", ReluLeft, "0 where a < 0, else a; broadcast with b");
  define_elementwise(m, "relu_backward", ReluBackward, "0 where a <= 0, else b");
  define_elementwise(m, "exp_left", ExpLeft, "exp(a), broadcast with b");
  define_elementwise(m, "log_left", LogLeft, "log(a), broadcast with b");
  define_elementwise(m, "matches", Matches, "1 where a and b have the same bits, else 0");
  define_elementwise(m, "pick_negated", PickNegated, "-a where b is 1, else 0");
  define_elementwise<&Scalars::scale>(m, "mse_grad", MseGrad, "(scale * b) * a", "scale"_a);
  define_elementwise<&Scalars::count>(m, "one_hot_grad", OneHotGrad,
                                      "-(a / count) where b is 1, else 0", "count"_a);
  define_elementwise<&Scalars::count, &Scalars::single>(
      m, "softmax_grad", SoftmaxGrad,
      "-(exp(b) * (-(a / count) + 0.0)), without the + 0.0 if single", "count"_a, "single"_a);
  define_elementwise<&Scalars::lr>(m, "descend", Descend, "a - (lr * b)", "lr"_a);
}

template <auto kPlanner, bool kIsProduct = true>
void define_pair(nb::module_& module, const char* name, const char* doc, const char* first = "a",
                 const char* second = "b") {
  const auto function = [=](nb::handle a, nb::handle b, nb::handle out, Threads threads) {
    Call call{name, Array::of_values(a, first)};
    call.second =
        kIsProduct ? Array::of_weights(b, second, call.first) : Array::of_values(b, second);
    return call.run(out, threads, [&](Executor* /*executor*/) {
      return kPlanner(call.first.tensor(), call.second->tensor(), kCapacity);
    });
  };
  define(module, name, doc, function, nb::arg(first), nb::arg(second));
}

template <auto kPlanner>
void define_product_gradient(nb::module_& module, const char* name, const char* other_name,
                             const char* doc) {
  const auto function = [=](nb::handle grad, nb::handle other, const Shape& input_shape,
                            nb::handle out, Threads threads) {
    const Call call{name, Array::of_values(grad, "grad"), Array::of_values(other, other_name),
                    false, [&] { return show_argument("input_shape", input_shape); }};
    return call.run(out, threads, [&](Executor* /*executor*/) {
      return kPlanner(call.first.tensor(), call.second->tensor(), input_shape, kCapacity);
    });
  };
  define(module, name, doc, function, "grad"_a, nb::arg(other_name), "input_shape"_a);
}

kernels::Index per_cell(const Array& index) { return {index.shape(), index.entries()}; }

kernels::Entries per_row(const Array& index) {
  if (index.shape().size() == 1) return index.entries();
  const nb::gil_scoped_acquire locked;
  throw nb::value_error(nb::str("{} must have rank 1, not the shape {}")
                            .format(index.name(), show(index.shape()))
                            .c_str());
}

template <auto kPlanner, auto kIndex>
void define_lookup(nb::module_& module, const char* name, const char* doc) {
  const auto function = [=](nb::handle x, int64_t dim, nb::handle index, nb::handle out,
                            Threads threads) {
    const Call call{name, Array::of_values(x, "x"), Array::of_indices(index, "index"), true,
                    [&] { return show_argument("dim", dim); }};
    return call.run(out, threads, [&](Executor* executor) {
      return kPlanner(call.first.tensor(), dim, kIndex(*call.second), kCapacity, executor);
    });
  };
  define(module, name, doc, function, "x"_a, "dim"_a, "index"_a);
}

template <auto kPlanner, auto kIndex>
void define_lookup_gradient(nb::module_& module, const char* name, const char* doc) {
  const auto function = [=](nb::handle grad, int64_t dim, nb::handle index,
                            const Shape& input_shape, nb::handle out, Threads threads) {
    const Call call{
        name, Array::of_values(grad, "grad"), Array::of_indices(index, "index"), true, [&] {
          return nb::str(show_argument("dim", dim) + show_argument("input_shape", input_shape));
        }};
    return call.run(out, threads, [&](Executor* executor) {
      return kPlanner(call.first.tensor(), dim, kIndex(*call.second), input_shape, kCapacity,
                      executor);
    });
  };
  define(module, name, doc, function, "grad"_a, "dim"_a, "index"_a, "input_shape"_a);
}

/// Defines an op with one tensor. `Arguments` are the types of the planner's other parameters, and
/// `names` their Python names.
template <auto kPlanner, class... Arguments, class... Names>
void define_unary(nb::module_& module, const char* name, const char* doc, const char* tensor_name,
                  Names... names) {
  const auto function = [=](nb::handle x, const Arguments&... arguments, nb::handle out,
                            Threads threads) {
    const auto shown = [&] {
      return nb::str((nb::str("") + ... + show_argument(names, arguments)));
    };
    const Call call{name, Array::of_values(x, tensor_name), std::nullopt, false, std::cref(shown)};
    return call.run(out, threads, [&](Executor* /*executor*/) {
      return kPlanner(call.first.tensor(), arguments..., kCapacity);
    });
  };
  define(module, name, doc, function, nb::arg(tensor_name), nb::arg(names)...);
}

void define_reductions(nb::module_& m) {
  define_unary<kernels::sum>(m, "sum", "The sum of all values of x, added in row-major order", "x");
  define_unary<kernels::sum_dims, Shape, bool>(
      m, "sum_dims", "The sum over these axes, or over all if there are none", "x", "axes",
      "keepdim");
  define_unary<kernels::reduce_to, Shape>(
      m, "reduce_to", "The sum over the axes along which shape is broadcast to x's", "x", "shape");
  define_unary<kernels::sum_to_size, Shape>(
      m, "sum_to_size", "reduce_to, but a copy if x has that shape", "x", "shape");
}

void define_copies(nb::module_& m) {
  using I = int64_t;
  define_unary<kernels::broadcast_to, Shape>(m, "broadcast_to", "x, broadcast to shape", "x",
                                             "shape");
  define_unary<kernels::permute, Shape>(m, "permute", "x with its axes in this order", "x", "axes");
  define_unary<kernels::transpose, I, I>(m, "transpose", "x with two axes swapped", "x", "dim0",
                                         "dim1");
  define_unary<kernels::reshape, Shape>(m, "reshape", "x in a shape that may have one -1", "x",
                                        "shape");
  define_unary<kernels::slice, I, I, I, I>(m, "slice", "start:stop:step along dim", "x", "dim",
                                           "start", "stop", "step");
  define_unary<kernels::narrow, I, I, I>(m, "narrow", "length rows along dim, from start on", "x",
                                         "dim", "start", "length");
  define_unary<kernels::select, I, I>(m, "select", "One row along dim, without that axis", "x",
                                      "dim", "index");
  constexpr const char* kPlaces = "Places grad among zeros, where the forward op reads";
  define_unary<kernels::slice_backward, I, I, I, I, Shape>(
      m, "slice_backward", kPlaces, "grad", "dim", "start", "stop", "step", "input_shape");
  define_unary<kernels::narrow_backward, I, I, I, Shape>(m, "narrow_backward", kPlaces, "grad",
                                                         "dim", "start", "length", "input_shape");
  define_unary<kernels::select_backward, I, I, Shape>(m, "select_backward", kPlaces, "grad", "dim",
                                                      "index", "input_shape");
}

void define_linear(nb::module_& m) {
  const auto linear = [](nb::handle x, nb::handle weight, nb::handle bias, nb::handle out,
                         Threads threads) {
    Call call{"linear", Array::of_values(x, "x")};
    call.second = Array::of_weights(weight, "weight", call.first);
    call.third = Array::of_values(bias, "bias");
    return call.run(out, threads, [&](Executor* /*executor*/) {
      return kernels::linear(call.first.tensor(), call.second->tensor(), call.third->tensor(),
                             kCapacity);
    });
  };
  define(m, "linear", "x @ weight.T + bias, with the bias added last", linear, "x"_a, "weight"_a,
         "bias"_a);
  define_pair<kernels::linear_backward_input>(m, "linear_backward_input", "grad @ weight", "grad",
                                              "weight");
  define_pair<kernels::linear_backward_weight>(m, "linear_backward_weight", "grad.T @ x", "grad",
                                               "x");
  define_unary<kernels::linear_backward_bias, Shape>(
      m, "linear_backward_bias", "grad, summed to the shape of the bias", "grad", "shape");
}

void define_losses(nb::module_& m) {
  define_pair<kernels::mse_loss, false>(m, "mse_loss", "The mean of the squared differences", "x",
                                        "target");
  const auto mse_gradient = [](nb::handle x, nb::handle target, double grad, nb::handle out,
                               Threads threads) {
    const Call call{"mse_loss_backward", Array::of_values(x, "x"),
                    Array::of_values(target, "target")};
    return call.run(out, threads, [&](Executor* /*executor*/) {
      return kernels::mse_loss_backward(call.first.tensor(), call.second->tensor(), narrowed(grad),
                                        kCapacity);
    });
  };
  define(m, "mse_loss_backward", "The gradient of x, if that of the loss is grad", mse_gradient,
         "x"_a, "target"_a, "grad"_a);

  const auto call_of = [](const char* name, nb::handle logits, nb::handle targets) {
    return Call{name, Array::of_values(logits, "logits"), Array::of_indices(targets, "targets"),
                true};
  };
  const auto entropy = [=](nb::handle logits, nb::handle targets, nb::handle out, Threads threads) {
    const Call call = call_of("cross_entropy", logits, targets);
    return call.run(out, threads, [&](Executor* executor) {
      return kernels::cross_entropy(call.first.tensor(), per_row(*call.second), kCapacity,
                                    executor);
    });
  };
  define(m, "cross_entropy", "The mean over the rows of -log_softmax at each one's target", entropy,
         "logits"_a, "targets"_a);
  const auto entropy_gradient = [=](nb::handle logits, nb::handle targets, double grad,
                                    nb::handle out, Threads threads) {
    const Call call = call_of("cross_entropy_backward", logits, targets);
    return call.run(out, threads, [&](Executor* executor) {
      return kernels::cross_entropy_backward(call.first.tensor(), per_row(*call.second),
                                             narrowed(grad), kCapacity, executor);
    });
  };
  define(m, "cross_entropy_backward", "The gradient of the logits, if that of the loss is grad",
         entropy_gradient, "logits"_a, "targets"_a, "grad"_a);
}

void define_module(nb::module_& m) {
  import_numpy();
  m.doc() = "Kernels that give exactly the specified bits, on any number of threads.";
  m.attr("Refusal") = nb::module_::import_("tensorlaws").attr("Refusal");
  m.attr("instruction_set") = kernels::instruction_sets().front();
  const std::span sets = kernels::instruction_sets();
  m.attr("instruction_sets") = nb::tuple(nb::cast(std::vector(sets.begin(), sets.end())));
  m.def("_set_defaults", set_defaults, "threads"_a.none(), "instruction_set"_a.none());

  define_elementwise_ops(m);
  define_reductions(m);
  define_copies(m);
  define_linear(m);
  define_losses(m);
  define_fused_ops(m);
  define_torch_calls(m);
  define_pair<kernels::matmul>(m, "matmul", "a @ b, each cell summed in increasing k");
  define_pair<kernels::matmul_nt>(m, "matmul_nt", "a @ b.T, of two matrices");
  define_pair<kernels::matmul_tn>(m, "matmul_tn", "a.T @ b, of two matrices");
  define_product_gradient<kernels::matmul_backward_left>(
      m, "matmul_backward_left", "b", "The gradient of a in a @ b, for each batch of the product");
  define_product_gradient<kernels::matmul_backward_right>(
      m, "matmul_backward_right", "a", "The gradient of b in a @ b, for each batch of the product");
  define_lookup<kernels::index_select, per_row>(m, "index_select",
                                                "The rows of x along dim that index names");
  define_lookup<kernels::gather, per_cell>(
      m, "gather", "For each cell of index, the value of x that it names along dim");
  define_lookup_gradient<kernels::index_select_backward, per_row>(
      m, "index_select_backward", "Adds the rows of grad into zeros, in the order of index");
  define_lookup_gradient<kernels::gather_backward, per_cell>(
      m, "gather_backward", "Adds the values of grad into zeros, in the order of index");
}

}  // namespace
}  // namespace tensorlaws::python

NB_MODULE(kernels, module) { tensorlaws::python::define_module(module); }
