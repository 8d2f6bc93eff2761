// The judge sees each kind of fault, and accuses no correct target.
#include "engine/judge/judge.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "engine/judge/slots.h"
#include "engine/judge/specified.h"
#include "engine/support/error.h"
#include "engine/target/kernels_target.h"
#include "engine/tensor/float_bits.h"
#include "engine/tensor/seeded.h"
#include "testing/catch.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

using Tampering = std::function<void(const Call&, Answer&)>;

/// The real kernels under two variants, and then whatever the test does to their work.
class Tampered : public KernelsTarget {
 public:
  explicit Tampered(Tampering tamper) : tamper_(std::move(tamper)) {
    declaration_.can.instruction_sets = {"", std::string(kernels::instruction_sets().back())};
  }

  Answer run(const Call& call) const override {
    Answer answer = KernelsTarget::run(call);
    tamper_(call, answer);
    return answer;
  }

 private:
  Tampering tamper_;
};

Verdict verdict_on(const Case& test, const Tampering& tamper, const JudgeSettings& judging = {}) {
  const Tampered target(tamper);
  LocalRunner runner(target);
  return judge(test, runner, judging);
}

void leave_alone(const Call& /*call*/, Answer& /*answer*/) {}

/// The kind and the lines of the finding.
std::string found(const Case& test, const Tampering& tamper = leave_alone,
                  const JudgeSettings& judging = {}) {
  const std::optional<Finding> finding = verdict_on(test, tamper, judging).finding;
  if (!finding) return "nothing";
  return fmt::format("{}: {}", name(finding->kind), fmt::join(lines_of(*finding), "; "));
}

Tampering write(std::size_t slot, float value) {
  return [=](const Call& call, Answer& /*answer*/) { call.output()[slot] = value; };
}

/// As a faulty kernel would, where AddressSanitizer does not stop it first.
__attribute__((no_sanitize("address"))) void stray_write(const float* buffer, std::ptrdiff_t at) {
  *const_cast<volatile float*>(buffer + at) = 5;
}

Case binary(std::string_view op, std::string_view more = "") {
  return parse_case(fmt::format(R"({{"op": "{}", {} "inputs": [
      {{"shape": [3], "values": [1, 0, "0x7fc00001"]}}, {{"shape": [], "values": [0]}}]}})",
                                op, more));
}

Case dot(std::string_view left) {
  return parse_case(fmt::format(R"({{"op": "matmul", "inputs": [
      {{"shape": [3], "values": [{}]}}, {{"shape": [3], "values": [1, 1, 4097]}}]}})",
                                left));
}

TEST_CASE("the judge compares bits except for a computed NaN") {
  CHECK(found(binary("add")) == "nothing");
  CHECK(found(binary("add"), write(0, float_of(0x3F800001))) ==
        "value: cell [0] is 1.0000001 (0x3f800001); the specification gives 1 (0x3f800000); "
        "1 of 3 cells of [3] is wrong, in cell 0");
  CHECK(found(binary("add"), write(1, -0.0F)).contains("only the sign of zero differs"));
  CHECK(found(binary("add"), write(2, 0)).starts_with("value: cell [2]"));
  CHECK(found(binary("add"), write(2, float_of(0xFFC00002))) == "nothing");
  CHECK(found(binary("negate_left"), write(2, float_of(0x7FC00002))) == "nothing");
  for (const char* copy : {"keep_left", "relu_left"}) {
    CHECK(found(binary(copy), write(2, float_of(0x7FC00002))).contains("must keep its bits"));
  }
}

TEST_CASE("the judge sees an unwritten cell even where a NaN is specified") {
  const Tampering unwrite = [](const Call& call, Answer& /*answer*/) {
    call.output()[2] = float_of(0x7F85A5A5);
  };
  CHECK(found(binary("add"), unwrite).starts_with("unwritten: cell [2]"));
}

TEST_CASE("an input that holds the usual poison raises no alarm") {
  for (const char* op : {"keep_left", "negate_left"}) {
    Case test = binary(op);
    test.request.inputs[0].assign(
        Values{float_of(0x7F85A5A5), float_of(0xFF85A5A6), float_of(0x7F85A5A7)});
    CHECK(found(test) == "nothing");
  }
}

TEST_CASE("a finite poison is a finding only where it is not the right value") {
  const float poison = float_of(0x7F25A5A5);
  Case test = binary("add", R"("layout": {"poison": "highest"},)");
  CHECK(found(test, write(1, poison)).starts_with("value: cell [1]"));
  test.request.inputs[0].assign(Values{poison / 2, 0, 0});
  test.request.inputs[1].assign(Values{poison / 2});
  CHECK(found(test) == "nothing");
}

