#include "engine/generate/order_proof.h"

#include <algorithm>
#include <cmath>

#include "engine/generate/data.h"

namespace tensorlaws {
namespace {

/// A float input's values: odd numbers of `bits` bits below 2, times 2^scale.
struct OddValues {
  Input& input;
  Seeded seeded;
  /// The format that each value must be a normal number of, to be read exactly.
  FloatFormat format;
  int most_scale;

  int least_scale() const { return format.least_exponent() + seeded.bits - 1; }
};

OddValues odd_values(Input& input, const OperandPrecision& precision, const Declaration& target) {
  const FloatFormat format = precision.shortened.value_or(format_of(input.type));
  int most = std::min(format.most_exponent(), format_of(input.type).most_exponent()) - 1;
  if (target.values) {
    const float reach =
        std::max({-target.values->least, target.values->most, smallest_normal(input.type)});
    most = std::min(most, std::ilogb(reach) - 1);
  }
  return {input, {}, format, most};
}

/// Lowers the scales until their total is at most `most`, or all values are the smallest normal
/// one.
void lower_scales(std::span<OddValues> sides, int most) {
  int total = 0;
  for (OddValues& side : sides)
    total += side.seeded.scale = std::min(side.seeded.scale, side.most_scale);
  const auto headroom = [](const OddValues& side) {
    return side.seeded.scale - side.format.least_exponent();
  };
  for (; total > most; --total) {
    OddValues& highest = *std::ranges::max_element(sides, {}, headroom);
    if (headroom(highest) <= 0) break;
    --highest.seeded.scale;
  }
  for (OddValues& side : sides)
    side.seeded.bits = std::clamp(headroom(side) + 1, 1, side.seeded.bits);
}

/// Some sums lie far from 1, where a detour through another type overflows or underflows. Each
/// stays within the range of the output and of the partial sums.
void draw_scales(Choices& choices, std::span<OddValues> sides, int sum_bits, float largest) {
  constexpr int kFarthest = 40;
  if (choices.one_in(4)) {
    for (OddValues& side : sides) {
      const int least = std::max(side.least_scale(), -kFarthest);
      side.seeded.scale =
          least + static_cast<int>(
                      choices.below(std::max(std::min(side.most_scale, kFarthest) - least, 0) + 1));
    }
  }
  lower_scales(sides, std::ilogb(largest) - sum_bits);
}

}  // namespace

void make_signs(Choices& choices, Request& request) {
  for (Input& input : request.inputs) {
    if (!is_float(input.type) || data_size(input) == 0) continue;
    input = {
        input.type, input.shape,
        Seeded{.function = std::string(kOddFunction), .seed = choices.below(kSeeds), .bits = 1}};
  }
}

void make_order_proof(Choices& choices, const Draft& draft, const Declaration& target,
                      Request& request, bool has_every_term) {
  const bool products = request.op->signature().sums == Sums::Products;
  const CellTypes types = cell_types(request);
  const Precision precision = precision_of(target.rules_for(*request.op), products, types);
  std::vector<OddValues> sides;
  for (Input& input : request.inputs) {
    if (is_float(input.type))
      sides.push_back(odd_values(input, sides.empty() ? precision.left : precision.right, target));
  }
  std::optional<OddValues> bias;
  if (request.op->signature().has_bias) {
    bias.emplace(sides.back());
    sides.pop_back();
  }

  // A long sum has room for values of many bits only if most of its terms are zero. One without
  // zeros shows any term that is lost.
  std::uint32_t terms = std::max(draft.terms, 1U);
  // A scatter shares its terms out among its rows.
  if (draft.index_bound > 0 && choices.one_in(2)) terms = 1 + 2 * (terms / draft.index_bound);
  std::uint32_t nonzero = std::min(terms, choices.pick({terms, terms, terms, 1U, 4U, 16U}));
  if (has_every_term) nonzero = terms;
  // So many terms are drawn only on average, so the longest sums keep some room.
  nonzero = std::min(nonzero, 1U << std::min(precision.exact_bits, 22));
  // A narrow output shows a lost term only if the sum is small, as one of 1 and -1 mostly is.
  const bool only_signs = is_narrow(types.out) && (has_every_term || choices.one_in(3));
  // Values average half of their range, so one more bit often still fits. Such a sum needs the full
  // precision of a float.
  const int room = only_signs ? 0
                              : precision.exact_bits - depth_for(nonzero) +
                                    (!has_every_term && choices.one_in(3) ? 1 : 0);
  // One factor of a term gets most of the room, and each other one `narrow` bits. A value of one
  // bit is 1 or -1, and takes no room.
  const int factors = products ? std::max<int>(std::ssize(sides), 1) : 1;
  const int narrow = products && room >= 2 * factors && choices.one_in(3)
                         ? static_cast<int>(choices.between(2, room / factors))
                         : 0;
  const int wide = room - narrow * (factors - 1);
  const std::size_t wide_side = choices.below(factors);
  const std::size_t sparse_side = choices.below(factors);
  // With both signs, partial sums stay small. With one, a narrow accumulator soon stops growing.
  const bool has_one_sign = choices.one_in(2) && !only_signs;
  for (std::size_t at = 0; at < sides.size(); ++at) {
    sides[at].seeded = {
        .function = std::string(has_one_sign ? kPositiveOddFunction : kOddFunction),
        .seed = choices.below(kSeeds),
        .bits = std::clamp(at == wide_side ? wide : narrow, 1, sides[at].format.precision()),
        .one_in = at == sparse_side ? terms / nonzero : 1};
  }
  if (types.has_narrow() || target.values) {
    const int sum_bits = has_one_sign ? depth_for(nonzero) : depth_for(nonzero) / 2 + 1;
    draw_scales(choices, sides, sum_bits,
                std::min(largest_finite(types.out), static_cast<float>(precision.largest)));
  }
  // A bias is like one more product.
  if (bias) {
    bias->seeded = sides[wide_side].seeded;
    bias->seeded.seed = choices.below(kSeeds);
    bias->seeded.one_in = 1;
    bias->seeded.bits = std::min(bias->seeded.bits, bias->format.precision());
    bias->seeded.scale =
        std::max(std::min(sides[0].seeded.scale + sides[1].seeded.scale, bias->most_scale),
                 bias->least_scale());
    sides.push_back(*bias);
  }
  for (OddValues& side : sides) {
    side.seeded.scale = std::clamp(side.seeded.scale, -kMaxSeededScale, kMaxSeededScale);
    if (data_size(side.input) > 0) side.input = {side.input.type, side.input.shape, side.seeded};
  }
}

}  // namespace tensorlaws
