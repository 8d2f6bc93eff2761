// A view in a case file.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/support/json_field.h"
#include "engine/tensor/seeded.h"
#include "engine/tensor/view.h"

namespace tensorlaws {

View read_input_view(const Field& field, const Input& input);
View read_output_view(const Field& field);

/// `rank` is the tensor's, if it is known.
nlohmann::ordered_json view_to_json(View view, std::optional<std::size_t> rank);

/// The first format of case files that can hold it.
inline int format_for(const View& view) {
  return view.per_axis.empty() && view.hop == 0 && !view.packed ? 1 : 2;
}

}  // namespace tensorlaws
