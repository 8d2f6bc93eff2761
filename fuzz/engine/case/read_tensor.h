// The tensors of a case file: listed or seeded inputs, their views, and expected outputs.
#pragma once

#include "engine/case/case.h"
#include "engine/spec/spec.h"
#include "engine/support/json_field.h"

namespace tensorlaws {

Input read_input(const Field& field, const InputSlot& slot, bool huge);

/// Integers of any type stand under "entries".
Tensor read_expected_tensor(const Field& field, DType type);

}  // namespace tensorlaws