TEST_CASE("the judge sees a write beside the output or to an input") {
  const auto beside_output = [](std::ptrdiff_t at) -> Tampering {
    return [at](const Call& call, Answer& /*answer*/) { stray_write(call.output().data(), at); };
  };
  const auto near_input = [](std::ptrdiff_t at) -> Tampering {
    return [at](const Call& call, Answer& /*answer*/) {
      stray_write(call.inputs[0].values().data(), at);
    };
  };
  CHECK(found(binary("add"), beside_output(3)) ==
        "guard: position 3 of the output was written, 1 element past the end of its 3");
  CHECK(found(binary("add"), beside_output(-1)).starts_with("guard: position -1 of the output"));
  CHECK(found(binary("add"), beside_output(100)).starts_with("guard: position 100 of the output"));
  CHECK(found(binary("add", R"("layout": {"fence": "end"},)"), beside_output(-2))
            .starts_with("guard"));
  CHECK(found(binary("add", R"("layout": {"fence": "start"},)"), beside_output(3))
            .starts_with("guard"));
  CHECK(found(binary("add"), near_input(1)) == "input: position 1 of left was changed");
  CHECK(found(binary("add"), near_input(3)).starts_with("guard: position 3 of left"));
}

TEST_CASE("the judge sees a wrong shape or refusal") {
  const auto answering = [](const Answer& given) -> Tampering {
    return [given](const Call& /*call*/, Answer& answer) { answer = given; };
  };
  CHECK(found(binary("add"), answering(Shapes{{1, 3}})) ==
        "shape: the target gives the shape [1,3]; the specification gives the shape [3]");
  CHECK(
      found(binary("add"), answering(std::unexpected(Refusal::OutOfRange))).starts_with("refusal"));
  const Case refused = binary("matmul");
  CHECK(found(refused) == "nothing");
  CHECK(found(refused, answering(Shapes{{3}})).starts_with("refusal"));
  CHECK(found(refused, answering(std::unexpected(Refusal::RankExceeded))).starts_with("refusal"));
  CHECK(found(refused, write(0, 0)) ==
        "guard: the request was refused, but the output was written");
}

TEST_CASE("the judge checks a window's padding and the number of pieces") {
  const Case test = binary("add", R"("window": {"depth": 2, "count": 2, "base": 1}, "splits": 5,)");
  CHECK(found(test) == "nothing");
  CHECK(found(test, write(0, 7)).starts_with("value: cell [1] (slot 0) is 7"));
  CHECK(found(test, write(1, -0.0F)).starts_with("value: slot 1 (past the count) is -0"));
  const Tampering one_more = [](const Call& call, Answer& /*answer*/) {
    call.executor.run(1, [](std::int64_t /*piece*/) {});
  };
  CHECK(found(test, one_more) == "pieces: 5 pieces ran; the splits ask for 4");
  CHECK_THROWS_AS(found(binary("add", R"("window": {"depth": 2, "count": 4, "base": 0},)")),
                  UserError);
}

TEST_CASE("the judge names the one variant that is wrong") {
  const Verdict verdict = verdict_on(binary("add"), [](const Call& call, Answer& /*answer*/) {
    if (!call.variant.instruction_set.empty()) call.output()[0] = 2;
  });
  CHECK(verdict.finding.value().variant == kernels::instruction_sets().back());
  CHECK(verdict_on(binary("add"), write(0, 2)).finding.value().variant.empty());
}

TEST_CASE("an exception from the target is a finding") {
  const Tampering throws = [](const Call& /*call*/, Answer& /*answer*/) {
    throw std::range_error("no");
  };
  CHECK(found(binary("add"), throws) == "crash: the target ended with an exception: no");
}

TEST_CASE("the judge holds the oracle to what a file expects") {
  const auto expecting = [](std::string_view expect) {
    return found(binary("add", fmt::format(R"("expect": {},)", expect)));
  };
  CHECK(expecting(R"({"shape": [3], "values": [1, 0, "nan"]})") == "nothing");
  CHECK(expecting(R"({"shape": [3], "values": ["0x3f800001", 0, "nan"]})").starts_with("expect"));
  CHECK(expecting(R"({"shape": [3], "values": [1, -0.0, "nan"]})").starts_with("expect"));
  CHECK(expecting(R"({"shape": [1, 3], "values": [1, 0, "nan"]})").starts_with("expect"));
  CHECK(expecting(R"({"refusal": "OutOfRange"})").starts_with("expect"));
  CHECK(found(binary("matmul", R"("expect": {"refusal": "RankMismatch"},)")) == "nothing");
  CHECK(found(binary("matmul", R"("expect": {"refusal": "OutOfRange"},)")).starts_with("expect"));
}

