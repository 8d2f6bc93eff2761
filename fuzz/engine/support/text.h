// Escapes and formats text for terminals, markup and shells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tensorlaws {

/// Valid UTF-8 without control characters but tab and newline. Others become U+FFFD.
std::string printable(std::string_view text);

/// For the text and the attributes of XML and HTML.
std::string escape_markup(std::string_view text);

/// Quotes the text as a single word for a POSIX shell.
std::string quote_for_shell(std::string_view text);

/// Without the white space at its ends.
std::string_view trimmed(std::string_view text);

/// The trimmed parts between the separators. There is at least one.
std::vector<std::string_view> split_trimmed(std::string_view text, char separator);

/// "1 case", "12,000 cases".
std::string counted(std::uint64_t count, std::string_view noun);

/// "1:02:03"
std::string show_time(double seconds);

/// A hash that is the same on every platform, for naming files.
std::uint64_t fingerprint(std::string_view text);

}  // namespace tensorlaws
