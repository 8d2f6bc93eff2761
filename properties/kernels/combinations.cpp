#include "kernels/combinations.h"

#include <array>

#include "ops/kernel_inputs.h"
#include "targets/target.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

/// Gives what went wrong, or an empty string.
std::string check_combination(const Target& target, const Case& request,
                              std::optional<Refusal> first) {
  const Specification specified = request.op->specify(request);
  if ((specified ? std::nullopt : std::optional(specified.error())) != first) {
    return "the oracle gives another answer";
  }
  const KernelInputs inputs(request);
  std::array<float, 4> output{7, 7, 7, 7};
  const Answer answer =
      target.run({request, {}, inputs, kernels::default_executor(), std::nullopt, output});
  if ((answer ? std::nullopt : std::optional(answer.error())) != first) {
    return "the kernels give another answer";
  }
  if (!first) return "";
  try {
    request.op->plan(request, inputs).run(output);
    return "a refused plan ran";
  } catch (const std::invalid_argument&) {
    return std::ranges::count(output, 7.0F) == 4 ? "" : "a refused plan wrote";
  }
}

}  // namespace

void enumerate(const Op& op, Builder* build, int fault_count) {
  const std::unique_ptr<Target> target = make_target(target_name());
  Case request{.op = &op, .inputs = std::vector<Input>(op.signature().inputs.size())};
  for (const Parameter& parameter : op.signature().parameters) {
    if (parameter.type == ParameterType::Word) request.arguments.emplace(parameter.name, 1.0F);
    if (parameter.type == ParameterType::Flag) request.arguments.emplace(parameter.name, false);
  }
  std::set<std::optional<Refusal>> seen;
  for (std::uint32_t number = 0; number < 1U << fault_count; ++number) {
    // The first faults, which make the large inputs, change the least often.
    std::uint32_t bits = 0;
    for (int at = 0; at < fault_count; ++at) bits = bits << 1U | (number >> at & 1U);
    Faults faults(bits);
    if (!build(faults, request)) continue;
    if (faults.asked() != fault_count) FAIL("the builder has " << faults.asked() << " faults");
    seen.insert(faults.first());
    const std::string failure = check_combination(*target, request, faults.first());
    if (failure.empty()) continue;
    FAIL(op.name() << ' ' << op.describe(request) << ": " << failure << " than "
                   << (faults.first() ? name(*faults.first()) : "acceptance")
                   << "\nits case: " << save_failure(request));
  }
  std::set<std::optional<Refusal>> due{std::nullopt};
  due.insert(kConstructionRefusals.begin(), kConstructionRefusals.end());
  due.insert(op.signature().refusals.begin(), op.signature().refusals.end());
  CHECK(seen == due);
}

}  // namespace tensorlaws::testing
