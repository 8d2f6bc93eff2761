// The faults that were written without sight of the generator or the judge, by subject.
#pragma once

#include "faults/fault.h"

namespace tensorlaws::blind {

Faults elementwise_faults();
Faults product_faults();
Faults lookup_faults();
Faults refusal_faults();
Faults piece_faults();
Faults one_input_faults();

}  // namespace tensorlaws::blind
