// Floats, shapes, ranges and types in JSON, as case files and descriptions have them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "engine/support/json_field.h"
#include "engine/tensor/element.h"
#include "engine/tensor/interval.h"
#include "engine/tensor/shape.h"

namespace tensorlaws {

inline constexpr std::uint64_t kMaxAxisSize = UINT32_MAX;
inline constexpr std::uint64_t kMaxNatural = UINT64_MAX;

/// A number is rounded once, to the type. One that overflows a narrow type is an error.
Element read_float(const Field& field, DType type);

nlohmann::ordered_json float_to_json(Element element);

Dims read_dims(const Field& field);

/// A list of the two ends.
Interval read_interval(const Field& field);

nlohmann::ordered_json interval_to_json(const Interval& interval);

/// One name, or a list of them.
std::vector<DType> read_float_types(const Field& field);

}  // namespace tensorlaws
