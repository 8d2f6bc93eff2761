#include "serving.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "engine/spec/program/program_op.h"
#include "engine/support/error.h"
#include "engine/target/hosting.h"
#include "engine/target/serve.h"
#include "guarded_heap.h"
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

/// The fields of `_target.Answer`.
struct PythonAnswer {
  int code = 0;
  std::string remark;
  Shapes shapes;
  std::uintptr_t address = 0;
  std::optional<WriteBeside> stray_write;

  explicit PythonAnswer(const nb::object& answer) {
    std::optional<std::tuple<std::uintptr_t, std::uint64_t, std::int64_t>> beside;
    std::tie(code, remark, shapes, address, beside) =
        nb::cast<std::tuple<int, std::string, Shapes, std::uintptr_t, decltype(beside)>>(answer);
    if (beside) stray_write = std::make_from_tuple<WriteBeside>(*beside);
  }

  std::optional<Failure::Kind> failure() const {
    switch (code) {
      case -4: return Failure::Kind::Gpu;
      case -5: return Failure::Kind::Exit;
      case -6: return Failure::Kind::Signature;
      default: return std::nullopt;
    }
  }

  std::string show(const WriteBeside& write, DType out_type) const {
    const bool is_output = !shapes.empty() && write.buffer == address &&
                           write.bytes == element_count(shapes.front()) * size_of(out_type);
    return show_access(is_output ? "the output" : kAllocatedBuffer, write.bytes,
                       is_output ? size_of(out_type) : 1, write.offset, "written");
  }
};

/// Wraps a Python `_target.Target`. It is made and destroyed with the GIL held, and run without.
class PythonTarget : public Target {
 public:
  PythonTarget(const nb::object& target, nb::handle owner)
      : Target(nb::cast<std::string>(target.attr("description")), nameable_ops()),
        answer_(target.attr("answer")),
        copies_(!target.attr("device").is_none()),
        takes_programs_(has_programs(*declaration().ops.front())),
        owner_(owner) {
    if (nb::cast<bool>(target.attr("guards_allocations"))) handler_ = make_array_handler(heap_);
  }

  Answer run(const Call& call) const override {
    heap_->set_poison(call.poison);
    PythonAnswer answer = answer_of(call);
    if (const std::optional<WriteBeside> write = heap_->take_stray_write())
      answer.stray_write = write;
    if (const std::optional<Failure::Kind> kind = answer.failure())
      throw Failure{*kind, answer.remark};
    if (answer.stray_write)
      *call.stray_write = answer.show(*answer.stray_write, call.outputs.front().type);
    *call.remark = answer.remark;
    return answer.code == 0 ? Answer(answer.shapes) : std::unexpected(Code(answer.code));
  }

  std::optional<FencedBuffer> locate(const std::byte* address) const override {
    return heap_->locate(address);
  }

 private:
  PythonAnswer answer_of(const Call& call) const {
    const nb::gil_scoped_acquire gil;
    const nb::object before = handler_ ? set_array_handler(handler_) : nb::object();
    try {
      PythonAnswer answer(ask(call));
      if (before) set_array_handler(before);
      return answer;
    } catch (const std::exception&) {
      if (before) set_array_handler(before);
      throw Escape{std::current_exception()};
    }
  }

  /// The bytes of each input and then of the output, with their guards.
  nb::list guarded_buffers(const Call& call) const {
    nb::list buffers;
    for (const std::span<const Buffer> some : {call.inputs, call.outputs}) {
      for (const Buffer& buffer : some) {
        const Placement& placement = buffer.placement;
        auto* first = reinterpret_cast<std::uint8_t*>(buffer.bytes.data());
        const std::size_t size = placement.before + placement.bytes + placement.after;
        buffers.append(
            nb::ndarray<nb::numpy, std::uint8_t>(first - placement.before, {size}, owner_)
                .cast(nb::rv_policy::reference));
      }
    }
    return buffers;
  }

  nb::object ask(const Call& call) const {
    const auto array_in = [this](const Buffer& buffer) {
      return array_on(buffer.data(), buffer.type, buffer.shape, buffer.strides, owner_);
    };
    const nb::list guarded = copies_ ? guarded_buffers(call) : nb::list();
    if (takes_programs_) {
      const auto by_name = [&](std::span<const Buffer> buffers) {
        nb::dict arrays;
        for (const Buffer& buffer : buffers) arrays[buffer.name.c_str()] = array_in(buffer);
        return arrays;
      };
      return answer_(by_name(call.inputs), by_name(call.outputs), guarded, call.poison);
    }
    nb::list tensors;
    for (const Buffer& input : call.inputs) tensors.append(array_in(input));
    return answer_(call.invocation.op, tensors, dict_of(call.invocation.arguments),
                   array_in(call.outputs.front()), !call.has_dummy_outputs, guarded, call.poison);
  }

  nb::object answer_;
  bool copies_;
  bool takes_programs_;
  nb::handle owner_;
  std::shared_ptr<GuardedHeap> heap_ = std::make_shared<GuardedHeap>();
  /// Null if the target's allocations are not guarded.
  nb::object handler_;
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

HostHooks hooks_for(nb::handle progress, nb::handle tracer) {
  const auto heed_signals = [] {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  const auto show = [progress](std::string_view line) {
    const nb::gil_scoped_acquire gil;
    progress(nb::str(line.data(), line.size()));
  };
  const auto trace = [tracer](std::string_view question) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<std::string>(tracer(nb::bytes(question.data(), question.size())));
  };
  return {heed_signals, show, trace};
}

nb::tuple to_python(const Hosted& hosted) {
  return nb::make_tuple(hosted.status, nb::bytes(hosted.report.data(), hosted.report.size()),
                        nb::bytes(hosted.output.data(), hosted.output.size()));
}

nb::tuple host_target(const nb::object& object, const std::vector<std::string>& command, int error,
                      const nb::callable& progress, const nb::callable& tracer) {
  const auto [memory, owner] = owned(TensorMemory::shared());
  const PythonTarget target(object, owner);
  return to_python(without_gil(
      [&] { return host(target, command, memory, error, hooks_for(progress, tracer)); }));
}

nb::tuple host_workers(const nb::callable& start, const nb::callable& progress,
                       const nb::callable& tracer) {
  const auto start_engine = [&](int output, int channel, int hosts_end) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<pid_t>(start(output, channel, hosts_end));
  };
  return to_python(
      without_gil([&] { return host_isolated(start_engine, hooks_for(progress, tracer)); }));
}

}  // namespace

void define_serving(nb::module_& module) {
  module.def("serve", serve_loaded);
  module.def("host", host_target);
  module.def("host_isolated", host_workers);
}

}  // namespace tensorlaws::python
