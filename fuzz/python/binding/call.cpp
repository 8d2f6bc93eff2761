#include "call.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>

namespace tensorlaws::python {
namespace {

const char* cause_of(kernels::Refusal refusal) {
  using enum kernels::Refusal;
  switch (refusal) {
    case RankExceeded: return "a rank is past 4";
    case CapacityExceeded: return "an extent is not from 0 to 2**32 - 1, or a size is past 2**40";
    case IncompatibleBroadcast: return "the shapes do not broadcast";
    case ValueCountMismatch: return "a tensor has another size than its shape";
    case AxisOutOfBounds: return "the input has no such dim";
    case OutOfRange: return "an entry of the index is negative, or past the end of that dim";
    case IndexRankMismatch: return "the index has another rank than the input";
    case IndexShapeMismatch: return "the index has another extent than the input, beside dim";
    case RankMismatch: return "an operand has rank 0";
    case InnerDimensionMismatch: return "the operands' shared extents differ";
    case GradientShapeMismatch: return "the gradient is not shaped like the forward output";
  }
  return "";
}

}  // namespace

Unlocked::Unlocked(std::size_t elements) {
  constexpr std::size_t kFewElements = 1024;
  if (elements > kFewElements) state_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  if (state_ == nullptr) return;
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At exit Python ends a daemon thread by unwinding it, which would abort the process here.
    while (true) pause();
  }
}

kernels::Executor& Call::executor_for(Threads threads) {
  if (!threads) return kernels::default_executor();
  if (*threads < 1) throw nb::value_error("threads must be at least 1, or None for all cores");
  static const std::int64_t kCores = kernels::default_executor().threads();
  // The GIL guards it. It is never freed, since a daemon thread may be in a kernel at exit.
  static auto& executors = *new std::map<int, std::unique_ptr<kernels::Executor>>;
  const auto count = static_cast<int>(std::min(*threads, kCores));
  std::unique_ptr<kernels::Executor>& executor = executors[count];
  if (!executor) executor = kernels::make_executor(count);
  return *executor;
}

nb::object Call::write(const kernels::Plan& plan, nb::handle out,
                       kernels::Executor& executor) const {
  if (const auto refusal = plan.refusal()) refuse(*refusal);
  const auto run_into = [&](std::span<float> values) {
    const Unlocked unlocked(first.size() + second.size() + values.size());
    plan.run(values, {.executor = &executor});
  };
  if (out.is_none()) {
    const Array result = Array::allocate(plan.shape());
    run_into(result.values());
    return result.object();
  }
  const Destination destination(out, plan.shape(), std::array{&first, &second});
  run_into(destination.values());
  destination.finish();
  return nb::borrow(out);
}

void Call::refuse(kernels::Refusal refusal) const {
  const std::string name(kernels::name(refusal));
  nb::str message = nb::str("{}: {}, in {} with {} of shape {}, {} of shape {}")
                        .format(name.c_str(), cause_of(refusal), op, first.name(),
                                show(first.shape()), second.name(), show(second.shape()));
  if (dim) message = nb::str("{}, dim {}").format(message, *dim);
  if (input_shape != nullptr) {
    message = nb::str("{}, input_shape {}").format(message, show(*input_shape));
  }
  const nb::object type = nb::module_::import_("tensorlaws").attr("Refusal");
  PyErr_SetObject(type.ptr(), type(message, name.c_str(), static_cast<int>(refusal)).ptr());
  throw nb::python_error();
}

}  // namespace tensorlaws::python
