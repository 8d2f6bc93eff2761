#include "engine/target/plugin_target.h"

#include <dlfcn.h>
#include <tensorlaws/plugin.h>

#include <cfenv>
#include <deque>

#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/target/gpu/gpu.h"
#include "extension/environment.h"

namespace tensorlaws {
namespace {

static_assert(kAnyRefusal.number == TENSORLAWS_REFUSED);
static_assert(kUnsupported.number == TENSORLAWS_UNSUPPORTED);

constexpr std::size_t kMaxDescriptionBytes = 1 << 16;

/// A call in the plug-in's types. It is made anew each time, since a plug-in may write to it.
class PluginCall {
 public:
  PluginCall(const Call& call, const Declaration& declared)
      : op_(call.invocation.op),
        device_(declared.on_gpu ? DLDevice{kDLCUDA, the_gpu().number()} : DLDevice{kDLCPU, 0}) {
    const Invocation& invocation = call.invocation;
    for (const Buffer& input : call.inputs) inputs_.push_back(tensor(input));
    for (const Buffer& output : call.outputs) outputs_.push_back(tensor(output));
    for (const auto& [name, argument] : invocation.arguments) add_argument(name, argument);
    call_ = {
        .size = sizeof(tensorlaws_call),
        .op = op_.c_str(),
        .dim = invocation.arguments.contains("dim") ? invocation.argument<std::int64_t>("dim") : 0,
        .inputs = inputs_.data(),
        .input_count = static_cast<std::int32_t>(inputs_.size()),
        .output = outputs_.data(),
        .arguments = arguments_.data(),
        .argument_count = static_cast<std::int32_t>(arguments_.size()),
        .splits = declared.splits ? invocation.splits.value_or(-1) : -1,
        .stream = declared.on_gpu ? the_gpu().stream() : nullptr,
        .output_count = static_cast<std::int32_t>(outputs_.size())};
  }

  const tensorlaws_call* get() const { return &call_; }

  static Answer answer(const Call& call, int code) {
    return code == 0 ? Answer(call.output_shapes()) : std::unexpected(Code(code));
  }

 private:
  /// Never null, even for a rank of 0.
  std::int64_t* keep(std::vector<std::int64_t> integers) {
    integers.push_back(0);
    return integers_.emplace_back(std::move(integers)).data();
  }

  DLTensor tensor(const Buffer& buffer) {
    return {.data = buffer.data(),
            .device = device_,
            .ndim = static_cast<int>(buffer.shape.size()),
            .dtype = {.code = traits_of(buffer.type).dlpack_code,
                      .bits = static_cast<std::uint8_t>(8 * size_of(buffer.type)),
                      .lanes = 1},
            .shape = keep(signed_sizes(buffer.shape)),
            .strides = keep(buffer.strides)};
  }

  void add_argument(const std::string& name, const Argument& argument) {
    std::vector<std::int64_t> integers;
    float scalar = 0;
    if (const auto* one = std::get_if<std::int64_t>(&argument)) integers = {*one};
    if (const auto* list = std::get_if<Integers>(&argument)) integers = *list;
    if (const auto* shape = std::get_if<Dims>(&argument)) integers = signed_sizes(*shape);
    if (const auto* value = std::get_if<float>(&argument)) scalar = *value;
    if (const auto* flag = std::get_if<bool>(&argument)) scalar = *flag ? 1 : 0;
    arguments_.push_back(
        {name.c_str(), keep(integers), static_cast<std::int32_t>(integers.size()), scalar});
  }

  std::string op_;
  DLDevice device_;
  std::deque<std::vector<std::int64_t>> integers_;
  std::vector<DLTensor> inputs_;
  std::vector<DLTensor> outputs_;
  std::vector<tensorlaws_argument> arguments_;
  tensorlaws_call call_{};
};

/// What loading a plug-in gives.
struct LoadedLibrary {
  std::string description;
  decltype(&tensorlaws_run) run = nullptr;
  /// The floating-point mode after the library was loaded. Each call starts in this mode, as it
  /// would in a user's program.
  std::fenv_t mode{};
};

LoadedLibrary load_library(const Path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    throw UserError("{}: there is no such file; --target takes the path of a shared library",
                    path.string());
  }
  const oracle::DefaultEnvironment ours;
  // Without a slash, the system's folders would be searched.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw UserError(
        "{}: cannot load: {}\nBuild it with -shared -fPIC, and link the libraries that it uses. If those need a newer libstdc++, put that on LD_LIBRARY_PATH.",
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
  LoadedLibrary loaded;
  loaded.run = reinterpret_cast<decltype(loaded.run)>(symbol("tensorlaws_run"));
  const char* text = describe();
  if (text == nullptr || *text == '\0' ||
      strnlen(text, kMaxDescriptionBytes) == kMaxDescriptionBytes) {
    throw UserError(R"({}: tensorlaws_describe must return under {} KiB of JSON, such as )"
                    R"({{"ops": ["matmul"], "order": "any"}})",
                    path.string(), kMaxDescriptionBytes >> 10U);
  }
  loaded.description = text;
  std::fegetenv(&loaded.mode);
  return loaded;
}

class FunctionTarget : public Target {
 public:
  FunctionTarget(std::string description, const Catalogue& ops, PluginFunction function,
                 const std::optional<std::fenv_t>& mode = {})
      : Target(std::move(description), ops), function_(std::move(function)) {
    float_mode_ = mode;
  }

  Answer run(const Call& call) const override {
    return PluginCall::answer(call, function_(*PluginCall(call, declaration()).get()));
  }

 private:
  PluginFunction function_;
};

}  // namespace

std::unique_ptr<Target> make_function_target(std::string description, const Catalogue& ops,
                                             PluginFunction function) {
  return std::make_unique<FunctionTarget>(std::move(description), ops, std::move(function));
}

std::unique_ptr<Target> load_plugin(const Path& path, const Catalogue& ops) {
  const LoadedLibrary loaded = load_library(path);
  try {
    return std::make_unique<FunctionTarget>(
        loaded.description, ops,
        [run = loaded.run](const tensorlaws_call& call) { return run(&call); }, loaded.mode);
  } catch (const UserError& error) {
    throw UserError("{}: fix the JSON that tensorlaws_describe returns: {}", path.string(),
                    error.what());
  }
}

bool asks_for_sanitizers(std::string_view error) {
  return error.contains("undefined symbol: __asan_") ||
         error.contains("undefined symbol: __ubsan_");
}

}  // namespace tensorlaws
