#include "engine/judge/narrow_sums.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tensorlaws {
namespace {

/// How the lanes' sums become one.
enum class Joining : std::uint8_t { InFloat32, Halves, Neighbours };

float joined(std::vector<float> lanes, Joining joining, DType type) {
  for (std::size_t left = lanes.size() / 2; left > 0; left /= 2) {
    for (std::size_t at = 0; at < left; ++at) {
      const float sum = joining == Joining::Neighbours ? lanes[2 * at] + lanes[2 * at + 1]
                                                       : lanes[at] + lanes[at + left];
      lanes[at] = joining == Joining::InFloat32 ? sum : round_to(type, sum);
    }
  }
  return lanes.front();
}

/// With 0 lanes, each term has its own.
NarrowSum in_lanes(DType type, std::size_t count, bool rounds_terms, Joining joining) {
  return [=](std::span<const Term> terms) {
    std::vector<float> lanes(count > 0 ? count : std::bit_ceil(terms.size()));
    for (std::size_t at = 0; at < terms.size(); ++at) {
      const float term = value_of(terms[at]);
      float& lane = lanes[at & (lanes.size() - 1)];
      lane = round_to(type, lane + (rounds_terms ? round_to(type, term) : term));
    }
    return admit_value(joined(std::move(lanes), joining, type), false,
                       {.allowed = 1U << std::to_underlying(Allowance::ZeroSign)});
  };
}

struct Splitting {
  /// One of the two is 0.
  std::size_t block_length;
  std::size_t blocks;
  /// The types that each block's sum, and then the running total, are held in.
  DType block_type;
  DType total_type;
  /// The remainder is spread over the blocks, instead of the last one being short.
  bool is_even = false;
};

/// Rounding and adding are monotonic, so the ends of the blocks' intervals give the ends of the
/// total's.
NarrowSum in_blocks(const Splitting& splitting, const Rules& rules, const CellTypes& types) {
  return [=](std::span<const Term> terms) -> std::optional<Admitted> {
    const std::size_t length = splitting.blocks > 0
                                   ? (terms.size() + splitting.blocks - 1) / splitting.blocks
                                   : splitting.block_length;
    if (length < 2 || length >= terms.size()) return std::nullopt;
    const auto add = [&](float total, float block) {
      return round_to(splitting.total_type, total + round_to(splitting.block_type, block));
    };
    Interval total{0, 0};
    const auto start_of = [&](std::size_t block) {
      return std::min(splitting.is_even ? terms.size() * block / splitting.blocks : block * length,
                      terms.size());
    };
    for (std::size_t at = 0; start_of(at) < terms.size(); ++at) {
      const std::span block = terms.subspan(start_of(at), start_of(at + 1) - start_of(at));
      const std::optional<Interval> sum = admit_in_any_order(block, rules, types).interval;
      if (!sum) return std::nullopt;
      total = {add(total.least, sum->least), add(total.most, sum->most)};
    }
    if (std::isnan(total.least) || std::isnan(total.most)) return Admitted{.any_nan = true};
    return Admitted{.interval = total};
  };
}

}  // namespace

std::vector<NarrowSum> accumulators_of(DType type) {
  std::vector<NarrowSum> sums;
  for (const bool rounds_terms : {false, true}) {
    sums.push_back(in_lanes(type, 1, rounds_terms, Joining::InFloat32));
    for (const std::size_t lanes : {2, 4, 8, 16, 32, 0}) {
      if (lanes > 0) sums.push_back(in_lanes(type, lanes, rounds_terms, Joining::InFloat32));
      sums.push_back(in_lanes(type, lanes, rounds_terms, Joining::Halves));
      sums.push_back(in_lanes(type, lanes, rounds_terms, Joining::Neighbours));
    }
  }
  return sums;
}

std::vector<NarrowSum> partial_sums_of(DType type, const Rules& rules, const CellTypes& types) {
  constexpr std::size_t kLongestBlock = 1 << 14;
  std::vector<NarrowSum> sums;
  for (const auto& [block, total] :
       {std::pair(type, type), {type, DType::Float32}, {DType::Float32, type}}) {
    for (std::size_t length = 4; length <= kLongestBlock; length *= 2) {
      sums.push_back(in_blocks({length, 0, block, total}, rules, types));
    }
    for (const std::size_t blocks : {2, 3, 4, 8, 16}) {
      for (const bool is_even : {false, true})
        sums.push_back(in_blocks({0, blocks, block, total, is_even}, rules, types));
    }
  }
  return sums;
}

}  // namespace tensorlaws
