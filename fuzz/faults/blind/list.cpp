#include "faults/fault.h"

namespace tensorlaws {

Faults blind_faults() { return {}; }

}  // namespace tensorlaws
