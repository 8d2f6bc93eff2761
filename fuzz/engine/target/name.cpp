#include "engine/target/name.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

namespace tensorlaws {
namespace {

constexpr std::string_view kFaultPrefix = "fault:";
constexpr auto kAdapters = std::to_array<std::string_view>(
    {"torch", "torch.compile", "numpy", "jax", "jax.jit", "onnxruntime"});

TargetName::Kind kind_of(std::string_view text) {
  using enum TargetName::Kind;
  if (text == "kernels") return Kernels;
  if (text == "cuda") return Cuda;
  if (text.starts_with(kFaultPrefix) && !text.contains(".py:")) return Fault;
  std::error_code ignored;
  if (text.ends_with(".so") || std::filesystem::is_regular_file(text, ignored)) return Plugin;
  if (text.contains(".py:")) return PythonFunction;
  if (std::ranges::count(kAdapters, text.substr(0, text.find(','))) > 0) return PythonAdapter;
  if (text.contains(':')) return PythonFunction;
  return text.contains('/') ? Plugin : Other;
}

}  // namespace

TargetName::TargetName(std::string text)
    : text_(std::move(text)),
      kind_(kind_of(text_)),
      loadable_(!text_.starts_with('<') && !(is_python() && text_.contains('<'))) {
  if (!is_python()) return;
  // A path may have commas too.
  std::istringstream parts(text_.contains(".py:") ? text_.substr(text_.rfind(".py:")) : text_);
  std::string part;
  std::getline(parts, part, ',');
  while (std::getline(parts, part, ',')) {
    const std::size_t equals = part.find('=');
    if (equals != std::string::npos) options_[part.substr(0, equals)] = part.substr(equals + 1);
  }
}

void TargetName::add_option(const std::string& key, const std::string& value) {
  text_ += fmt::format(",{}={}", key, value);
  options_[key] = value;
}

bool TargetName::asks_for_gpu() const {
  return has_option("device") && !options_.at("device").starts_with("cpu");
}

bool TargetName::has_gpu_arithmetic() const {
  if (!has_option("device") || (has_option("allow") && options_.at("allow").contains("none")))
    return false;
  const std::string& device = options_.at("device");
  // The last two are JAX's names.
  return device.starts_with("cuda") || device.starts_with("gpu") || device.starts_with("rocm");
}

std::string_view TargetName::fault() const {
  return std::string_view(text_).substr(kFaultPrefix.size());
}

std::string list_adapters() { return fmt::to_string(fmt::join(kAdapters, ", ")); }

}  // namespace tensorlaws
