// What `--target` says.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tensorlaws {

class TargetName {
 public:
  enum class Kind : std::uint8_t {
    Kernels,
    Cuda,
    Fault,           // fault:NAME
    Plugin,          // the path of a shared library
    PythonAdapter,   // torch, numpy and so on
    PythonFunction,  // MODULE:FUNCTION
    Other,
  };

  /// Looks at the file system, since a plug-in's path may have any form.
  TargetName(std::string text);
  TargetName(const char* text = "kernels") : TargetName(std::string(text)) {}

  /// As it is shown and saved.
  const std::string& text() const { return text_; }
  Kind kind() const { return kind_; }

  bool is_plugin() const { return kind_ == Kind::Plugin; }
  bool is_python() const { return kind_ == Kind::PythonAdapter || kind_ == Kind::PythonFunction; }

  /// False for a lambda or a closure, whose name has angle brackets.
  bool is_loadable() const { return loadable_; }

  /// A Python target's options follow its name, each as ",key=value".
  bool has_option(const std::string& key) const { return options_.contains(key); }
  void add_option(const std::string& key, const std::string& value);

  /// Whether it is a Python target whose tensors are not on the CPU.
  bool asks_for_gpu() const;

  /// Whether it is a Python target on an NVIDIA or AMD GPU that has not declined the allowance for
  /// that.
  bool has_gpu_arithmetic() const;

  /// The name without "fault:".
  std::string_view fault() const;

 private:
  std::string text_;
  Kind kind_;
  bool loadable_;
  std::map<std::string, std::string> options_;
};

/// "torch, torch.compile, numpy"
std::string list_adapters();

}  // namespace tensorlaws
