// A case: one request, how to run it, and what is known of its answer. docs/case-files.md is the
// format on disk.
#pragma once

#include <cstdint>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "case/refusal.h"

namespace tensorlaws {

class Op;

using Dims = std::vector<std::uint32_t>;
using Values = std::vector<float>;
using Entries = std::vector<std::int64_t>;

/// The most elements of any buffer that a case makes: a seeded tensor, an output or a window.
inline constexpr int kMaxDepth = 28;
inline constexpr std::uint64_t kMaxElements = std::uint64_t{1} << kMaxDepth;

/// Stands for a tensor's data: see seeded.h.
struct Seeded {
  std::string function;
  std::uint64_t seed = 0;
  /// Entries are below this. Values have no bound.
  std::uint32_t bound = 0;
};

/// Its data may have another size than its shape asks for: that is a request to refuse.
struct Input {
  Dims shape;
  /// Empty while `seeded` is set.
  std::variant<Values, Entries> data;
  std::optional<Seeded> seeded;
};

/// An axis, a shape, a word or a flag.
using Argument = std::variant<std::int64_t, Dims, float, bool>;
using Arguments = std::map<std::string, Argument, std::less<>>;

/// The 2^depth slots from cell `base` on. Those from cell `count` on hold +0.0.
struct Window {
  int depth = 0;
  std::uint64_t count = 0;
  std::uint64_t base = 0;

  std::uint64_t slots() const { return std::uint64_t{1} << depth; }
};

/// Which end of each buffer touches a page that cannot be read.
enum class Fence : std::uint8_t { None, End, Start };

/// How a target is called. No word depends on it.
struct Schedule {
  std::optional<int> splits;
  /// Runs the pieces in shuffled order on this many plain threads, instead of on oneTBB.
  std::optional<int> threads;
  /// Buffers start this many elements past a 64-byte boundary, unless they are fenced.
  int offset = 0;
  Fence fence = Fence::None;
};

struct Tensor {
  Dims shape;
  Values values;
};

using Expectation = std::expected<Tensor, Refusal>;

/// What a saved finding says of itself. Only `cell` has an effect: it is always judged.
struct Record {
  std::string target;
  std::string kind;
  std::string message;
  std::optional<std::uint64_t> cell;
  std::string origin;
  std::string shrunk_from;
  /// Only the sanitized build shows it.
  bool sanitized = false;
  /// It failed again in a new process.
  bool reproduced = true;
};

struct Case {
  std::string name;
  std::string note;
  const Op* op = nullptr;
  std::vector<Input> inputs;
  Arguments arguments;
  /// Lifts the capacity from 2^20 elements to 2^40.
  bool large = false;
  std::optional<Window> window;
  Schedule schedule;
  /// At most one request that the target is called with first, and that is not judged. It shows
  /// what a target wrongly keeps from one call to the next. It has no `after` of its own.
  std::vector<Case> after;
  std::optional<Expectation> expect;
  std::optional<Record> finding;

  template <class T>
  const T& argument(const std::string& key) const {
    return std::get<T>(arguments.at(key));
  }
  const Values& values(std::size_t input) const { return std::get<Values>(inputs[input].data); }
  const Entries& entries(std::size_t input) const { return std::get<Entries>(inputs[input].data); }
};

struct CaseFile {
  std::string note;
  std::vector<Case> cases;
};

/// The product of the extents, or the largest number if that does not fit.
std::uint64_t element_count(const Dims& shape);

/// How many values or entries the input has, or stands for.
std::uint64_t data_size(const Input& input);

/// The least depth whose window holds `cells`.
int depth_for(std::uint64_t cells);

/// "[2,3]"
std::string show(const Dims& shape);

/// The coordinates of a flat position, as "[1,0]".
std::string show_cell(const Dims& shape, std::uint64_t position);

}  // namespace tensorlaws
