// What the first few thousand cases for a plug-in hold.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/case/skip.h"
#include "engine/generate/generate.h"
#include "engine/generate/huge.h"
#include "engine/tensor/view.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

using Features = std::set<std::string>;

const Declaration& plugin() {
  static const Declaration kPlugin =
      parse_declaration(R"({"ops": ["add", "matmul", "gather_backward"],
      "order": "any", "strided": true, "refusals": ["OutOfRange"]})",
                        built_in_ops());
  return kPlugin;
}

void add_features(const Case& test, const Specification& specified, Features& features) {
  const auto add_if = [&](bool holds, std::string_view feature) {
    if (holds) features.insert(fmt::format("{} {}", test.request.op->name(), feature));
  };
  const Dims& first = test.request.inputs[0].shape;
  const Dims& second = test.request.inputs[1].shape;
  const Layout& layout = test.layout;
  add_if(!first.empty() && std::ranges::max(first) > 1 << 16, "long axis");
  add_if(first.size() > 1 && first.back() == first[first.size() - 2] && first.back() > 8, "square");
  add_if(first.size() > 1 && first[0] == 0, "first axis empty");
  add_if(first.size() > 1 && first.back() == 0, "last axis empty");
  add_if(layout.fence == Fence::End, "fenced");
  add_if(layout.offset_of(0) == 0 && layout.offset_of(2) % 2 == 1, "output alone misaligned");
  add_if(layout.poison == Poison::Highest, "finite poison");
  add_if(test.schedule.twice, "twice");
  add_if(!test.after.empty(), "earlier call");
  for (const auto& [at, view] : layout.views) {
    const Input& input = test.request.inputs[at];
    if (data_size(input) < 4) continue;
    add_if(view.pad > 0, "padded");
    add_if(view.pitch == 1024, "pitched");
    add_if(view.axes == View::Axes::Transposed, "transposed");
    add_if(input.shape[0] > 1 && arranged(input, view).strides[0] == 0, "stride 0");
  }
  add_if(layout.shared, "one buffer");
  add_if(layout.shared && layout.view_of(1), "one buffer transposed");
  add_if(
      first != second && element_count(first) == element_count(second) && element_count(first) > 1,
      "equal counts");
  add_if(specified && specified->front().shape.size() > 1 &&
             specified->front().steps_per_cell >= 4096 &&
             std::min(specified->front().shape.back(), specified->front().shape.end()[-2]) >= 16,
         "long sum of many cells");
  add_if(!specified, "bad index");
  add_if(specified && specified->front().shape.size() > 1 &&
             specified->front().steps_per_cell >= 128 &&
             std::min(specified->front().shape.back(), specified->front().shape.end()[-2]) >= 128,
         "all axes large");
}

TEST_CASE("a short run on a plug-in mixes every kind of size and layout and is all sent") {
  Features missing{"add one buffer",           "add equal counts",
                   "matmul one buffer",        "matmul one buffer transposed",
                   "matmul all axes large",    "matmul long sum of many cells",
                   "gather_backward bad index"};
  for (const Op& op : plugin().ops) {
    for (const char* feature : {"long axis", "square", "first axis empty", "last axis empty",
                                "fenced", "output alone misaligned", "finite poison", "twice",
                                "earlier call", "padded", "pitched", "transposed", "stride 0"}) {
      missing.insert(fmt::format("{} {}", op->name(), feature));
    }
  }
  for (std::uint64_t number = 0; number < 10000 && (number < 2000 || !missing.empty()); ++number) {
    SeededChoices choices(test_seed(), number);
    const Case test = expanded(
        generate(choices, {.ops = plugin().ops, .most_products = 0x1p31, .target = &plugin()}));
    const Specification specified = specify(test.request);
    REQUIRE(!why_not_sent(plugin(), test.request, specified));
    Features features;
    add_features(test, specified, features);
    for (const std::string& feature : features) missing.erase(feature);
  }
  CHECK(missing == Features{});
}

/// Whether one of the op's first valid cases is like that.
bool is_drawn(const char* op, const std::function<bool(const Case&)>& holds) {
  const Declaration target =
      parse_declaration(fmt::format(R"({{"ops": ["{}"], "order": "any"}})", op), built_in_ops());
  for (std::uint64_t number = 0; number < 300000; ++number) {
    SeededChoices choices(test_seed(), number);
    if (holds(generate(choices, {.ops = target.ops, .most_products = 0x1p31, .target = &target}))) {
      return true;
    }
  }
  return false;
}

