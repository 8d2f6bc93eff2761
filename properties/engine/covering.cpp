// What the first cases of a seeded run cover.
#include <fmt/format.h>

#include <algorithm>

#include "engine/case/arrangement.h"
#include "engine/case/file.h"
#include "engine/case/skip.h"
#include "engine/generate/models.h"
#include "engine/generate/sequence.h"
#include "engine/run/pacer.h"
#include "engine/run/patience.h"
#include "engine/run/reach.h"
#include "engine/spec/program/program.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

Declaration taking(std::string_view op, std::string_view keys = "") {
  return parse_declaration(
      fmt::format(R"({{"ops": ["{}"], "order": "any"{}{}}})", op, keys.empty() ? "" : ", ", keys),
      nameable_ops());
}

void for_first_cases(const Declaration& target, std::uint64_t count,
                     const std::function<void(const Case&, const Dims& sizes)>& visit) {
  CaseSequence sequence(test_seed(), {.ops = target.ops, .target = &target});
  for (std::uint64_t number = 0; number < count; ++number) {
    const Case test = sequence.at(number).test;
    visit(test, target.usage.sizes_in(test.request).value());
  }
}

bool is_among_first(const Declaration& target, std::uint64_t count,
                    const std::function<bool(const Dims&)>& holds) {
  bool is_found = false;
  for_first_cases(target, count,
                  [&](const Case& /*test*/, const Dims& sizes) { is_found |= holds(sizes); });
  return is_found;
}

bool are_all_from(std::span<const std::uint32_t> sizes, std::uint32_t least) {
  return std::ranges::min(sizes) >= least;
}

TEST_CASE("the first 30 cases have all dimensions past 128 at once") {
  const auto all_past = [](const Dims& sizes) { return are_all_from(sizes, 129); };
  for (const char* op :
       {"matmul", "matmul_backward_left", "add", "sum_dims", "permute", "slice", "softmax"}) {
    CAPTURE(op);
    CHECK(is_among_first(taking(op), 30, all_past));
  }
  const auto last_three = [](const Dims& sizes) {
    return are_all_from(std::span(sizes).last(3), 129);
  };
  CHECK(is_among_first(taking("matmul", R"("limits": {"min_rank": 2, "max_rank": 2})"), 30,
                       last_three));
  CHECK(is_among_first(taking("attention"), 30, last_three));
}

TEST_CASE("the first 300 cases cover every pair of size classes") {
  for (const char* op : {"matmul", "add", "gather", "index_select_backward", "sum_dims",
                         "transpose", "narrow_backward", "rms_norm"}) {
    const Declaration target = taking(op, R"("strided": true)");
    Reach reach;
    for_first_cases(target, 300, [&](const Case& test, const Dims& sizes) {
      reach.add(test.request.op->signature().dimensions, sizes, 1);
    });
    CHECK(describe_reach({{op, reach}}).front().never_sent == std::vector<std::string>{});
    CHECK(reach.never_sent().empty());
  }
}

TEST_CASE("the first 300 cases pair every size class with every kind of view") {
  const Declaration target =
      taking("matmul", R"("strided": true, "negative_strides": true, "overlapping": true)");
  std::set<std::pair<SizeClass, std::string>> pairs;
  for_first_cases(target, 300, [&](const Case& test, const Dims& sizes) {
    const View view = test.layout.view_of(0).value_or(View{});
    const auto add_if = [&](bool holds, const char* kind) {
      if (holds && sizes[3] > 0) pairs.emplace(class_of_size(sizes[3]), kind);
    };
    add_if(view == View{}, "plain");
    add_if(view.axes == View::Axes::Transposed, "transposed");
    add_if(view.step > 1, "stepped");
    add_if(view.repeats, "repeated");
    add_if(std::ranges::any_of(view.per_axis, &AxisView::flipped), "flipped");
    add_if(test.layout.fence == Fence::End, "fenced");
  });
  CHECK(pairs.size() == 6 * kSizeClasses);
}

TEST_CASE("later cases cover triples of size classes") {
  std::set<std::array<SizeClass, 3>> triples;
  for_first_cases(taking("matmul_nt"), 1200, [&](const Case& /*test*/, const Dims& sizes) {
    if (element_count(sizes) > 0)
      triples.insert({class_of_size(sizes[1]), class_of_size(sizes[2]), class_of_size(sizes[3])});
  });
  CHECK(triples.size() == kSizeClasses * kSizeClasses * kSizeClasses);
}

TEST_CASE("the first cases have real batches and tensors past 2^24 elements") {
  const Declaration target = taking("matmul");
  const auto has_batch = [](std::uint32_t batch, std::uint32_t least) {
    return [=](const Dims& sizes) {
      return sizes[0] >= batch && are_all_from(std::span(sizes).last(3), least);
    };
  };
  CHECK(is_among_first(target, 30, has_batch(8, 32)));
  CHECK(is_among_first(target, 300, has_batch(65536, 16)));
  for (const char* op : {"matmul_tn", "sum", "index_select", "select", "softmax"}) {
    std::uint64_t largest = 0;
    for_first_cases(taking(op), 300, [&](const Case& test, const Dims& sizes) {
      largest = std::max({largest, data_size(test.request.inputs[0]),
                          op[0] == 'm' || op[0] == 'i' ? element_count(sizes) : 0});
    });
    CAPTURE(op);
    CHECK(largest > 1 << 24);
  }
}

