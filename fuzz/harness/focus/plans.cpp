// Plans, and the order of refusals.
#include "harness/cases.h"

tensorlaws::Focus tensorlaws::harness::focus() {
  return {.largest = Scale::Small, .spoiled = Often::Always, .split = Often::Never};
}
