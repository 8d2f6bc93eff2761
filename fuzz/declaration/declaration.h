// What a target says of itself: what it can be sent, and what it is held to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "case/case.h"
#include "rule/rules.h"

namespace tensorlaws {

/// The ranks bound the float inputs and `input_shape`. The extents bound an index too, and the
/// elements the output too. A `shape` that is asked for is held only to the upper bounds.
struct Limits {
  std::uint64_t min_rank = 0;
  std::uint64_t max_rank = UINT32_MAX;
  std::uint64_t min_extent = 0;
  std::uint64_t max_extent = UINT32_MAX;
  std::uint64_t multiple_of = 1;
  std::uint64_t max_elements = UINT64_MAX;

  bool operator==(const Limits&) const = default;
};

struct Declaration {
  std::string name;
  /// In the order of `all_ops`.
  std::vector<const Op*> ops;
  /// Those of every op. Some ops may have more allowances: see `rules_for`.
  Rules rules;
  std::map<Allowance, std::vector<const Op*>> op_allowances;
  /// Those that it may be due.
  std::vector<Refusal> refusals;
  bool strided = false;
  bool splits = false;
  /// Its tensors are in a GPU's memory.
  bool on_gpu = false;
  /// In bytes.
  std::uint32_t alignment = 1;
  Limits limits;
  /// How many cases in a row have the same shapes, for a target that compiles each.
  std::uint64_t reuse = 1;

  /// Our own targets take every request and window, cut their work through the caller's executor,
  /// and leave the output alone when they refuse.
  bool built_in = false;
  /// It runs each case on all of these, and with int32 entries too if it can take those.
  std::vector<std::string> instruction_sets{""};
  bool int32_entries = false;

  Rules rules_for(const Op& op) const;
  void apply(const Overrides& overrides);

  bool has(const Op* op) const { return std::ranges::find(ops, op) != ops.end(); }
  bool refuses(Refusal refusal) const {
    return std::ranges::find(refusals, refusal) != refusals.end();
  }

  /// A plug-in cannot see a request's capacity, so one that checks it has the specified one.
  bool takes_large() const { return built_in || !refuses(Refusal::CapacityExceeded); }

  /// Extents such as 2^32 - 1 beside a zero, over which a plain loop would spin for ever.
  bool takes_vast_empties() const { return refuses(Refusal::CapacityExceeded); }

  /// An input's or an index's.
  bool takes_shape(const Dims& shape, bool is_index) const;
  bool takes_arguments(const Op& op, const Arguments& arguments) const;
  bool takes_output(const Dims& shape) const;
};

/// "order any, allowances: tf32; zero-sign for relu_left"
std::string show_rules(const Declaration& target);

/// That of a built-in target with one instruction set.
const Declaration& built_in_declaration();

/// Reads what `tensorlaws_describe` gave. Throws a UserError that names the place and the cause.
Declaration parse_declaration(std::string_view text);

}  // namespace tensorlaws
