// Limits, inputs, sizes and fixed arguments: every generated case is one that the target takes.
#include <fmt/format.h>

#include "engine/case/skip.h"
#include "engine/generate/draft.h"
#include "engine/generate/sequence.h"
#include "engine/support/error.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

Declaration declaring(std::string_view op, std::string_view keys) {
  return parse_declaration(fmt::format(R"({{"ops": ["{}"], {}}})", op, keys), built_in_ops());
}

/// Gives how many distinct requests there were.
std::size_t require_all_sent(const Declaration& target, std::uint64_t count,
                             const std::function<bool(const Request&)>& holds = nullptr) {
  const Focus focus{.ops = target.ops, .target = &target};
  require_drafts(focus);
  CaseSequence sequence(test_seed(), focus);
  std::set<std::string> distinct;
  for (std::uint64_t number = 0; number < count; ++number) {
    Request request = sequence.at(number).test.request;
    for (Input& input : request.inputs) {
      if (!is_float(input.type)) expand(input);
    }
    CAPTURE(number, describe(request));
    REQUIRE_FALSE(why_not_sent(target, request, specify(request)));
    REQUIRE((!holds || holds(request)));
    distinct.insert(describe(request));
  }
  return distinct.size();
}

std::string refusal_of(std::string_view op, std::string_view keys) {
  try {
    const Declaration target = declaring(op, keys);
    target.usage.require_known(target.usage.text(), target.ops);
    require_drafts({.ops = target.ops, .target = &target});
  } catch (const UserError& error) {
    return error.what();
  }
  return "";
}

TEST_CASE("every op is generated within any limits") {
  for (const char* keys :
       {R"("limits": {"min_rank": 2, "max_rank": 3, "multiple_of": 8, "max_elements": 40000})",
        R"("limits": {"min_extent": 5, "max_extent": 33})",
        R"("limits": {"min_rank": 1, "max_rank": 2, "max_elements": 100})",
        R"("high_ranks": true, "limits": {"min_rank": 5, "max_elements": 20000})"}) {
    for (const Op& op : built_in_ops().all()) {
      const Declaration target = declaring(op->name(), keys);
      const bool takes_only_matrices = op->name() == "matmul_nt" || op->name() == "matmul_tn" ||
                                       op->signature().family == "linear" ||
                                       op->name().starts_with("cross_entropy");
      if (target.high_ranks && takes_only_matrices) continue;
      CAPTURE(keys, op->name());
      CHECK(require_all_sent(target, 60) > 10);
    }
  }
}

TEST_CASE("limits that leave only large tensors still give cases") {
  for (const char* op : {"matmul", "add", "sum_dims"}) {
    CAPTURE(op);
    CHECK(require_all_sent(
              declaring(op, R"("limits": {"min_rank": 4, "max_rank": 4, "multiple_of": 64})"), 40) >
          1);
  }
}

TEST_CASE("inputs and sizes and arguments say what a built-in op is sent") {
  const auto shape = [](const Request& request, std::size_t input) {
    return request.inputs[input].shape;
  };
  CHECK(require_all_sent(declaring("add", R"("inputs": {"left": "[n]", "right": "[n]"})"), 200,
                         [&](const Request& r) { return shape(r, 0) == shape(r, 1); }) > 30);
  CHECK(require_all_sent(
            declaring("matmul", R"("inputs": {"left": "[m, 2*half]", "right": "[2*half]"})"), 200,
            [&](const Request& r) { return shape(r, 1).size() == 1 && shape(r, 1)[0] % 2 == 0; }) >
        80);
  CHECK(require_all_sent(declaring("matmul", R"("sizes": {"k": "32:100000:32", "n": [7, 64]})"),
                         200, [&](const Request& r) {
                           return shape(r, 0).back() % 32 == 0 &&
                                  (shape(r, 1).back() == 7 || shape(r, 1).back() == 64);
                         }) > 80);
  CHECK(require_all_sent(
            declaring("index_select_backward",
                      R"("inputs": {"gradient": "[n, d]", "index": "int32[n] < rows"},
                                    "sizes": {"rows": 50}, "arguments": {"dim": 0})"),
            200, [](const Request& r) { return r.argument<Dims>("input_shape")[0] == 50; }) > 60);
  CHECK(require_all_sent(declaring("descend", R"("arguments": {"lr": 0.25})"), 60,
                         [](const Request& r) { return r.argument<float>("lr") == 0.25F; }) > 30);
}