TEST_CASE("a diagnosis is one that gives the wrong value") {
  CHECK(found(dot("1, 2, 0"), write(0, 1)).contains("the term k = 1 is missing"));
  CHECK(found(dot("1, 4, 0"), write(0, 6)).contains("the term k = 0 is added twice"));
  CHECK(found(dot("-16785408, 0, 4097"), write(0, 1)).contains("each multiply and add is fused"));
  CHECK(found(dot("1, 2, 0"), write(0, 9)).ends_with("the specification gives 3 (0x40400000)"));
}

TEST_CASE("a reciprocal is named only if the rounded one gives the value") {
  const Case test = parse_case(R"({"op": "divide", "inputs": [
      {"shape": [], "values": [5]}, {"shape": [], "values": [3]}]})");
  CHECK(found(test, write(0, 5 * (1.0F / 3))).contains("multiplies by a reciprocal"));
  const std::string approximate = found(test, write(0, 5 * std::nextafter(1.0F / 3, 1.0F)));
  CHECK(approximate.contains("passes with --allow reciprocal-divide"));
  CHECK(!approximate.contains("multiplies by a reciprocal"));
}

TEST_CASE("a large case is judged on chosen cells and on every disputed one") {
  Case test{{.op = built_in_ops().named("matmul"),
             .inputs = {dense_input({300, 9}, 1), dense_input({9, 300}, 2)}}};
  const JudgeSettings little{.budget = {.steps = 1000}};
  const Verdict verdict = verdict_on(test, leave_alone, little);
  CHECK(verdict.sampled);
  CHECK(verdict.cells <= 1000 / 9);
  CHECK(!verdict_on(test, leave_alone).sampled);
  CHECK(found(test, write(0, 7), little).starts_with("value"));
  CHECK(found(test, write(89999, 7), little).starts_with("value"));

  constexpr std::size_t kUnchosen = 45001;
  REQUIRE(found(test, write(kUnchosen, 7), little) == "nothing");
  const Tampering one_variant = [](const Call& call, Answer& /*answer*/) {
    if (!call.variant.instruction_set.empty()) call.output()[kUnchosen] = 7;
  };
  CHECK(found(test, one_variant, little).starts_with("value: cell [150,1]"));
  CHECK(found(test, write(kUnchosen, float_of(0x7F85A5A5)), little).starts_with("unwritten"));
  CHECK(found(test, write(kUnchosen, float_of(0x7FC5A5A5)), little).contains("comes from poison"));
  CHECK(found(test, write(kUnchosen, -1e30F), little).starts_with("value: cell [150,1]"));

  test.finding = SavedFinding{.cell = kUnchosen};
  CHECK(found(test, write(kUnchosen, 7), little).starts_with("value"));
  test.finding.reset();
  test.expect = Specified(test.request).expectation();
  float& expected = test.expect->value()[0].values()[kUnchosen];
  expected = std::nextafter(expected, INFINITY);
  CHECK(found(test, leave_alone, little).starts_with("expect: the file expects cell [150,1]"));
}

TEST_CASE("the cells chosen from a large product lie on its edges and at the borders of tiles") {
  const Case test{{.op = built_in_ops().named("matmul"),
                   .inputs = {dense_input({1000, 1024}, 1), dense_input({1024, 1000}, 2)}}};
  const std::vector<std::uint64_t> slots = choose_slots(
      test, Specified(test.request).output(), std::array{Elements()}, JudgeSettings().budget.steps);
  REQUIRE(slots.size() <= 4096);
  // Skip the first and the last row, which are chosen anyway. Chance alone would give each border
  // about two cells.
  const auto chosen_at = [&](std::uint64_t at, bool across) {
    return std::ranges::count_if(slots, [&](std::uint64_t slot) {
      return slot >= 1000 && slot < 999000 && (across ? slot % 1000 : slot / 1000) == at;
    });
  };
  for (const std::uint64_t border : {511, 512, 767, 768, 995, 996}) {
    CAPTURE(border);
    CHECK(chosen_at(border, true) >= 6);
    CHECK(chosen_at(border, false) >= 6);
  }
  CHECK(chosen_at(0, true) >= 50);
  CHECK(chosen_at(999, true) >= 50);
}

}  // namespace
}  // namespace tensorlaws::testing
