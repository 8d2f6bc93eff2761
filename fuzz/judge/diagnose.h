#pragma once

#include <optional>
#include <string>

#include "ops/op.h"

namespace tensorlaws {

/// The word that a term adds.
float value_of(const Term& term);

/// Names a mistake that gives exactly `got` instead of `specified`, unless many would.
std::optional<std::string> diagnose(const Derivation& derivation, float specified, float got);

}  // namespace tensorlaws
