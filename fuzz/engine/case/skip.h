// Why a case is not judged.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/case/declaration.h"
#include "engine/spec/spec.h"

namespace tensorlaws {

enum class Skip : std::uint8_t {
  Op,
  Refusal,
  Limits,
  Inexpressible,
  Unsupported,
  Memory,
  Slow,
  GivenUp,
  Known,
  Types,
  Values,
  Outdated,
};

struct SkipReason {
  /// In JSON reports and campaign folders.
  std::string_view name;
  std::string_view text;
};

/// In the order of the enumeration.
inline constexpr auto kSkipReasons = std::to_array<SkipReason>({
    {"op", "the target does not declare the op"},
    {"refusal", "the target does not declare the refusal that is due"},
    {"limits", "outside the target's limits"},
    {"inexpressible", "a plug-in cannot be sent a window or a miscounted tensor"},
    {"unsupported", "the target answered that it does not support the case"},
    {"memory", "this machine has too little free memory"},
    {"slow", "the target would take too long over the case; a longer --timeout lets it run"},
    {"given-up", "the op had hung or run out of memory, and was no longer waited for"},
    {"known", "they fit a known hang or lack of memory, which had occurred"},
    {"types", "the target does not declare the case's dtype, out_dtype or saturate"},
    {"values", "an input is outside the target's values, or an index does not fit its index_dtype"},
    {"outdated", "the saved case does not fit the reference's inputs or sizes any more"},
});

/// Nothing if the declaration covers the request.
std::optional<Skip> why_not_sent(const Declaration& target, const Request& request,
                                 const Specification& specification);

/// The shapes of the outputs that the target is given. Nothing if it gets dummy buffers.
std::optional<Shapes> output_shapes_for(const Declaration& target, const Request& request,
                                        const Specification& specification);

}  // namespace tensorlaws
