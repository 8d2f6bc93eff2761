// Pins what a seed means: the cases that it generates, their verdicts, and how they shrink. A
// change that is meant to alter these replaces pinned.txt with the file that the failure names.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "engine/case/file.h"
#include "engine/generate/bytes.h"
#include "engine/generate/huge.h"
#include "engine/generate/sequence.h"
#include "engine/judge/specified.h"
#include "engine/shrink/shrink.h"
#include "engine/support/text.h"
#include "engine/tensor/float_bits.h"
#include "testing/catch.h"

namespace tensorlaws::testing {
namespace {

constexpr std::uint64_t kPinnedCases = 60;

struct Digests {
  std::uint64_t cases = 0;
  std::uint64_t verdicts = 0;
  std::uint64_t shrunk = 0;
};

void mix(std::uint64_t& digest, std::string_view text) {
  digest = random_bits(digest, fingerprint(text));
}

void mix(std::uint64_t& digest, const Case& test) { mix(digest, format_cases({.cases = {test}})); }

/// Our own targets' declaration, then plug-ins that between them use every key.
std::vector<Declaration> pinned_declarations() {
  std::vector<Declaration> all{library_declaration()};
  for (
      const char* keys : {
          R"("refusals": ["RankExceeded", "CapacityExceeded", "OutOfRange", "AxisOutOfBounds"],
              "splits": true, "allowances": ["flush-subnormals", "reciprocal-divide"])",
          R"("order": "any", "strided": true, "refusals": ["OutOfRange", "IncompatibleBroadcast"])",
          R"("order": "any", "alignment": 16, "reuse": 3, "allowances": ["flush-subnormals",
              "zero-sign", "reciprocal-divide", "tf32", "nan-payload"])",
          R"("allowances": ["zero-sign", "tf32"],
              "limits": {"min_rank": 1, "max_rank": 3, "multiple_of": 2, "max_extent": 500})"}) {
    all.push_back(
        parse_declaration(fmt::format(R"({{"ops": ["add"], {}}})", keys), built_in_ops()));
    all.back().ops = library_declaration().ops;
  }
  return all;
}

/// Gives the specified output, but for a mistake that a number chooses.
class Perturbed : public Target {
 public:
  Perturbed(const Declaration& declared, const Case& test, std::uint64_t number)
      : Target(declared), specified_(test.request), bits_(random_bits(7, number)) {}

  Answer run(const Call& call) const override {
    if (const std::optional<Refusal> refusal = specified_.refusal()) {
      return std::unexpected(bits_ % 8 == 0 ? Refusal::RankExceeded : *refusal);
    }
    const int splits =
        std::min(call.invocation.splits.value_or(0), specified_.output().window().depth);
    call.executor.run(std::int64_t{1} << splits, [](std::int64_t /*piece*/) {});
    const std::span<float> out = call.output();
    for (std::size_t slot = 0; slot < std::min(out.size(), specified_.slots()); ++slot) {
      const bool is_hit = bits_ >> 62U == 0 || slot == (bits_ >> 8U) % out.size();
      out[slot] = is_hit ? perturbed(specified_.output().value(slot).as_float(), out[slot])
                         : specified_.output().value(slot).as_float();
    }
    return Shapes{specified_.output().shape()};
  }

 private:
  float perturbed(float right, float poison) const {
    // The bits of a computed NaN depend on the hardware.
    const auto moved = [&](int ulps) {
      return std::isnan(right) ? right : float_of(bits_of(right) + ulps);
    };
    return std::array{right,    right,    moved(1),  moved(-1), moved(2), moved(-4),
                      moved(5), moved(9), moved(70), -right,    0.0F,     -0.0F,
                      NAN,      INFINITY, poison,    2 * right}[bits_ % 16];
  }

  Specified specified_;
  std::uint64_t bits_;
};

std::string pinned_text(const Verdict& verdict) {
  std::string text = fmt::format(
      "{} {} {} {} {}", verdict.skip ? kSkipReasons[std::to_underlying(*verdict.skip)].name : "",
      verdict.refusal ? name(*verdict.refusal) : "", verdict.cells, verdict.sampled,
      verdict.undecided);
  if (!verdict.finding) return text;
  const Finding& finding = *verdict.finding;
  text += fmt::format(" {} {} {}", name(finding.kind), finding.cell.value_or(UINT64_MAX),
                      fmt::join(finding.diagnosis.passes_with, ","));
  for (const Cause& cause : finding.diagnosis.causes) text += " " + cause.kind;
  for (const auto& [fact, number] : finding.facts) text += fmt::format(" {}={}", fact, number);
  return text;
}

bool has_at_most(const Case& test, std::uint64_t elements) {
  if (std::ranges::any_of(test.request.inputs,
                          [&](const Input& input) { return data_size(input) > elements; })) {
    return false;
  }
  const Case whole = expanded(test);
  const Specified specified(whole.request);
  return specified.slots() <= elements;
}

void add_seeded_cases(std::span<const Op> ops, const Declaration& target, Digests& digests) {
  CaseSequence sequence(1, {.ops = ops, .target = &target});
  for (std::uint64_t number = 0; number < kPinnedCases; ++number) {
    const Case test = sequence.at(number).test;
    mix(digests.cases, describe(test.request));
    if (!has_at_most(test, 1 << 11)) continue;
    mix(digests.cases, test);
    const Case whole = expanded(test);
    const Perturbed perturbed(target, whole, digests.cases);
    LocalRunner runner(perturbed);
    mix(digests.verdicts, pinned_text(judge(test, runner, {.budget = {.steps = 1 << 10}})));
    if (number % 10 != 0 || !has_at_most(test, 1 << 7)) continue;
    std::uint64_t offered = 0;
    mix(digests.shrunk, shrink(test, built_in_shapes(),
                               [&](const Case& /*candidate*/) { return ++offered % 3 == 0; }));
  }
}

std::string pinned_line(std::string_view label, std::span<const Op> ops) {
  Digests digests;
  for (const Declaration& target : pinned_declarations()) add_seeded_cases(ops, target, digests);
  for (const Case& test : huge_cases(ops.front(), built_in_shapes(), library_declaration(), 1)) {
    mix(digests.cases, test);
  }
  // As libFuzzer draws them.
  Bytes bytes;
  for (std::uint64_t seed = 0; seed < kPinnedCases / 3; ++seed) {
    bytes = mutate(bytes, {.ops = ops}, seed);
    mix(digests.cases, case_from(bytes, {.ops = ops}));
  }
  return fmt::format("{:<22} {:016x} {:016x} {:016x}\n", label, digests.cases, digests.verdicts,
                     digests.shrunk);
}

TEST_CASE("a seed gives the pinned cases and verdicts of every op") {
  std::string text = fmt::format("{:<22} {:<16} {:<16} shrunk\n", "op", "cases", "verdicts");
  for (const Op& op : built_in_ops().all()) text += pinned_line(op->name(), std::array{op});
  text += pinned_line("all", built_in_ops().all());
  const Path now = Path(TENSORLAWS_FAILURES) / "pinned.txt";
  write_atomically(now, text);
  CAPTURE(now);
  CHECK(text == read_file(Path(TENSORLAWS_SOURCE) / "properties/engine/pinned.txt", kMaxFileBytes));
}

}  // namespace
}  // namespace tensorlaws::testing
