// What the first few thousand cases for a plug-in hold.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "case/view.h"
#include "declaration/skip.h"
#include "generate/generate.h"
#include "generate/huge.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

using Features = std::set<std::string>;

const Declaration& plugin() {
  static const Declaration kPlugin =
      parse_declaration(R"({"ops": ["add", "matmul", "gather_backward"],
      "order": "any", "strided": true, "refusals": ["OutOfRange"]})");
  return kPlugin;
}

void add_features(const Case& request, const Specification& specified, Features& features) {
  const auto add_if = [&](bool holds, std::string_view feature) {
    if (holds) features.insert(fmt::format("{} {}", request.op->name(), feature));
  };
  const Dims& first = request.inputs[0].shape;
  const Dims& second = request.inputs[1].shape;
  const Schedule& schedule = request.schedule;
  add_if(!first.empty() && std::ranges::max(first) > 1 << 16, "long axis");
  add_if(first.size() > 1 && first.back() == first[first.size() - 2] && first.back() > 8, "square");
  add_if(first.size() > 1 && first[0] == 0, "first axis empty");
  add_if(first.size() > 1 && first.back() == 0, "last axis empty");
  add_if(schedule.fence == Fence::End, "fenced");
  add_if(schedule.offset_of(0) == 0 && schedule.offset_of(2) % 2 == 1, "output alone misaligned");
  add_if(schedule.poison == Poison::Highest, "finite poison");
  add_if(schedule.twice, "twice");
  add_if(!request.after.empty(), "earlier call");
  for (const Input& input : request.inputs) {
    if (!input.view || data_size(input) < 4) continue;
    add_if(input.view->pad > 0, "padded");
    add_if(input.view->pitch == 1024, "pitched");
    add_if(input.view->axes == View::Axes::Transposed, "transposed");
    add_if(input.shape[0] > 1 && view_strides(input)[0] == 0, "stride 0");
  }
  add_if(schedule.shared, "one buffer");
  add_if(schedule.shared && request.inputs[1].view, "one buffer transposed");
  add_if(
      first != second && element_count(first) == element_count(second) && element_count(first) > 1,
      "equal counts");
  add_if(specified && specified->shape.size() > 1 && specified->steps_per_cell >= 4096 &&
             std::min(specified->shape.back(), specified->shape.end()[-2]) >= 16,
         "long fold of many cells");
  add_if(!specified, "bad entry");
  add_if(specified && specified->shape.size() > 1 && specified->steps_per_cell >= 128 &&
             std::min(specified->shape.back(), specified->shape.end()[-2]) >= 128,
         "all axes large");
}

TEST_CASE("a short run on a plug-in mixes every kind of size and layout and is all sent") {
  Features missing{"add one buffer",           "add equal counts",
                   "matmul one buffer",        "matmul one buffer transposed",
                   "matmul all axes large",    "matmul long fold of many cells",
                   "gather_backward bad entry"};
  for (const Op* op : plugin().ops) {
    for (const char* feature : {"long axis", "square", "first axis empty", "last axis empty",
                                "fenced", "output alone misaligned", "finite poison", "twice",
                                "earlier call", "padded", "pitched", "transposed", "stride 0"}) {
      missing.insert(fmt::format("{} {}", op->name(), feature));
    }
  }
  for (std::uint64_t number = 0; number < 10000 && (number < 2000 || !missing.empty()); ++number) {
    SeededChoices choices(test_seed(), number);
    const Case request =
        expanded(generate(choices, {.ops = plugin().ops, .broadest = 0x1p31, .target = &plugin()}));
    const Specification specified = request.op->specify(request);
    REQUIRE(!why_not_sent(plugin(), request, specified));
    Features features;
    add_features(request, specified, features);
    for (const std::string& feature : features) missing.erase(feature);
  }
  CHECK(missing == Features{});
}

