#include "engine/generate/order_proof.h"

#include <algorithm>

#include "engine/generate/data.h"

namespace tensorlaws {

void make_order_proof(Choices& choices, const Draft& draft, const Rules& rules, Request& request) {
  const bool products = request.op->signature().sums == Sums::Products;
  const bool uses_tf32 = products && rules.allows(Allowance::Tf32);
  const int widest = uses_tf32 ? 11 : kMaxSeededBits;

  // A long sum has room for values of many bits only if most of its terms are zero. One without
  // zeros shows any term that is lost.
  std::uint32_t terms = std::max(draft.terms, 1U);
  // A scatter shares its terms out among its rows.
  if (draft.index_bound > 0 && choices.one_in(2)) terms = 1 + 2 * (terms / draft.index_bound);
  const std::uint32_t nonzero = std::min(terms, choices.pick({terms, terms, terms, 1U, 4U, 16U}));
  // Values average half of their range, so one more bit often still fits. Such a sum needs the full
  // precision of a float.
  const int room = (uses_tf32 ? 23 : 24) - depth_for(nonzero) + (choices.one_in(3) ? 1 : 0);
  // One factor of a term gets most of the room, and each other one `narrow` bits. A value of one
  // bit is 1 or -1, and takes no room.
  const auto is_factor = [](const Input& input) { return is_float(input.type); };
  const int factors =
      products ? std::max<int>(std::ranges::count_if(request.inputs, is_factor), 1) : 1;
  const int narrow = products && room >= 2 * factors && choices.one_in(3)
                         ? static_cast<int>(choices.between(2, room / factors))
                         : 0;
  const int wide = room - narrow * (factors - 1);
  const std::size_t wide_side = choices.below(factors);
  const std::size_t sparse_side = choices.below(factors);
  // With both signs, partial sums stay small.
  const std::string function(choices.one_in(2) ? kPositiveOddFunction : kOddFunction);
  std::size_t side = 0;
  for (Input& input : request.inputs) {
    if (!is_float(input.type)) continue;
    const Seeded seeded{.function = function,
                        .seed = choices.below(kSeeds),
                        .bits = std::clamp(side == wide_side ? wide : narrow, 1, widest),
                        .one_in = side == sparse_side ? terms / nonzero : 1};
    if (data_size(input) > 0) input = {input.shape, Values{}, seeded};
    ++side;
  }
}

}  // namespace tensorlaws
