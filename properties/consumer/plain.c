#include <tensorlaws/plugin.h>

const char* tensorlaws_describe(void) { return "{\"ops\": [\"keep_left\"]}"; }

int tensorlaws_run(const tensorlaws_call* call) {
  const int64_t cells = tensorlaws_elements(call->output);
  if (cells != tensorlaws_elements(&call->inputs[0])) return TENSORLAWS_UNSUPPORTED;
  memcpy(call->output->data, call->inputs[0].data, cells * sizeof(float));
  return 0;
}
