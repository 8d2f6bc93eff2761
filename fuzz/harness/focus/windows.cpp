// Windows and splits.
#include "harness/cases.h"

tensorlaws::Focus tensorlaws::harness::focus() {
  return {.spoiled = Often::Never, .split = Often::Always};
}