/// Whether one of the op's first valid cases is like that.
bool is_drawn(const char* op, const std::function<bool(const Case&)>& holds) {
  const Declaration target =
      parse_declaration(fmt::format(R"({{"ops": ["{}"], "order": "any"}})", op));
  for (std::uint64_t number = 0; number < 300000; ++number) {
    SeededChoices choices(test_seed(), number);
    if (holds(generate(choices, {.ops = target.ops, .broadest = 0x1p31, .target = &target}))) {
      return true;
    }
  }
  return false;
}

TEST_CASE("the cases for a plug-in meet the conditions of common fast paths") {
  SECTION("the longest tail on all three axes") {
    CHECK(is_drawn("matmul", [](const Case& request) {
      const Dims& left = request.inputs[0].shape;
      const Dims& right = request.inputs[1].shape;
      return left.size() > 1 && right.size() > 1 && left.end()[-2] % 6 == 5 && left.back() > 256 &&
             left.back() % 4 == 3 && right.back() % 16 == 15;
    }));
  }
  SECTION("a panel of zeros beside an infinity") {
    CHECK(is_drawn("matmul", [](const Case& request) {
      const Values& left = request.values(0);
      const Values& right = request.values(1);
      return std::min(left.size(), right.size()) >= 2048 &&
             std::count(left.begin(), left.begin() + 1024, 0) == 1024 &&
             std::ranges::count(right, INFINITY) == 1;
    }));
  }
  SECTION("an earlier call that differs in one inner word") {
    CHECK(is_drawn("matmul", [](const Case& request) {
      const Values& words = request.values(1);
      if (request.after.empty() || words.size() < 16) return false;
      const Values& before = request.after[0].values(1);
      const auto [at, was] = std::ranges::mismatch(words, before);
      return words.size() == before.size() && at > words.begin() && at < words.end() - 1 &&
             std::equal(at + 1, words.end(), was + 1);
    }));
  }
  SECTION("a long run with one duplicate and one gap") {
    CHECK(is_drawn("index_select", [](const Case& request) {
      const Entries& entries = request.entries(1);
      return entries.size() >= 64 && std::ranges::is_sorted(entries) &&
             entries.back() - entries.front() == std::ssize(entries) - 1 &&
             std::ranges::adjacent_find(entries) != entries.end();
    }));
  }
  SECTION("a bias for each of an image's three channels") {
    CHECK(is_drawn("add", [](const Case& request) {
      const Dims& image = request.inputs[0].shape;
      return image.size() == 4 && image[1] == 3 && std::min(image[2], image[3]) >= 8 &&
             request.inputs[1].shape == Dims{3, 1, 1};
    }));
  }
}

TEST_CASE("most folds for a target of any order are order-proof and some need all 24 bits") {
  int folds = 0;
  int proof = 0;
  int widest = 0;
  for (std::uint64_t number = 0; number < 2000; ++number) {
    SeededChoices choices(test_seed(), number);
    const Case request = expanded(generate(choices, {.ops = std::array{&op_named("matmul")},
                                                     .smallest = Scale::Small,
                                                     .largest = Scale::Medium,
                                                     .target = &plugin()}));
    const Specification specified = request.op->specify(request);
    if (element_count(specified->shape) == 0 || specified->steps_per_cell < 2) continue;
    const float word = specified->by_law(0);
    const bool is_proof = rule_in_any_order(specified->terms(0), word, plugin().rules).order_proof;
    ++folds;
    proof += is_proof ? 1 : 0;
    widest +=
        is_proof && std::isnormal(word) && std::bit_cast<std::uint32_t>(word) % 2 == 1 ? 1 : 0;
  }
  CHECK(proof > folds * 2 / 3);
  CHECK(widest > folds / 100);
}

TEST_CASE("each float tensor of an op is past 2^31 elements in one of its huge cases") {
  const auto past = [](const char* op) {
    std::string tensors;
    for (const Case& request : huge_cases(op_named(op), built_in_declaration(), test_seed())) {
      const Specification specified = request.op->specify(request);
      for (const Dims& shape :
           {request.inputs.front().shape, request.inputs.back().shape, specified.value().shape}) {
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
