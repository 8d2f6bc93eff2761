#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace tensorlaws {

using Refusal = oracle::Error;

/// The refusals that a request can get, by their names in case files.
inline constexpr auto kRefusalNames = std::to_array<std::pair<Refusal, std::string_view>>({
    {Refusal::RankExceeded, "RankExceeded"},
    {Refusal::CapacityExceeded, "CapacityExceeded"},
    {Refusal::IncompatibleBroadcast, "IncompatibleBroadcast"},
    {Refusal::ValueCountMismatch, "ValueCountMismatch"},
    {Refusal::AxesLengthMismatch, "AxesLengthMismatch"},
    {Refusal::AxisOutOfBounds, "AxisOutOfBounds"},
    {Refusal::DuplicateAxis, "DuplicateAxis"},
    {Refusal::ElementCountMismatch, "ElementCountMismatch"},
    {Refusal::RepeatedInferred, "RepeatedInferred"},
    {Refusal::AmbiguousInferred, "AmbiguousInferred"},
    {Refusal::StepNotPositive, "StepNotPositive"},
    {Refusal::OutOfRange, "OutOfRange"},
    {Refusal::IndexRankMismatch, "IndexRankMismatch"},
    {Refusal::IndexShapeMismatch, "IndexShapeMismatch"},
    {Refusal::NotBroadcastable, "NotBroadcastable"},
    {Refusal::NotReducible, "NotReducible"},
    {Refusal::RankMismatch, "RankMismatch"},
    {Refusal::InnerDimensionMismatch, "InnerDimensionMismatch"},
    {Refusal::NotLogits, "NotLogits"},
    {Refusal::TargetOutOfRange, "TargetOutOfRange"},
    {Refusal::GradientShapeMismatch, "GradientShapeMismatch"},
});

/// The refusals from constructing an input, which every op checks before its own.
inline constexpr std::array kConstructionRefusals{Refusal::RankExceeded, Refusal::CapacityExceeded,
                                                  Refusal::ValueCountMismatch};

/// A kernel may notice these only when it uses an index, and so after it has begun to write.
constexpr bool is_about_range(Refusal refusal) {
  return refusal == Refusal::OutOfRange || refusal == Refusal::TargetOutOfRange;
}

inline std::string_view name(Refusal refusal) {
  for (const auto& [known, text] : kRefusalNames) {
    if (known == refusal) return text;
  }
  return "an unknown code";
}

/// Throws a UserError that lists the names.
Refusal refusal_named(std::string_view text);

}  // namespace tensorlaws