TEST_CASE("every family takes fixed arguments and shapes") {
  for (
      const auto& [op, keys] : std::initializer_list<std::pair<const char*, const char*>>{
          {"gather", R"("arguments": {"dim": 0})"},
          {"gather_backward", R"("arguments": {"dim": -2})"},
          {"gather", R"("inputs": {"input": "[rows, cols]", "index": "[rows, 1]"})"},
          {"index_select",
           R"("inputs": {"input": "[vocab, d]", "index": "[n]"}, "arguments": {"dim": 0})"},
          {"sum_dims", R"("arguments": {"axes": [-1], "keepdim": true})"},
          {"sum_dims", R"("inputs": {"input": "[b, t, d]"})"},
          {"reduce_to",
           R"("inputs": {"input": "[rows, cols]"}, "arguments": {"shape": "[1, cols]"})"},
          {"permute", R"("arguments": {"axes": [0, 2, 1, 3]})"},
          {"transpose", R"("inputs": {"input": "[n, n]"}, "arguments": {"dim0": 0, "dim1": 1})"},
          {"reshape",
           R"("inputs": {"input": "[t, h*d]"}, "arguments": {"shape": ["t", "h", "d"]})"},
          {"reshape", R"("arguments": {"shape": [-1]})"},
          {"broadcast_to", R"("inputs": {"input": "[rows, 1]"})"},
          {"slice", R"("arguments": {"dim": -1, "step": 2})"},
          {"slice_backward", R"("arguments": {"step": 1})"},
          {"slice_backward", R"("inputs": {"gradient": "[a, b]"})"},
          {"narrow",
           R"("inputs": {"input": "[t, 2*half]"}, "arguments": {"dim": 1, "start": "half", "length": "half"})"},
          {"narrow_backward", R"("arguments": {"length": 4})"},
          {"select", R"("arguments": {"index": 5})"},
          {"select_backward", R"("inputs": {"gradient": "[n]"})"},
          {"matmul_backward_left", R"("inputs": {"gradient": "[b, m, n]", "right": "[k, n]"})"},
          {"matmul_backward_right", R"("inputs": {"gradient": "[m, n]", "left": "[m, k]"})"},
          {"matmul_nt", R"("inputs": {"left": "[m, k - 1]", "right": "[m // 2 + 1, k - 1]"})"},
          {"exp_left", R"("inputs": {"left": "bfloat16[rows, 64]"})"}}) {
    CAPTURE(op, keys);
    CHECK(require_all_sent(declaring(op, keys), 60) > 15);
  }
}

TEST_CASE("a case outside the inputs or the sizes or the arguments is not sent") {
  const Declaration target =
      declaring("gather", R"("inputs": {"input": "[n, 2*half]", "index": "[n, half]"},
                                                     "sizes": {"n": [2, 3]}, "arguments": {"dim": 1})");
  const auto fits = [&](Dims input, Dims index, std::int64_t dim) {
    return target.usage.sizes_in(hollow_request(
        target.ops.front(), {{std::move(input), std::move(index)}, {{"dim", dim}}}, target));
  };
  CHECK(fits({3, 10}, {3, 5}, 1) == Dims{3, 5});
  CHECK_FALSE(fits({3, 10}, {3, 4}, 1));
  CHECK_FALSE(fits({3, 11}, {3, 5}, 1));
  CHECK_FALSE(fits({4, 10}, {4, 5}, 1));
  CHECK_FALSE(fits({3, 10}, {3, 5}, -1));
  CHECK_FALSE(fits({3, 0}, {3, 0}, 1));
  CHECK_FALSE(fits({10}, {5}, 1));
}

TEST_CASE("a wrong usage is refused with its cause") {
  for (const auto& [op, keys, cause] : std::initializer_list<std::array<const char*, 3>>{
           {"matmul", R"("inputs": {"left": "[m, k]", "right": "[j, n]"})",
            "InnerDimensionMismatch"},
           {"matmul", R"("inputs": {"left": "[m, k]"})", "matmul also takes right"},
           {"matmul", R"("inputs": {"a": "[m, k]"})", "the names are: left, right"},
           {"matmul", R"("sizes": {"cols": 3})", "the names are: batch, k, m, n"},
           {"matmul", R"("sizes": {"k": "32:"})", "START:STOP:STEP"},
           {"add", R"("inputs": {"left": "[a*b]"})", "each name must be the only new one"},
           {"add", R"("inputs": {"left": "[n/2]"})", "may only have names"},
           {"add", R"("inputs": {"left": "[n"})", "a ] is missing"},
           {"add", R"("inputs": {"left": "[n] < 4"})", "no index"},
           {"add", R"("inputs": {"left": "int8[n]"})", "int8"},
           {"add", R"("dtype": "float16", "inputs": {"left": "bfloat16[n]"})",
            "but dtype has float16"},
           {"gather", R"("arguments": {"dim": [0]})", "dim must be a whole number"},
           {"gather", R"("arguments": {"dim": "n"})", "needs inputs"},
           {"gather", R"("arguments": {"dim": 4})", "AxisOutOfBounds"},
           {"gather", R"("arguments": {"axis": 0})", "the names are: dim"},
           {"add", R"("negative_strides": true)", "needs strided"},
           {"add", R"("high_ranks": true, "refusals": ["RankExceeded"])", "RankExceeded"}}) {
    const std::string said = refusal_of(op, keys);
    CAPTURE(keys, said);
    CHECK(said.contains(cause));
  }
}

}  // namespace
}  // namespace tensorlaws::testing
