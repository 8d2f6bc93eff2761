// Judges outputs that the caller already has.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "engine/case/case.h"
#include "engine/spec/program/program.h"
#include "engine/target/target.h"

namespace tensorlaws::python {

using Bytes = nanobind::ndarray<const std::uint8_t, nanobind::ndim<1>, nanobind::c_contig>;

/// A target that only hands over outputs.
class Finished : public Target {
 public:
  explicit Finished(std::string description);

  /// Sets `outputs` from the bytes of each of the program's.
  void take(const Program& program, const std::vector<Bytes>& given);

  Answer run(const Call& call) const override;

  std::vector<Tensor> outputs;
};

/// A case of a traced program, whose inputs have no elements yet.
Case blank_case(const std::string& program_json);
Case with_inputs(Case blank, const std::vector<Bytes>& inputs);

void define_finished(nanobind::module_& module);

}  // namespace tensorlaws::python
