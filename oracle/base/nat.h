// Bend's numbers and lists, with the corners where they differ from C++.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tensorlaws::oracle {

/// Bend's proofs treat naturals as unbounded, and its runtime stops at 2^48. No planned position
/// comes near either.
using Nat = std::uint64_t;
using U32 = std::uint32_t;

template <class T>
using List = std::vector<T>;

/// A list that is only read. Its tail costs nothing.
template <class T>
using ListView = std::span<const T>;

namespace nat {

/// Nat.sub: stops at 0.
constexpr Nat sub(Nat a, Nat b) { return a < b ? 0 : a - b; }

/// Nat.div: x / 0 is 0.
constexpr Nat div(Nat a, Nat b) { return b == 0 ? 0 : a / b; }

/// Nat.mod: x % 0 is x.
constexpr Nat mod(Nat a, Nat b) { return b == 0 ? a : a % b; }

}  // namespace nat

namespace u32 {

/// U32.from_nat: the low 32 bits.
constexpr U32 from_nat(Nat n) { return static_cast<U32>(n); }

}  // namespace u32

}  // namespace tensorlaws::oracle
