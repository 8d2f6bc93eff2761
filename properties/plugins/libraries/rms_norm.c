/* An RMS norm in float32. With EPSILON_OUTSIDE set, it adds the epsilon after the root. */
#include <math.h>
#include <stdlib.h>
#include <tensorlaws/plugin.h>

const char* tensorlaws_describe(void) { return "{\"ops\": [\"rms_norm\"]}"; }

int tensorlaws_run(const tensorlaws_call* call) {
  const int64_t rows = tensorlaws_integer(call, "rows");
  const int64_t cols = tensorlaws_integer(call, "cols");
  const float* weight = call->inputs[1].data;
  const int is_outside = getenv("EPSILON_OUTSIDE") != NULL;
  for (int64_t row = 0; row < rows; ++row) {
    const float* input = (const float*)call->inputs[0].data + row * cols;
    float* output = (float*)call->output->data + row * cols;
    float squares = 0;
    for (int64_t at = 0; at < cols; ++at) squares += input[at] * input[at];
    const float mean = squares / (float)cols;
    const float root = is_outside ? sqrtf(mean) + 1e-6F : sqrtf(mean + 1e-6F);
    for (int64_t at = 0; at < cols; ++at) output[at] = input[at] / root * weight[at];
  }
  return 0;
}
