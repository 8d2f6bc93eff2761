#include <utility>

#include "faults/blind/lists.h"

namespace tensorlaws {

Faults blind_faults() {
  Faults all;
  for (const auto list : {blind::elementwise_faults, blind::product_faults, blind::lookup_faults,
                          blind::refusal_faults, blind::piece_faults, blind::one_input_faults}) {
    for (Fault& fault : list()) all.push_back(std::move(fault));
  }
  return all;
}

}  // namespace tensorlaws
