// What a target says of itself: what it can be sent, and what it is held to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/case/case.h"
#include "engine/case/types.h"
#include "engine/case/usage.h"
#include "engine/spec/catalogue.h"

namespace tensorlaws {

/// The rank limits apply to the float inputs and `input_shape`. The limits on an axis's size also
/// apply to an index, and `max_elements` also to the output. A `shape` argument has only the upper
/// limits.
struct Limits {
  std::uint64_t min_rank = 0;
  std::uint64_t max_rank = UINT32_MAX;
  std::uint64_t min_extent = 0;
  std::uint64_t max_extent = UINT32_MAX;
  std::uint64_t multiple_of = 1;
  std::uint64_t max_elements = UINT64_MAX;

  /// The least size above 0 that an axis may have.
  std::uint32_t least_size() const {
    return saturated((std::max<std::uint64_t>(min_extent, 1) + multiple_of - 1) / multiple_of *
                     multiple_of);
  }

  bool operator==(const Limits&) const = default;
};

/// What a target can do that the plug-in interface has no key for.
struct Capabilities {
  /// It can write a window of an output.
  bool windows = false;
  /// It answers any request, even one with a tensor that holds more or fewer elements than its
  /// shape.
  bool any_request = false;
  /// It is told whether a request is `large`.
  bool sees_large_flag = false;
  /// It leaves its outputs alone when it refuses.
  bool refuses_before_writing = false;
  /// It runs its pieces through the caller's executor, which can then count and shuffle them.
  bool uses_executor = false;
  /// It is known to be quick and to compile nothing, so its cases need not be fitted to its speed.
  bool fast = false;
  /// It takes int32 indices as well as int64.
  bool int32_indices = false;
  /// If it has any, it takes these float types in any mixture, and no others.
  std::vector<DType> float_types;
  /// It runs each case on all of these.
  std::vector<std::string> instruction_sets{""};
};

struct Declaration {
  std::string name;
  /// In the catalogue's order.
  std::vector<Op> ops;
  /// The rules that all ops share. Some ops may have more allowances: see `rules_for`.
  Rules rules;
  std::map<Allowance, std::vector<Op>> op_allowances;
  /// The refusals that it implements. It is sent an invalid request only if that must get one of
  /// them.
  std::vector<Refusal> refusals;
  bool strided = false;
  bool negative_strides = false;
  /// The rows of an input may overlap, as sliding windows do.
  bool overlapping = false;
  bool strided_outputs = false;
  /// Ranks up to 8.
  bool high_ranks = false;
  /// Several threads may call it at once.
  bool concurrent = false;
  bool splits = false;
  /// Its tensors are in a GPU's memory.
  bool on_gpu = false;
  /// In bytes.
  std::uint32_t alignment = 1;
  Limits limits;
  Usage usage;
  /// How many cases in a row have the same shapes, for a target that compiles each.
  std::uint64_t reuse = 1;
  /// What is generated for it.
  DeclaredTypes types;
  /// Every float input is within these.
  std::optional<Interval> values;

  Capabilities can;
  /// False if it promises the specified bits, and so has no rules of its own to report.
  bool chooses_rules = true;

  Rules rules_for(const Spec& op) const;
  /// Throws a UserError if the target cannot be sent what they ask for.
  void apply(const Overrides& overrides);

  bool has(const Op& op) const { return includes(ops, *op); }
  bool refuses(Refusal refusal) const {
    return std::ranges::find(refusals, refusal) != refusals.end();
  }

  /// A plug-in is not told whether a request is `large`, so one that checks the capacity would
  /// refuse it.
  bool takes_large() const { return can.sees_large_flag || !refuses(Refusal::CapacityExceeded); }

  /// Empty tensors with a size such as 2^32 - 1 beside the zero, over which a plain loop would spin
  /// for ever.
  bool takes_oversized_empties() const { return refuses(Refusal::CapacityExceeded); }

  /// Of the tensors of a built-in op.
  std::size_t most_rank() const;

  /// Whether the limits admit this shape for an input or an index.
  bool takes_shape(const Dims& shape, bool is_index) const;
  bool takes_arguments(const Spec& op, const Arguments& arguments) const;
  bool takes_output(const Dims& shape) const;
  bool takes_types(const Request& request) const;
  bool takes_values(const Input& input) const;
};

/// "order any, allowances: tf32; zero-sign for relu_left"
std::string show_rules(const Declaration& target);

/// The declaration of a target like our kernel library: exact, with every built-in op and refusal.
const Declaration& library_declaration();

/// Reads what `tensorlaws_describe` gave. Throws a UserError that names the place and the cause.
Declaration parse_declaration(std::string_view text, const Catalogue& ops);

}  // namespace tensorlaws
