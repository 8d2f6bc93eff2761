// The trials that the CPU's tests, the GPU's tests and the digest share.
#pragma once

#include "kernels/halves/trial.h"

namespace tensorlaws::halves {

using Trials = std::vector<Trial>;

/// Each 16-bit type throughout, and read into float32, where no rounding hides a mistake. Then
/// mixes.
inline constexpr std::array<Types, 6> kMixes{{{kFloat16, kFloat16, kFloat16},
                                              {kBFloat16, kBFloat16, kBFloat16},
                                              {kFloat16, kBFloat16, kFloat32},
                                              {kBFloat16, kFloat32, kFloat32},
                                              {kFloat32, kFloat16, kBFloat16},
                                              {kBFloat16, kFloat32, kFloat16}}};

inline Trials in_each_mix(const Requests& requests) {
  Trials trials;
  for (const Request& request : requests) {
    const Fill fill = request.copies ? Fill::AnyBits : Fill::Ordinary;
    for (const Types& types : kMixes) {
      trials.push_back(
          {request, types, {fill, fill}, trials.size() + trials.size() / kMixes.size()});
    }
  }
  return trials;
}

/// One small request for each op.
inline Requests draw_requests(Random& random) {
  const auto size = [&] { return random.between(1, random.pick({3, 9, 40})); };
  const auto size_or_zero = [&] { return random.one_in(12) ? 0 : size(); };
  const auto some_ones = [&](Sizes shape) {
    for (int64_t& one : shape) one = random.one_in(4) ? 1 : one;
    return shape;
  };
  // Braces, since they fix the order in which their parts are evaluated.
  const Sizes shape{random.between(1, 3), random.between(1, 3), size(), size_or_zero()};
  const Sizes left = some_ones(shape);
  const Sizes right = some_ones(shape);
  const Sizes sides{size(), size_or_zero(), random.between(1, random.pick({9, 150}))};
  const Sizes table{random.between(1, 6), size(), random.one_in(3) ? 1 : size()};
  const Sizes axes = random.pick<Sizes>({{3}, {2}, {0}, {1, 3}, {0, 2}, {2, 3}});
  const Sizes order = random.pick<Sizes>({{0, 1, 3, 2}, {3, 2, 1, 0}, {1, 3, 0, 2}, {2, 0, 1, 3}});
  const Sizes slice{random.below(5), random.between(1, 4)};
  const bool shared = random.one_in(2);
  Requests requests = all_elementwise(left, right);
  for (const Requests& more :
       {batched_products(shape[0], shared, sides[0], sides[1], sides[2]),
        Requests{products(sides[0], sides[1], sides[2])[1],
                 products(sides[0], sides[1], sides[2])[2]},
        lookups(table, size_or_zero()), reductions(shape, axes), slices(table, slice[0], slice[1]),
        Requests{permute(shape, order), transpose(shape), flatten(shape),
                 broadcast_to(left, shape)}}) {
    requests.insert(requests.end(), more.begin(), more.end());
  }
  return requests;
}

/// One for each op. In any 27 consecutive rounds, each op has every combination of types.
inline Trials draw_trials(std::uint64_t seed, std::uint64_t round) {
  Random random(seed << 32U ^ round);
  const auto fill = [&] {
    return random.pick({Fill::Ordinary, Fill::Ordinary, Fill::Special, Fill::Tiny, Fill::AnyBits});
  };
  Trials trials;
  for (const Request& request : draw_requests(random)) {
    const std::uint64_t mix = round + trials.size();
    trials.push_back(
        {.request = request,
         .types = {kTypes[mix % 3], kTypes[mix / 3 % 3], kTypes[mix / 9 % 3]},
         .fills = {fill(), fill()},
         .seed = random.bits(),
         .in_window = random.one_in(3),
         .splits = random.one_in(2) ? std::optional<int>(random.below(7)) : std::nullopt,
         .slack = static_cast<std::size_t>(random.one_in(2) ? 0 : random.below(32))});
  }
  return trials;
}

/// Every 16-bit value and every border of rounding, through each way in which the kernels convert.
inline Trials conversion_trials() {
  using enum kernels::Elementwise;
  Trials trials;
  for (const Type& from : kTypes) {
    const int64_t count = kHalfValues * (from == kFloat32 ? kPerBorder : 1);
    for (const Type& to : kTypes) {
      if (from == kFloat32 && to == kFloat32) continue;
      const auto add = [&](const Request& request, Fill first, Fill second) {
        trials.push_back({request, {from, from, to}, {first, second}});
      };
      for (const Request& request : {flatten({count}), elementwise(KeepLeft, {count}, {}),
                                     elementwise(ReluLeft, {count}, {}),
                                     elementwise(Mul, {count}, {}), sum_dims({1, count}, {0})}) {
        add(request, Fill::Every, Fill::Ones);
      }
      add(elementwise(ReluLeft, {count}, {}), Fill::EveryNumber, Fill::Ones);
      // Results that are ties, that overflow, and that are subnormal.
      add(elementwise(Mul, {count}, {count}), Fill::EveryNumber, Fill::Ordinary);
      add(elementwise(ReluBackward, {}, {count}), Fill::Ones, Fill::Every);
      add(product("matmul", kernels::matmul, {1, 1}, {1, count}), Fill::Ones, Fill::Every);
    }
  }
  return trials;
}

}  // namespace tensorlaws::halves
