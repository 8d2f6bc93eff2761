#include "engine/case/case.h"

namespace tensorlaws {

Case expanded(Case test) {
  test.request = expanded(std::move(test.request));
  for (Case& earlier : test.after) earlier = expanded(std::move(earlier));
  return test;
}

Case bare_call(const Case& test) {
  const Request& request = test.request;
  return {{.op = request.op,
           .inputs = request.inputs,
           .arguments = request.arguments,
           .high_rank = request.high_rank,
           .out_type = request.out_type,
           .overflow = request.overflow,
           .program = request.program},
          {.views = test.layout.views}};
}

}  // namespace tensorlaws
