#include <gtest/gtest.h>
#include <tensorlaws/check.h>

#include <algorithm>

namespace {

tensorlaws::CheckResult check_copy(int64_t most_cells) {
  return tensorlaws::check_kernel(
      R"({"ops": ["keep_left"]})", [&](const tensorlaws_call& call) -> int {
        const int64_t cells = tensorlaws_elements(call.output);
        if (cells != tensorlaws_elements(&call.inputs[0])) return TENSORLAWS_UNSUPPORTED;
        memcpy(call.output->data, call.inputs[0].data, std::min(cells, most_cells) * sizeof(float));
        return 0;
      });
}

TEST(Lambda, FailsUntilItIsMended) {
  const tensorlaws::CheckResult wrong = check_copy(40);
  EXPECT_EQ(wrong.status, 1) << wrong;
  const tensorlaws::CheckResult right = check_copy(INT64_MAX);
  EXPECT_TRUE(right) << right;
}

tensorlaws::CheckResult check_against_relu(float floor) {
  tensorlaws::CheckOptions options;
  options.cases = 50;
  options.reference = "../source/reference.py:reference";
  options.inputs = {"x=float32[rows, cols]"};
  options.sizes = {"cols=3,5"};
  options.grad = true;
  const auto kernel = [&](const tensorlaws_call& call) {
    EXPECT_TRUE(call.inputs[0].shape[1] == 3 || call.inputs[0].shape[1] == 5);
    const auto* x = static_cast<const float*>(call.inputs[0].data);
    const auto* upstream = static_cast<const float*>(call.inputs[1].data);
    for (int64_t at = 0; at < tensorlaws_elements(call.output); ++at) {
      static_cast<float*>(call.output[0].data)[at] = std::max(x[at], 0.0F);
      static_cast<float*>(call.output[1].data)[at] = x[at] > floor ? upstream[at] : 0;
    }
    return 0;
  };
  return tensorlaws::check_kernel(R"({"ops": ["reference"]})", kernel, options);
}

TEST(Lambda, IsHeldToAReference) {
  const tensorlaws::CheckResult wrong = check_against_relu(-1);
  EXPECT_TRUE(wrong.status == 1 && wrong.report.find("x.grad") != std::string::npos) << wrong;
  const tensorlaws::CheckResult right = check_against_relu(0);
  EXPECT_TRUE(right) << right;
}

}  // namespace
