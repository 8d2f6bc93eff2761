#include "generate/order_proof.h"

#include <algorithm>

#include "generate/data.h"

namespace tensorlaws {

void make_order_proof(Choices& choices, const Draft& draft, const Rules& rules, Case& request) {
  const bool products = request.op->signature().folds == Folds::Products;
  const bool shortens = products && rules.allows(Allowance::Tf32);
  const int widest = shortens ? 11 : kMaxSeededBits;

  // A long fold has room for wide words only if most of its terms are zero. One without zeros shows
  // any term that is lost.
  std::uint32_t terms = std::max(draft.terms, 1U);
  // A scatter shares its terms out among its rows.
  if (draft.entry_bound > 0 && choices.one_in(2)) terms = 1 + 2 * (terms / draft.entry_bound);
  const std::uint32_t nonzero = std::min(terms, choices.pick({terms, terms, terms, 1U, 4U, 16U}));
  // Words average half of their range, so one more bit often still fits, and then all are needed.
  const int room = (shortens ? 23 : 24) - depth_for(nonzero) + (choices.one_in(3) ? 1 : 0);
  // A word of one bit is 1 or -1, and takes no room.
  const int narrow = products && room >= 4 && choices.one_in(3)
                         ? static_cast<int>(choices.between(2, room / 2))
                         : 0;

  const std::size_t wide_side = choices.below(products ? 2 : 1);
  const std::size_t sparse_side = choices.below(products ? 2 : 1);
  // With both signs, partial sums stay small.
  const std::string function(choices.one_in(2) ? kPositiveOddFunction : kOddFunction);
  std::size_t side = 0;
  for (Input& input : request.inputs) {
    if (!std::holds_alternative<Values>(input.data)) continue;
    const Seeded words{.function = function,
                       .seed = choices.below(kSeeds),
                       .bits = std::clamp(side == wide_side ? room - narrow : narrow, 1, widest),
                       .one_in = side == sparse_side ? terms / nonzero : 1};
    if (data_size(input) > 0) input = {input.shape, Values{}, words};
    ++side;
  }
}

}  // namespace tensorlaws
