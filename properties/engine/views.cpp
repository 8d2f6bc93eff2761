// Views, strided outputs and high ranks, as a target sees them.
#include <fmt/format.h>

#include "engine/case/file.h"
#include "engine/generate/generate.h"
#include "engine/judge/specified.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

constexpr std::string_view kEveryLayout =
    R"("strided": true, "negative_strides": true, "overlapping": true, "strided_outputs": true, "high_ranks": true)";

/// Multiplies through the strides that it is given, and lets a test look at each call.
class StridedProduct : public Target {
 public:
  StridedProduct(std::string_view keys, std::function<void(const Call&)> after)
      : Target(fmt::format(R"({{"ops": ["mul"], {}}})", keys), built_in_ops()),
        after_(std::move(after)) {}

  Answer run(const Call& call) const override {
    const Buffer& out = call.outputs.front();
    Values cells(element_count(out.shape), 1);
    for (const Buffer& input : call.inputs) {
      Strides strides(out.shape.size());
      for (std::size_t back = 1; back <= input.shape.size(); ++back)
        strides.end()[-back] = input.shape.end()[-back] == 1 ? 0 : input.strides.end()[-back];
      for_each_place(out.shape, strides, [&](std::uint64_t at, std::int64_t place) {
        cells[at] *= input.values()[input.origin + place];
      });
    }
    for_each_place(out.shape, out.strides, [&](std::uint64_t at, std::int64_t place) {
      out.values()[out.origin + place] = cells[at];
    });
    after_(call);
    return call.output_shapes();
  }

 private:
  std::function<void(const Call&)> after_;
};

void add_kinds_of_layout(const Call& call, std::set<std::string>& seen) {
  const auto add_if = [&](bool holds, const char* kind) {
    if (holds) seen.insert(kind);
  };
  const Buffer& left = call.inputs[0];
  const Buffer& right = call.inputs[1];
  const Dims& shape = left.shape;
  const Strides& strides = left.strides;
  if (shape.size() < 2 || std::ranges::min(shape) < 2) return;
  const Strides plain = contiguous_strides(shape);
  add_if(shape.size() == 4 && strides == Strides{plain[0], shape[3], shape[1] * plain[2], 1},
         "heads and tokens swapped");
  add_if(shape.size() == 3 && strides[0] > plain[0] && strides[1] == plain[1] && strides[2] == 1,
         "a gap between matrices");
  add_if(std::ranges::min(strides) < 0, "negative");
  add_if(strides.back() == 1 && strides.end()[-2] > 0 && strides.end()[-2] < shape.back(),
         "windows");
  add_if(left.data() == right.data() && strides == right.strides && strides != plain,
         "one view twice");
  add_if(shape == right.shape && right.data() == left.data() + 4 * shape.back() &&
             strides.end()[-2] == 2 * shape.back(),
         "halves of each row");
  add_if(call.outputs[0].strides != contiguous_strides(call.outputs[0].shape), "strided output");
  add_if(shape.size() == 8, "rank 8");
}

TEST_CASE("a kernel that follows its strides passes in every kind of layout") {
  std::set<std::string> seen;
  for (const std::uintptr_t alignment : {4, 32}) {
    const StridedProduct target(
        fmt::format(R"({}, "alignment": {})", kEveryLayout, alignment), [&](const Call& call) {
          add_kinds_of_layout(call, seen);
          for (const Buffer& buffer : {call.inputs[0], call.inputs[1], call.outputs[0]})
            REQUIRE(reinterpret_cast<std::uintptr_t>(buffer.data()) % alignment == 0);
        });
    LocalRunner runner(target);
    const Declaration& declared = target.declaration();
    for (std::uint64_t number = 0; number < 3000 || (seen.size() < 8 && number < 300000);
         ++number) {
      const Case drawn = generate(
          test_seed(), number, {.ops = declared.ops, .largest = Scale::Small, .target = &declared});
      const Case test = parse_cases(format_cases({.cases = {drawn}}), built_in_ops()).cases.front();
      const Verdict verdict = judge(test, runner);
      CAPTURE(number, describe(test.request));
      REQUIRE((!verdict.finding && !verdict.skip));
    }
  }
  CHECK(seen == std::set<std::string>{"a gap between matrices", "halves of each row",
                                      "heads and tokens swapped", "negative", "one view twice",
                                      "rank 8", "strided output", "windows"});
}

