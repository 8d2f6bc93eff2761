#include "engine/run/probes.h"

#include "engine/generate/data.h"
#include "engine/generate/generate.h"
#include "engine/generate/order_proof.h"

namespace tensorlaws {

Case small_probe(const Op& op, std::uint64_t number, const Declaration& target,
                 const ShapeGenerators& shapes) {
  SeededChoices choices(0, number);
  return bare_call(generate(choices, {.ops = std::span(&op, 1),
                                      .shapes = &shapes,
                                      .largest = Scale::Small,
                                      .corrupted = Frequency::Never,
                                      .target = &target}));
}

Case with_other_values(Case test, std::uint64_t round, const Declaration& target) {
  test.expect.reset();
  Request& request = test.request;
  std::uint64_t seed = round * request.inputs.size();
  for (Input& input : request.inputs) {
    if (is_float(input.type)) input = {input.type, input.shape, Seeded{"dense", ++seed}};
  }
  if (round % 2 == 1 && request.op->signature().sums != Sums::Nothing) {
    const Request whole = expanded(request);
    const Specification specified = specify(whole);
    SeededChoices choices(0, round);
    if (specified)
      make_order_proof(choices, {.terms = saturated(specified->front().steps_per_cell)}, target,
                       request);
  }
  bound_values(target.values, request);
  return test;
}

}  // namespace tensorlaws
