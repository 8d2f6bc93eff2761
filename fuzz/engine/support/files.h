// Whole files in and out. Every failure is a UserError that names the file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace tensorlaws {

using Path = std::filesystem::path;

/// Refuses a file of more than `limit` bytes, without reading it if its size is known.
std::string read_file(const Path& path, std::size_t limit);

/// Creates the folders above `path`. Whatever happens, even a full disk or a kill, the file holds
/// either what it held before or all of `text`.
void write_atomically(const Path& path, std::string_view text);

/// Writes to standard output. A reader that has gone, as `head` does, is no failure.
void print(std::string_view text);

/// Opens those of descriptors 0 to 2 that are closed, so that no other file gets their numbers.
void fill_standard_descriptors();

}  // namespace tensorlaws
