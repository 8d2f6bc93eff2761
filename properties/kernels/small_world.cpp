// All shapes of rank 0 to 4 with sizes 0 to 3, and all pairs of them.
#include <algorithm>
#include <numeric>

#include "engine/spec/spec.h"
#include "engine/tensor/seeded.h"
#include "testing/catch.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

std::vector<Input> all_small_tensors(std::uint64_t seed) {
  std::vector<Input> tensors{dense_input({}, seed)};
  for (std::size_t next = 0; tensors[next].shape.size() < 4; ++next) {
    for (std::uint32_t size = 0; size <= 3; ++size) {
      Dims shape = tensors[next].shape;
      shape.push_back(size);
      tensors.push_back(dense_input(shape, seed));
    }
  }
  return tensors;
}

/// Of the 16 pairs of sizes 10 broadcast, and an axis that one side lacks may have any of 4.
std::uint64_t broadcasting_pairs(int left_rank, int right_rank) {
  std::uint64_t pairs = 1;
  for (int axis = 0; axis < std::max(left_rank, right_rank); ++axis) {
    pairs *= axis < std::min(left_rank, right_rank) ? 10 : 4;
  }
  return pairs;
}

/// Gives how many pairs were accepted.
std::uint64_t judge_all_pairs(std::string_view op,
                              const std::function<void(const Case&)>& accepted) {
  const std::vector<Input> lefts = all_small_tensors(1);
  const std::vector<Input> rights = all_small_tensors(2);
  REQUIRE(lefts.size() == 341);
  std::uint64_t count = 0;
  for (const Input& left : lefts) {
    for (const Input& right : rights) {
      const Case test{{.op = built_in_ops().named(op), .inputs = {left, right}}};
      if (require_agreement(test).refusal) continue;
      accepted(test);
      ++count;
    }
  }
  return count;
}

TEST_CASE("all small pairs of shapes broadcast as specified") {
  std::uint64_t valid = 0;
  for (int left = 0; left <= 4; ++left) {
    for (int right = 0; right <= 4; ++right) valid += broadcasting_pairs(left, right);
  }
  CHECK(judge_all_pairs("sub", [](const Case& /*request*/) {}) == valid);
}

TEST_CASE("all small pairs of shapes multiply as specified and so do their gradients") {
  std::uint64_t valid = 0;
  for (int left = 1; left <= 4; ++left) {
    for (int right = 1; right <= 4; ++right) {
      // The pairs of batch shapes, times 4 sizes for the shared axis and for each matrix's other
      // axis.
      valid += broadcasting_pairs(std::max(left - 2, 0), std::max(right - 2, 0)) * 4 *
               (left > 1 ? 4 : 1) * (right > 1 ? 4 : 1);
    }
  }
  const auto judge_gradients = [](const Case& product) {
    const Input gradient = dense_input(specify(product.request)->front().shape, 3);
    for (const std::size_t wanted : {0, 1}) {
      const Verdict verdict = require_agreement(
          {{.op = built_in_ops().named(wanted == 0 ? "matmul_backward_left"
                                                   : "matmul_backward_right"),
            .inputs = {gradient, product.request.inputs[1 - wanted]},
            .arguments = {{"input_shape", product.request.inputs[wanted].shape}}}});
      if (verdict.refusal) FAIL("the gradient of a valid product was refused");
    }
  };
  CHECK(judge_all_pairs("matmul", judge_gradients) == valid);
}

bool is_accepted(std::string_view op, const Input& input, Arguments arguments) {
  return !require_agreement({{.op = built_in_ops().named(op),
                              .inputs = {input},
                              .arguments = std::move(arguments)}})
              .refusal;
}

TEST_CASE("all small shapes are summed and stretched to each other as specified") {
  // Each axis of the smaller shape equals the larger's or is 1, which makes 7 pairs, or is absent.
  int valid = 0;
  for (int larger = 0; larger <= 4; ++larger) {
    for (int smaller = 0, pairs = 1 << 2 * larger; smaller <= larger;
         ++smaller, pairs = pairs / 4 * 7) {
      valid += pairs;
    }
  }
  const std::vector<Input> tensors = all_small_tensors(1);
  for (const char* op : {"sum_to_size", "broadcast_to"}) {
    int accepted = 0;
    for (const Input& input : tensors) {
      for (const Input& other : tensors)
        accepted += is_accepted(op, input, {{"shape", other.shape}}) ? 1 : 0;
    }
    CHECK(accepted == valid);
  }
}

TEST_CASE("all small shapes are permuted and summed along any axes as specified") {
  for (const Input& input : all_small_tensors(1)) {
    Integers axes(input.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    do {
      REQUIRE(is_accepted("permute", input, {{"axes", axes}}));
      for (auto end = axes.begin(); end != axes.end(); ++end) {
        REQUIRE(is_accepted("sum_dims", input,
                            {{"axes", Integers(axes.begin(), end)}, {"keepdim", *end == 0}}));
      }
    } while (std::ranges::next_permutation(axes).found);
  }
}

TEST_CASE("all slices of a short axis and their gradients are as specified") {
  for (std::int64_t size = 0; size <= 5; ++size) {
    const Dims whole{2, static_cast<std::uint32_t>(size), 3};
    const auto both_ways = [&](const std::string& op, Arguments arguments) {
      arguments["dim"] = std::int64_t{1};
      const Case forward{{.op = built_in_ops().named(op),
                          .inputs = {dense_input(whole, 1)},
                          .arguments = arguments}};
      if (require_agreement(forward).refusal) return 0;
      arguments["input_shape"] = whole;
      REQUIRE(is_accepted(op + "_backward",
                          dense_input(specify(expanded(forward.request))->front().shape, 2),
                          arguments));
      return 1;
    };
    std::int64_t selected = 0;
    std::int64_t narrowed = 0;
    for (std::int64_t one = -7; one <= 7; ++one) {
      selected += both_ways("select", {{"index", one}});
      for (std::int64_t other = -7; other <= 7; ++other) {
        narrowed += both_ways("narrow", {{"start", one}, {"length", other}});
        for (std::int64_t step = 1; step <= 6; ++step) {
          REQUIRE(both_ways("slice", {{"start", one}, {"stop", other}, {"step", step}}) == 1);
        }
      }
    }
    CHECK(selected == 2 * size);
    // Each start but the end can be written in two ways.
    CHECK(narrowed == (size + 1) * (size + 2) - 1);
  }
}

}  // namespace
}  // namespace tensorlaws::testing
