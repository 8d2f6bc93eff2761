// A finding as a case file.
#pragma once

#include <string>

#include "engine/run/summary.h"

namespace tensorlaws {

/// Writes the finding into its case, with what the oracle expects if that is short.
void record(Reported& reported, const std::string& origin);

/// "matmul-5f3a09c1.json". It depends on the request alone, so that finding it again adds no file.
Path file_name_for(const Reported& reported);

/// Writes the case and those of `also`, after any log beside them, and sets `reported.file`.
void save(Reported& reported, const Path& file);

/// Reads a file that `save` wrote. Throws a UserError for any other.
Reported load_finding(const Path& file, const Catalogue& ops);

/// A file beside a finding, such as its ".log". Empty if there is none.
std::string read_beside(const Path& file, std::string_view extension);

/// A saved case with the program that the target's op gives today, if it has one that fits. The
/// reference may have been fixed since, and only with it can the case's sizes be shrunk.
Case with_todays_program(Case saved, const Declaration& target);

}  // namespace tensorlaws