TEST_CASE("a view of a case file gives the strides that the manual says") {
  const auto strides_of = [](std::string_view keys, std::string_view view,
                             std::string_view values) {
    Strides strides;
    const StridedProduct target(keys, [&](const Call& call) { strides = call.inputs[0].strides; });
    LocalRunner runner(target);
    const Case test = parse_case(
        fmt::format(R"({{"op": "mul", "inputs": [{{"shape": [2, 2, 3], "view": {}, "values": {}}},
        {{"shape": [2, 2, 3], "view": {{"packed": 1}}, "seeded": {{"function": "dense", "seed": 1}}}}]}})",
                    view, values));
    CHECK_FALSE(judge(test, runner).finding);
    return strides;
  };
  constexpr std::string_view kWindows = "[1, 2, 3, 2, 3, 4, 5, 6, 7, 6, 7, 8]";
  CHECK(strides_of(kEveryLayout, R"({"order": [1, 0, 2]})", kWindows) == Strides{3, 6, 1});
  CHECK(strides_of(kEveryLayout, R"({"gaps": [0, 5, 1]})", kWindows) == Strides{13, 4, 1});
  CHECK(strides_of(kEveryLayout, R"({"flipped": [true, false, true]})", kWindows) ==
        Strides{-6, 3, -1});
  CHECK(strides_of(kEveryLayout, R"({"hop": 1})", kWindows) == Strides{4, 1, 1});
  CHECK(strides_of(kEveryLayout, R"({"hop": 2})", kWindows) == Strides{6, 3, 1});
  CHECK(strides_of(kEveryLayout, R"({"packed": 1})", kWindows) == Strides{12, 6, 1});
  CHECK(strides_of(R"("strided": true)", R"({"flipped": [true, false, true], "hop": 1})",
                   kWindows) == Strides{6, 3, 1});
  CHECK(strides_of(R"("strided": true)", R"({"hop": 1})", kWindows) == Strides{6, 3, 1});
}

TEST_CASE("a write in a gap of the output is a finding") {
  const StridedProduct target(kEveryLayout, [](const Call& call) { call.output()[2] = 0; });
  LocalRunner runner(target);
  const Case test = parse_case(R"({"op": "mul", "layout": {"output": {"pad": 1}},
      "inputs": [{"shape": [2, 2], "values": [1, 2, 3, 4]}, {"shape": [], "values": [2]}]})");
  const Finding finding = judge(test, runner).finding.value();
  CHECK(finding.kind == Kind::Guard);
  CHECK(finding.lines.front() ==
        "the output was written at the offset 2, in a gap between its cells");
}

TEST_CASE("lifting the limit on ranks changes no answer within the proved rank") {
  const auto property = [](Choices& choices) {
    const Case proved = expanded(generate(choices, {.largest = Scale::Small}));
    about(proved);
    const Expectation before = Specified(proved.request).expectation();
    given(before || before.error() != Refusal::RankExceeded);
    Request lifted = proved.request;
    lifted.high_rank = true;
    const Expectation after = Specified(lifted).expectation();
    ENSURE(before ? after && after->front().shape == before->front().shape &&
                        after->front().bytes == before->front().bytes
                  : !after && after.error() == before.error());
  };
  for_all(property, 10);
}

TEST_CASE("a product of rank 5 broadcasts each batch axis") {
  const Case test = parse_case(R"({"op": "matmul", "high_rank": true, "inputs": [
      {"shape": [2, 1, 2, 1, 2], "values": [1, 2, 3, 4, 5, 6, 7, 8]}, {"shape": [2, 1, 2, 1], "values": [1, 10, 100, 1000]}]})");
  const Tensor product = Specified(test.request).expectation().value().front();
  CHECK(product.shape == Dims{2, 2, 2, 1, 1});
  CHECK(product.widened() == Values{21, 43, 2100, 4300, 65, 87, 6500, 8700});
}

}  // namespace
}  // namespace tensorlaws::testing
