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
    case RankExceeded: return "a rank is above 4";
    case CapacityExceeded:
      return "a size is not from 0 to 2**32 - 1, or a tensor has more than 2**40 elements";
    case IncompatibleBroadcast: return "the shapes do not broadcast";
    case ValueCountMismatch: return "a tensor's number of values does not match its shape";
    case AxisOutOfBounds: return "the input has no such dim";
    case AxesLengthMismatch: return "there must be one axis for each of the input's";
    case DuplicateAxis: return "an axis is named twice";
    case ElementCountMismatch: return "the shape and the input differ in their number of elements";
    case RepeatedInferred: return "only one size may be -1";
    case AmbiguousInferred: return "the -1 could be any size, since another size is 0";
    case StepNotPositive: return "the step must be at least 1";
    case OutOfRange: return "an index is negative, or a row lies outside that dim";
    case NotBroadcastable: return "the input does not broadcast to that shape";
    case NotReducible: return "that shape does not broadcast to the input's";
    case IndexRankMismatch: return "the index and the input differ in rank";
    case IndexShapeMismatch:
      return "the index and the input differ in size on an axis other than dim";
    case RankMismatch: return "an operand does not have a rank that the op takes";
    case InnerDimensionMismatch: return "the operands' inner sizes differ";
    case NotLogits: return "the logits must be a matrix of rows by classes";
    case TargetOutOfRange:
      return "there must be one target for each row, from 0 to below the number of classes";
    case GradientShapeMismatch: return "the gradient is not shaped like the forward output";
    case ShapeMismatch: return "the inputs' sizes do not fit each other";
  }
  return "";
}

kernels::Executor& shared_executor(std::int64_t threads) {
  if (threads < 1) throw nb::value_error("threads must be at least 1, or None for all cores");
  static const std::int64_t kCores = kernels::default_executor().threads();
  // The GIL guards this map. It is never freed, since a daemon thread may be in a kernel at exit.
  static auto& executors = *new std::map<int, std::unique_ptr<kernels::Executor>>;
  const auto count = static_cast<int>(std::min(threads, kCores));
  std::unique_ptr<kernels::Executor>& executor = executors[count];
  if (!executor) executor = kernels::make_executor(count);
  return *executor;
}

class SplitFor : public kernels::Executor {
 public:
  explicit SplitFor(std::int64_t threads)
      : cores_(shared_executor(threads)),
        threads_(static_cast<int>(std::min<std::int64_t>(threads, 1024))) {}

  int threads() const override { return threads_; }
  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override {
    cores_.run(pieces, piece);
  }

 private:
  kernels::Executor& cores_;
  int threads_;
};

thread_local std::optional<SplitFor> default_threads;
thread_local std::string default_instruction_set;

}  // namespace

void set_defaults(Threads threads, std::optional<std::string_view> instruction_set) {
  default_threads.reset();
  if (threads) default_threads.emplace(*threads);
  default_instruction_set = instruction_set.value_or("");
}

kernels::Options default_options() {
  return {.executor = default_threads ? &*default_threads : &kernels::default_executor(),
          .instruction_set = default_instruction_set};
}

ReleasedGil::ReleasedGil(std::size_t elements) {
  constexpr std::size_t kFewElements = 1024;
  if (elements > kFewElements) state_ = PyEval_SaveThread();
}

ReleasedGil::~ReleasedGil() {
  if (state_ == nullptr) return;
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At exit Python ends a daemon thread by unwinding it, which would abort the process here.
    while (true) pause();
  }
}

kernels::Executor& Call::executor_for(Threads threads) {
  return threads ? shared_executor(*threads) : *default_options().executor;
}

nb::object Call::write(const kernels::Plan& plan, nb::handle out,
                       kernels::Executor& executor) const {
  if (const auto refusal = plan.refusal()) refuse(*refusal);
  const Array& last = second ? *second : first;
  const auto fill = [&](const Array& result) {
    const ReleasedGil released(first.size() + last.size() + result.size());
    run_into(plan, result.type(), result.bytes(),
             {.executor = &executor, .instruction_set = default_instruction_set});
  };
  if (out.is_none()) {
    const Array result =
        Array::allocate(plan.shape(), (first.is_number() && !has_index ? last : first).type());
    fill(result);
    return result.object();
  }
  const Destination destination(
      out, plan.shape(), std::array{&first, &last, third ? &*third : &last, mask ? &*mask : &last});
  fill(destination.written());
  destination.finish();
  return nb::borrow(out);
}

void Call::refuse(kernels::Refusal refusal) const {
  const std::string name(kernels::name(refusal));
  nb::str message =
      nb::str("{}: {}, in {} with {} of shape {}")
          .format(name.c_str(), cause_of(refusal), op, first.name(), show(first.shape()));
  for (const std::optional<Array>* more : {&second, &third, &mask}) {
    if (!*more) continue;
    message =
        nb::str("{}, {} of shape {}").format(message, (*more)->name(), show((*more)->shape()));
  }
  if (others) message = nb::str("{}{}").format(message, others());
  const nb::object type = nb::module_::import_("tensorlaws").attr("Refusal");
  PyErr_SetObject(type.ptr(), type(message, name.c_str(), static_cast<int>(refusal)).ptr());
  throw nb::python_error();
}

}  // namespace tensorlaws::python
