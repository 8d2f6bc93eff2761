#include "targets/plugin_target.h"

#include <dlfcn.h>
#include <tensorlaws/plugin.h>

#include <cfenv>
#include <deque>

#include "extension/environment.h"
#include "gpu/gpu.h"
#include "ops/op.h"
#include "support/error.h"

namespace tensorlaws {
namespace {

static_assert(kAnyRefusal.number == TENSORLAWS_REFUSED);
static_assert(kUnsupported.number == TENSORLAWS_UNSUPPORTED);

constexpr std::size_t kMaxDescriptionBytes = 1 << 16;

/// A call in the plug-in's types. It is made anew each time, since a plug-in may write to it.
class PluginCall {
 public:
  PluginCall(const Call& call, const Declaration& declared)
      : op_(call.request.op->name()),
        device_(declared.on_gpu ? DLDevice{kDLCUDA, the_gpu().number()} : DLDevice{kDLCPU, 0}) {
    const Case& request = call.request;
    for (std::size_t at = 0; at < request.inputs.size(); ++at) {
      const Input& input = request.inputs[at];
      inputs_.push_back(tensor(call.inputs.address(at), input.shape, call.strides[at],
                               std::holds_alternative<Entries>(input.data)));
    }
    const Dims shape = output_shape(call);
    output_ = tensor(call.output.data(), shape, contiguous_strides(shape), false);
    for (const auto& [name, argument] : request.arguments) add_argument(name, argument);
    call_ = {.size = sizeof(tensorlaws_call),
             .op = op_.c_str(),
             .dim = request.arguments.contains("dim") ? request.argument<std::int64_t>("dim") : 0,
             .inputs = inputs_.data(),
             .input_count = static_cast<std::int32_t>(inputs_.size()),
             .output = &output_,
             .arguments = arguments_.data(),
             .argument_count = static_cast<std::int32_t>(arguments_.size()),
             .splits = declared.splits ? request.schedule.splits.value_or(-1) : -1,
             .stream = declared.on_gpu ? the_gpu().stream() : nullptr};
  }

  static Dims output_shape(const Call& call) {
    return call.shape.value_or(Dims{static_cast<std::uint32_t>(call.output.size())});
  }

  const tensorlaws_call* get() const { return &call_; }

  static Answer answer(const Call& call, int code) {
    return code == 0 ? Answer(output_shape(call)) : std::unexpected(Code(code));
  }

 private:
  /// Never null, even for a rank of 0.
  std::int64_t* keep(std::vector<std::int64_t> integers) {
    integers.push_back(0);
    return integers_.emplace_back(std::move(integers)).data();
  }

  DLTensor tensor(const void* data, const Dims& shape, const Strides& strides, bool is_index) {
    return {.data = const_cast<void*>(data),
            .device = device_,
            .ndim = static_cast<int>(shape.size()),
            .dtype = is_index ? DLDataType{kDLInt, 64, 1} : DLDataType{kDLFloat, 32, 1},
            .shape = keep(extents_of(shape)),
            .strides = keep(strides)};
  }

  void add_argument(const std::string& name, const Argument& argument) {
    std::vector<std::int64_t> integers;
    float scalar = 0;
    if (const auto* one = std::get_if<std::int64_t>(&argument)) integers = {*one};
    if (const auto* list = std::get_if<Integers>(&argument)) integers = *list;
    if (const auto* shape = std::get_if<Dims>(&argument)) integers = extents_of(*shape);
    if (const auto* word = std::get_if<float>(&argument)) scalar = *word;
    if (const auto* flag = std::get_if<bool>(&argument)) scalar = *flag ? 1 : 0;
    arguments_.push_back(
        {name.c_str(), keep(integers), static_cast<std::int32_t>(integers.size()), scalar});
  }

  std::string op_;
  DLDevice device_;
  std::deque<std::vector<std::int64_t>> integers_;
  std::vector<DLTensor> inputs_;
  DLTensor output_{};
  std::vector<tensorlaws_argument> arguments_;
  tensorlaws_call call_{};
};

class PluginTarget : public Target {
 public:
  explicit PluginTarget(const Path& path) {
    load(path);
    try {
      declaration_ = parse_declaration(description_);
    } catch (const UserError& error) {
      throw UserError("{}: mend the JSON that tensorlaws_describe returns: {}", path.string(),
                      error.what());
    }
  }

  const Declaration& declaration() const override { return declaration_; }
  std::string description() const override { return description_; }

  Answer run(const Call& call) const override {
    const PluginCall converted(call, declaration_);
    const oracle::DefaultEnvironment ours;
    std::fesetenv(&mode_);
    return PluginCall::answer(call, run_(converted.get()));
  }

 private:
  void load(const Path& path) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
      throw UserError("{}: there is no such file; --target takes the path of a shared library",
                      path.string());
    }
    const oracle::DefaultEnvironment ours;
    // Without a slash, the system's folders would be searched.
    void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      throw UserError(
          "{}: cannot load: {}\nBuild it with -shared -fPIC, and link the libraries that it uses.",
          path.string(), dlerror());
    }
    const auto symbol = [&](const char* name) {
      void* address = dlsym(library, name);
      if (address != nullptr) return address;
      throw UserError(
          "{}: the function {} is missing; define it as <tensorlaws/plugin.h> declares "
          "it, with that header included",
          path.string(), name);
    };
    const auto describe =
        reinterpret_cast<decltype(&tensorlaws_describe)>(symbol("tensorlaws_describe"));
    run_ = reinterpret_cast<decltype(run_)>(symbol("tensorlaws_run"));
    const char* text = describe();
    if (text == nullptr || *text == '\0' ||
        strnlen(text, kMaxDescriptionBytes) == kMaxDescriptionBytes) {
      throw UserError(R"({}: tensorlaws_describe must return under {} KiB of JSON, such as )"
                      R"({{"ops": ["matmul"], "order": "any"}})",
                      path.string(), kMaxDescriptionBytes >> 10U);
    }
    description_ = text;
    std::fegetenv(&mode_);
  }

  decltype(&tensorlaws_run) run_ = nullptr;
  std::string description_;
  Declaration declaration_;
  /// The floating-point mode that loading left, as it would in a user's program. Each call starts
  /// in it.
  std::fenv_t mode_{};
};

class FunctionTarget : public DescribedTarget {
 public:
  FunctionTarget(std::string description, PluginFunction function)
      : DescribedTarget(std::move(description)), function_(std::move(function)) {}

  Answer run(const Call& call) const override {
    return PluginCall::answer(call, function_(*PluginCall(call, declaration()).get()));
  }

 private:
  PluginFunction function_;
};

}  // namespace

std::unique_ptr<Target> make_function_target(std::string description, PluginFunction function) {
  return std::make_unique<FunctionTarget>(std::move(description), std::move(function));
}

std::unique_ptr<Target> load_plugin(const Path& path) {
  return std::make_unique<PluginTarget>(path);
}

bool asks_for_sanitizers(std::string_view error) {
  return error.contains("undefined symbol: __asan_") ||
         error.contains("undefined symbol: __ubsan_");
}

}  // namespace tensorlaws
