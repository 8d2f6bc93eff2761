#include "engine/case/case.h"

namespace tensorlaws {

Case expanded(Case test) {
  test.request = expanded(std::move(test.request));
  for (Case& earlier : test.after) earlier = expanded(std::move(earlier));
  return test;
}

Case bare_call(const Case& test) {
  const Request& request = test.request;
  return {{request.op, request.inputs, request.arguments}, {.views = test.layout.views}};
}

}  // namespace tensorlaws
