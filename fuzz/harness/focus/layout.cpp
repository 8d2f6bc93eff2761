#include "harness/cases.h"

tensorlaws::Focus tensorlaws::harness::focus() {
  static const std::vector<const Op*> kOps = ops_of("layout");
  return {.ops = kOps};
}
