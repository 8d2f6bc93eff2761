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

}  // namespace
