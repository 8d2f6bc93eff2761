// A case: one request, how to run it, and what is known of its answer. docs/case-files.md is the
// format on disk.
#pragma once

#include <algorithm>
#include <cstdint>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "case/refusal.h"
#include "rule/rules.h"

namespace tensorlaws {

class Op;

using Dims = std::vector<std::uint32_t>;
using Values = std::vector<float>;
using Entries = std::vector<std::int64_t>;
using Integers = std::vector<std::int64_t>;

/// The most elements of any buffer that a case makes: a seeded tensor, an output or a window.
inline constexpr int kMaxDepth = 28;
inline constexpr std::uint64_t kMaxElements = std::uint64_t{1} << kMaxDepth;

/// The same for the float tensors of a `huge` case.
inline constexpr int kMaxHugeDepth = 33;

/// Stands for a tensor's data: see seeded.h.
struct Seeded {
  std::string function;
  std::uint64_t seed = 0;
  /// Entries are below this. Values have no bound.
  std::uint32_t bound = 0;
  /// For the odd functions: the width of their words, and how rare those are among zeros.
  int bits = 0;
  std::uint32_t one_in = 1;
};

/// How an input lies in memory for a target that takes strides. It fits a tensor of any rank.
struct View {
  /// The order of the axes: row-major, the last two swapped, column-major, or the first fastest.
  enum class Axes : std::uint8_t { Plain, Transposed, Reversed, Rotated } axes = Axes::Plain;
  /// The stride of the fastest axis, and the unused elements after each line along it.
  int step = 1;
  int pad = 0;
  /// Each axis along which the words do not change has the stride 0.
  bool repeats = false;
  /// Lines are padded further, to a multiple of this.
  int pitch = 1;
};

/// Its data may have another size than its shape asks for: that is a request to refuse.
struct Input {
  Dims shape;
  /// Empty while `seeded` is set.
  std::variant<Values, Entries> data;
  std::optional<Seeded> seeded;
  std::optional<View> view;
};

/// See ParameterType.
using Argument = std::variant<std::int64_t, Dims, float, bool, Integers>;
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

/// The kind of word in guards, gaps and unwritten cells: two NaNs, and two large finite words.
enum class Poison : std::uint8_t { Signalling, Quiet, Highest, Lowest };

/// How a target is called. No word depends on it.
struct Schedule {
  std::optional<int> splits;
  /// Runs the pieces in shuffled order on this many plain threads, instead of on oneTBB.
  std::optional<int> threads;
  /// How far past a 512-byte boundary buffers start, unless they are fenced: none, one number for
  /// all, or one for each input and then the output. See `offset_of`.
  std::vector<int> offsets;
  Fence fence = Fence::None;
  Poison poison = Poison::Signalling;
  /// Inputs whose memory would be the same get one buffer.
  bool shared = false;
  /// The call is made again, to see whether the words change.
  bool twice = false;

  /// In elements, or in steps of the target's alignment if that is more.
  int offset_of(std::size_t buffer) const {
    return offsets.empty() ? 0 : offsets[std::min(buffer, offsets.size() - 1)];
  }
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
  /// It also passed in some.
  bool intermittent = false;
  /// What the target was held to, and the options that made it so.
  Rules rules;
  Overrides overrides;
};

struct Case {
  std::string name;
  std::string note;
  const Op* op = nullptr;
  std::vector<Input> inputs;
  Arguments arguments;
  /// Lifts the capacity from 2^20 elements to 2^40.
  bool large = false;
  /// Lifts kMaxDepth to kMaxHugeDepth. Tensors past the former stay seeded.
  bool huge = false;
  std::optional<Window> window;
  Schedule schedule;
  /// Requests that the target is called with first, in order, and that are not judged. They show
  /// what a target wrongly keeps from one call to the next. They have no `after` of their own.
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

/// The number, or the largest extent if it is more.
inline std::uint32_t saturated(std::uint64_t number) {
  return std::min<std::uint64_t>(number, UINT32_MAX);
}

/// How many values or entries the input has, or stands for.
std::uint64_t data_size(const Input& input);

/// The least depth whose window holds `cells`.
int depth_for(std::uint64_t cells);

/// "[2,3]"
std::string show(const Dims& shape);

/// The coordinates of a flat position, as "[1,0]".
std::string show_cell(const Dims& shape, std::uint64_t position);

}  // namespace tensorlaws
