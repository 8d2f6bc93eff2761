// Cases from libFuzzer's bytes.
#include "engine/generate/bytes.h"

#include <utility>

#include "engine/case/file.h"
#include "engine/generate/features.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

const Focus kSmall{.largest = Scale::Medium};

TEST_CASE("most mutated inputs are new cases that get past the planner") {
  constexpr int kMutations = 2000;
  int accepted = 0;
  int changed = 0;
  Bytes bytes;
  std::string last;
  for (int step = 0; step < kMutations; ++step) {
    bytes = mutate(bytes, kSmall, random_bits(test_seed(), step));
    const Case test = case_from(bytes, kSmall);
    accepted += specify(expanded(test.request)) ? 1 : 0;
    const std::string text = format_cases({.cases = {test}});
    changed += std::exchange(last, text) != text ? 1 : 0;
  }
  CHECK(accepted > kMutations * 2 / 3);
  CHECK(changed > kMutations * 2 / 3);
}

TEST_CASE("a changed byte leaves the other parts of a case alone") {
  const Focus valid{.largest = Scale::Small, .corrupted = Frequency::Never};
  for_all([&](Choices& choices) {
    Bytes bytes = mutate({}, valid, choices.below(UINT32_MAX));
    const Case before = expanded(case_from(bytes, valid));
    const Part part =
        choices.pick({Part::OtherInputs, Part::Scalars, Part::Window, Part::Schedule});
    ++bytes[std::to_underlying(part) * kBytesPerPart + choices.below(64)];
    const Case after = expanded(case_from(bytes, valid));
    const auto input_text = [&](const Case& test, std::size_t at) {
      Case only = before;
      only.request.inputs[at] = test.request.inputs[at];
      return format_cases({.cases = {only}});
    };
    ENSURE(after.request.op == before.request.op &&
           after.request.inputs.back().shape == before.request.inputs.back().shape);
    ENSURE(input_text(after, 0) == input_text(before, 0));
    const std::size_t last = before.request.inputs.size() - 1;
    ENSURE(part == Part::OtherInputs || input_text(after, last) == input_text(before, last));
  });
}

TEST_CASE("any bytes make a case that the kernels agree on") {
  for_all([](Choices& choices) {
    Bytes bytes(choices.below(kInputBytes + 9), choices.pick({0x00, 0xFF, 0x55}));
    if (choices.one_in(2)) bytes = cross(bytes, mutate({}, kSmall, bytes.size()), kSmall, 1);
    ensure_agreement(case_from(bytes, kSmall));
  });
}

TEST_CASE("features tell tails and broadcasts and classes of values apart") {
  const auto features = [](const Dims& left, const Dims& right, float value) {
    return features_of({{.op = built_in_ops().named("add"),
                         .inputs = {{left, Values(element_count(left), value)},
                                    {right, Values(element_count(right), 1)}}}});
  };
  const auto plain = features({2, 18}, {2, 18}, 1);
  CHECK(features({2, 18}, {2, 18}, 3) == plain);
  CHECK(features({2, 19}, {2, 19}, 1) != plain);
  CHECK(features({2, 18}, {1, 18}, 1) != plain);
  CHECK(features({2, 18}, {2, 18}, 1e-40F) != plain);
}

}  // namespace
}  // namespace tensorlaws::testing
