// Case files, as docs/reference/case-files.md defines them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "engine/case/case.h"
#include "engine/spec/catalogue.h"
#include "engine/support/files.h"

namespace tensorlaws {

/// The latest. A file is written in the earliest one that can hold it.
inline constexpr int kFormat = 2;
inline constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20U;
inline constexpr int kMaxSplits = 64;
inline constexpr int kMaxThreads = 64;
inline constexpr int kMaxOffset = 63;
inline constexpr int kMaxViewStep = 8;
inline constexpr int kMaxViewPad = 64;
inline constexpr int kMaxCallers = 8;
inline constexpr int kMaxViewPitch = 4096;
inline constexpr int kMaxViewSizeLog2 = 22;

// In the order of their enumerations.
inline const std::vector<std::string_view> kAxesNames{"plain", "transposed", "reversed", "rotated"};
inline const std::vector<std::string_view> kPoisonNames{"signalling", "quiet", "highest", "lowest"};

/// Throws a UserError that names the place and the cause.
CaseFile parse_cases(std::string_view text, const Catalogue& ops);

/// The same, and the error names the file.
CaseFile read_cases(const Path& path, const Catalogue& ops);

/// `parse_cases` reads this back as the same values.
std::string format_cases(const CaseFile& file);

}  // namespace tensorlaws
