#include "engine/run/own_fault.h"

#include "engine/judge/specified.h"
#include "engine/spec/program/reference.h"

namespace tensorlaws {

void check_against_reference(Reported& reported) {
  const Reference* reference = reported.failing.request.op->reference();
  Finding& finding = reported.finding;
  if (reference == nullptr || (finding.kind != Kind::Value && finding.kind != Kind::Refusal))
    return;
  const Request request = expanded(reported.failing.request);
  const auto value = reference->run(request, finding.output, finding.cell.value_or(0));
  std::string reason;
  if (!value) {
    reason = fmt::format(
        "the reference itself cannot be run on this case: it {}; bound its inputs with values",
        value.error());
  } else if (finding.cell) {
    const Specified specified(request);
    const SpecifiedOutput& output = specified.output(finding.output);
    const Admitted admitted = output.admitted(*finding.cell, reported.subject.rules);
    const auto is_outside = [&, type = output.spec().type](float result) {
      if (is_float(type)) return admitted.rule(rounded(type, result)) == Ruling::Wrong;
      return std::abs(result) < 0x1p24 &&
             admitted.rule(integer_element(type, std::llround(result))) == Ruling::Wrong;
    };
    // A reference may rightly differ in float64, as where its epsilon depends on the type.
    if (is_outside(value->in_float64) && is_outside(value->in_own_types)) {
      reason = fmt::format(
          "the reference itself gives {} in float64, which is outside that interval too; please report this case",
          value->in_float64);
    } else if (is_outside(value->in_own_types)) {
      finding.lines.push_back(fmt::format(
          "PyTorch loses as much: the reference gives {} in its own types, and {} in float64",
          value->in_own_types, value->in_float64));
      // The reference miscounts nothing, so such a cause fits only by chance.
      std::erase_if(finding.diagnosis.causes, std::mem_fn(&Cause::shows_at_any_scale));
    }
  }
  if (reason.empty()) return;
  finding.kind = Kind::Oracle;
  finding.diagnosis = {};
  finding.lines.push_back("this is no fault of the target: " + reason);
}

}  // namespace tensorlaws
