// The references that are built in, and so need no Python. docs/reference/programs.md lists them.
#pragma once

#include <functional>

#include "engine/spec/program/reference.h"

namespace tensorlaws {

struct NamedProgramOptions {
  /// `number` counts only the float inputs.
  std::function<DType(std::size_t number)> input_type = [](std::size_t /*number*/) {
    return DType::Float32;
  };
  DType output_type = DType::Float32;
  /// Those that are not named here may have any size from 1.
  std::vector<Dimension> dimensions;
};

std::vector<std::string> program_names();

/// `name` is one of those.
Op make_named_program(const std::string& name, const NamedProgramOptions& options = {});

}  // namespace tensorlaws
