#include "kernels/combinations.h"

#include <array>

#include "engine/target/kernel_binding.h"
#include "faults/fault.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

/// Gives what went wrong, or an empty string.
std::string check_combination(const Target& target, Case& test, std::optional<Refusal> first) {
  const Specification specified = specify(test.request);
  if ((specified ? std::nullopt : std::optional(specified.error())) != first) {
    return "the oracle gives another answer";
  }
  std::vector<Buffer> inputs;
  inputs.reserve(test.request.inputs.size());
  for (Input& input : test.request.inputs)
    inputs.push_back({{input.type, input.shape}, input.bytes});
  std::array<float, 4> output{7, 7, 7, 7};
  const Buffer dummy{{DType::Float32, {4}}, std::as_writable_bytes(std::span(output))};
  const Answer answer =
      target.run({invocation_of(test), {}, inputs, {&dummy, 1}, true, kernels::default_executor()});
  if ((answer ? std::nullopt : std::optional(answer.error())) != first) {
    return "the kernels give another answer";
  }
  if (!first) return "";
  try {
    plan_kernel(invocation_of(test), KernelInputs(inputs)).run(output);
    return "a refused plan ran";
  } catch (const std::invalid_argument&) {
    return std::ranges::count(output, 7.0F) == 4 ? "" : "a refused plan wrote";
  }
}

}  // namespace

void enumerate(const Op& op, Builder* build, int fault_count) {
  const std::unique_ptr<Target> target = load_target_or_fault(target_name(), built_in_ops());
  Case test{{.op = op, .inputs = std::vector<Input>(op->signature().inputs.size())}};
  for (const Parameter& parameter : op->signature().parameters) {
    if (parameter.type == ParameterType::Scalar)
      test.request.arguments.emplace(parameter.name, 1.0F);
    if (parameter.type == ParameterType::Flag)
      test.request.arguments.emplace(parameter.name, false);
  }
  std::set<std::optional<Refusal>> seen;
  for (std::uint32_t number = 0; number < 1U << fault_count; ++number) {
    // The first faults, which make the large inputs, change the least often.
    std::uint32_t bits = 0;
    for (int at = 0; at < fault_count; ++at) bits = bits << 1U | (number >> at & 1U);
    RequestErrors faults(bits);
    if (!build(faults, test)) continue;
    if (faults.asked() != fault_count) FAIL("the builder has " << faults.asked() << " faults");
    seen.insert(faults.first());
    const std::string failure = check_combination(*target, test, faults.first());
    if (failure.empty()) continue;
    FAIL(op->name() << ' ' << describe(test.request) << ": " << failure << " than "
                    << (faults.first() ? name(*faults.first()) : "acceptance")
                    << "\nits case: " << save_failure(test));
  }
  std::set<std::optional<Refusal>> expected{std::nullopt};
  expected.insert(kConstructionRefusals.begin(), kConstructionRefusals.end());
  expected.insert(op->signature().refusals.begin(), op->signature().refusals.end());
  CHECK(seen == expected);
}

}  // namespace tensorlaws::testing