TEST_CASE("the cases for a plug-in meet the conditions of common fast paths") {
  SECTION("the longest tail on all three axes") {
    CHECK(is_drawn("matmul", [](const Case& test) {
      const Dims& left = test.request.inputs[0].shape;
      const Dims& right = test.request.inputs[1].shape;
      return left.size() > 1 && right.size() > 1 && left.end()[-2] % 6 == 5 && left.back() > 256 &&
             left.back() % 4 == 3 && right.back() % 16 == 15;
    }));
  }
  SECTION("a panel of zeros beside an infinity") {
    CHECK(is_drawn("matmul", [](const Case& test) {
      const std::span left = test.request.values(0);
      const std::span right = test.request.values(1);
      return std::min(left.size(), right.size()) >= 2048 &&
             std::count(left.begin(), left.begin() + 1024, 0) == 1024 &&
             std::ranges::count(right, INFINITY) == 1;
    }));
  }
  SECTION("an earlier call that differs in one inner value") {
    CHECK(is_drawn("matmul", [](const Case& test) {
      const std::span values = test.request.values(1);
      if (test.after.empty() || values.size() < 16) return false;
      const std::span before = test.after[0].request.values(1);
      const auto [at, was] = std::ranges::mismatch(values, before);
      return values.size() == before.size() && at > values.begin() && at < values.end() - 1 &&
             std::equal(at + 1, values.end(), was + 1);
    }));
  }
  SECTION("a long run with one duplicate and one gap") {
    CHECK(is_drawn("index_select", [](const Case& test) {
      const std::span indices = test.request.indices(1);
      return indices.size() >= 64 && std::ranges::is_sorted(indices) &&
             indices.back() - indices.front() == std::ssize(indices) - 1 &&
             std::ranges::adjacent_find(indices) != indices.end();
    }));
  }
  SECTION("a bias for each of an contents's three channels") {
    CHECK(is_drawn("add", [](const Case& test) {
      const Dims& contents = test.request.inputs[0].shape;
      return contents.size() == 4 && contents[1] == 3 && std::min(contents[2], contents[3]) >= 8 &&
             test.request.inputs[1].shape == Dims{3, 1, 1};
    }));
  }
}

TEST_CASE("most sums for a target of any order are order-proof and some need all 24 bits") {
  int sums = 0;
  int proof = 0;
  int widest = 0;
  for (std::uint64_t number = 0; number < 2000; ++number) {
    SeededChoices choices(test_seed(), number);
    const Case test = expanded(generate(choices, {.ops = std::array{built_in_ops().named("matmul")},
                                                  .smallest = Scale::Small,
                                                  .largest = Scale::Medium,
                                                  .target = &plugin()}));
    const Specification specified = specify(test.request);
    if (element_count(specified->front().shape) == 0 || specified->front().steps_per_cell < 2)
      continue;
    const float value = specified->front().value_at(0).as_float();
    const bool is_proof =
        admit_in_any_order(specified->front().terms(0), plugin().rules).order_proof;
    ++sums;
    proof += is_proof ? 1 : 0;
    widest +=
        is_proof && std::isnormal(value) && std::bit_cast<std::uint32_t>(value) % 2 == 1 ? 1 : 0;
  }
  CHECK(proof > sums * 2 / 3);
  CHECK(widest > sums / 100);
}

TEST_CASE("each float tensor of an op is past 2^31 elements in one of its huge cases") {
  const auto past = [](const char* op) {
    std::string tensors;
    for (const Case& test : huge_cases(built_in_ops().named(op), built_in_shapes(),
                                       library_declaration(), test_seed())) {
      const Specification specified = specify(test.request);
      for (const Dims& shape : {test.request.inputs.front().shape, test.request.inputs.back().shape,
                                specified.value().front().shape}) {
        tensors += element_count(shape) > std::uint64_t{1} << 31U ? 'X' : '.';
      }
      tensors += ' ';
    }
    return tensors;
  };
  CHECK(past("matmul") == "X.. .X. ..X ");
  CHECK(past("add") == "X.X .XX ..X ");
  CHECK(past("index_select") == "X.. ..X ");
}

}  // namespace
}  // namespace tensorlaws::testing