TEST_CASE("a case depends on its number and not on the order of asking") {
  const Declaration target = taking("gather", R"("strided": true)");
  const Focus focus{.ops = target.ops, .target = &target};
  CaseSequence forwards(test_seed(), focus);
  CaseSequence backwards(test_seed(), focus);
  std::vector<std::string> cases(400);
  for (std::uint64_t number = 0; number < cases.size(); ++number)
    cases[number] = describe(forwards.at(number).test.request);
  for (std::uint64_t number = cases.size(); number-- > 0;)
    REQUIRE(describe(backwards.at(number).test.request) == cases[number]);
  CHECK_FALSE(forwards.is_covered_before(50));
  CHECK(forwards.is_covered_before(300));
}

TEST_CASE("a program is not covered before it has had extreme values") {
  const Declaration target = taking("softmax", "");
  CaseSequence sequence(test_seed(), {.ops = target.ops, .target = &target});
  CHECK_FALSE(sequence.is_covered_before(kOrdinaryCases + 50));
  CHECK(sequence.is_covered_before(300));
}

TEST_CASE("a run ends after a minute only if it is the target that is slow") {
  Patience patience;
  patience.note(Seconds(1), Seconds(10));
  CHECK_FALSE(patience.is_spent(Seconds(200)));
  CHECK(patience.is_spent(Seconds(300)));
  patience.note(Seconds(19), Seconds(20));
  CHECK_FALSE(patience.is_spent(Seconds(59)));
  CHECK(patience.is_spent(Seconds(60)));
}

TEST_CASE("the cases of models have their layers and vocabularies") {
  const auto shapes_of_models = [](std::string_view op, std::string_view keys = "") {
    const Declaration target = taking(op, keys);
    std::set<Dims> all;
    for (const Case& test : model_cases(target.ops.front(), {.target = &target}, test_seed()))
      all.insert(target.usage.sizes_in(test.request).value());
    return all;
  };
  CHECK(shapes_of_models("matmul").contains({1, 1024, 12288, 4096}));
  CHECK(shapes_of_models("matmul_nt").contains({1, 16, 4096, 128256}));
  CHECK(shapes_of_models("index_select").contains({1, 128256, 1024, 2048}));
  CHECK(shapes_of_models("softmax").contains({16, 128256}));
  CHECK(shapes_of_models("rms_norm").contains({1024, 4096}));
  CHECK(shapes_of_models("matmul", R"("inputs": {"left": "[a, b]", "right": "[b, c]"})")
            .contains({1024, 12288, 4096}));
  for (const Dims& sizes : shapes_of_models("add", R"("limits": {"max_elements": 1000000})"))
    CHECK(element_count(sizes) <= 1000000);
}

TEST_CASE("a declaration without the later keys gets none of what they ask for") {
  for (const char* op : {"add", "matmul", "permute", "reshape"}) {
    const Declaration target =
        taking(op, R"("strided": true, "limits": {"max_rank": 8, "max_elements": 100000})");
    for_first_cases(target, 600, [&](const Case& test, const Dims& /*sizes*/) {
      REQUIRE((test.schedule.callers == 1 && test.layout.output_views.empty() &&
               !test.request.high_rank));
      for (const Input& input : test.request.inputs) REQUIRE(input.shape.size() <= 4);
      for (const auto& [at, view] : test.layout.views)
        REQUIRE((view.hop == 0 && std::ranges::none_of(view.per_axis, &AxisView::flipped)));
    });
  }
}

TEST_CASE("a slow target is spared only the cases whose size makes it slow") {
  const RunSettings settings{.declaration = taking("matmul")};
  const Op& op = settings.declaration.ops.front();
  const auto affords = [&](Seconds overhead, Seconds per_step, Purpose purpose, double work) {
    Pacer pacer(settings);
    for (const double seen : {10.0, 300.0, 4e4, 3e6})
      pacer.note({.op = op, .cells = 1, .work = seen, .time = overhead + per_step * seen});
    return pacer.paced({}, *op, purpose).hooks.affords(work);
  };
  // A kernel that compiles each shape, and one in an interpreter.
  CHECK(affords(Seconds(2), Seconds(1e-11), Purpose::Sampled, 1e9));
  CHECK(affords(Seconds(0.1), Seconds(1e-6), Purpose::Landmark, 2e7));
  CHECK_FALSE(affords(Seconds(0.1), Seconds(1e-6), Purpose::Sampled, 2e7));
  CHECK_FALSE(affords(Seconds(0.1), Seconds(1e-6), Purpose::Landmark, 3e8));
}

}  // namespace
}  // namespace tensorlaws::testing
