#include "serving.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/target/gpu/gpu.h"
#include "engine/target/serve.h"
#include "request.h"

namespace tensorlaws::python {
namespace {

/// Carries a KeyboardInterrupt or the like past the runner, which takes a std::exception for a
/// crash.
struct Escape {
  std::exception_ptr error;
};

/// A function may keep the arrays that it was given, so they keep their memory mapped.
std::pair<TensorMemory&, nb::capsule> owned(TensorMemory memory) {
  auto* kept = new TensorMemory(std::move(memory));
  return {*kept,
          nb::capsule(kept, [](void* it) noexcept { delete static_cast<TensorMemory*>(it); })};
}

/// Wraps a Python `_target.Target`. It is made and destroyed with the GIL held, and run without.
class PythonTarget : public Target {
 public:
  PythonTarget(const nb::object& target, nb::handle owner)
      : Target(nb::cast<std::string>(target.attr("description")), built_in_ops()),
        answer_(target.attr("answer")),
        copies_(!target.attr("device").is_none()),
        owner_(owner) {}

  Answer run(const Call& call) const override {
    Answer answer = answer_of(call);
    if (answer == std::unexpected(kGpuLost)) throw GpuFault(*call.remark);
    return answer;
  }

 private:
  Answer answer_of(const Call& call) const {
    const nb::gil_scoped_acquire gil;
    try {
      auto [code, remark, shape] = nb::cast<std::tuple<int, std::string, Dims>>(ask(call));
      *call.remark = std::move(remark);
      return code == 0 ? Answer(Shapes{shape}) : std::unexpected(Code(code));
    } catch (const std::exception&) {
      throw Escape{std::current_exception()};
    }
  }

  /// The bytes of each input, with its guards.
  nb::list guarded_inputs(const Call& call) const {
    nb::list buffers;
    for (const Buffer& input : call.inputs) {
      const Placement& placement = input.placement;
      auto* first = reinterpret_cast<std::uint8_t*>(input.bytes.data());
      const std::size_t size = placement.before + placement.bytes + placement.after;
      buffers.append(nb::ndarray<nb::numpy, std::uint8_t>(first - placement.before, {size}, owner_)
                         .cast(nb::rv_policy::reference));
    }
    return buffers;
  }

  nb::object ask(const Call& call) const {
    const auto array_in = [this](const Buffer& buffer) {
      return array_on(buffer.bytes.data(), buffer.type, buffer.shape, buffer.strides, owner_);
    };
    nb::list tensors;
    for (const Buffer& input : call.inputs) tensors.append(array_in(input));
    const nb::object output = call.has_dummy_outputs ? nb::none() : array_in(call.outputs.front());
    return answer_(call.invocation.op, tensors, dict_of(call.invocation.arguments), output,
                   copies_ ? guarded_inputs(call) : nb::list());
  }

  nb::object answer_;
  bool copies_;
  nb::handle owner_;
};

template <class Work>
auto without_gil(const Work& work) {
  try {
    const nb::gil_scoped_release released;
    return work();
  } catch (const Escape& escape) {
    std::rethrow_exception(escape.error);
  }
}

/// `load` gives a target, or a message.
void serve_loaded(const nb::callable& load, int channel, int memory_file) {
  const auto [memory, owner] = owned(TensorMemory(Descriptor(memory_file)));
  std::unique_ptr<Target> target;
  const auto load_target = [&]() -> const Target& {
    const nb::gil_scoped_acquire gil;
    const nb::object loaded = load();
    if (nb::isinstance<nb::str>(loaded)) throw UserError("{}", nb::cast<std::string>(loaded));
    target = std::make_unique<PythonTarget>(loaded, owner);
    return *target;
  };
  without_gil([&] { serve(load_target, channel, memory); });
}

std::pair<std::optional<int>, nb::bytes> host_target(const nb::object& object,
                                                     const std::vector<std::string>& command,
                                                     int error) {
  const auto [memory, owner] = owned(TensorMemory::shared());
  const PythonTarget target(object, owner);
  const auto heed_signals = [] {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  const Hosted hosted =
      without_gil([&] { return host(target, command, memory, error, heed_signals); });
  return {hosted.status, nb::bytes(hosted.output.data(), hosted.output.size())};
}

}  // namespace

void define_serving(nb::module_& module) {
  module.def("serve", serve_loaded);
  module.def("host", host_target);
}

}  // namespace tensorlaws::python
