// Which keys the queries of one matrix see.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

#include "cpu/fused/work.h"

namespace tensorlaws::kernels::internal {

class Visibility {
 public:
  Visibility(const AttentionWork& work, int64_t matrix) : work_(work), matrix_(matrix) {}

  /// How many keys these rows need. A hidden key has the share 0, and so changes no sum, unless its
  /// value is infinite or NaN.
  int64_t keys_for(Interval rows) {
    int64_t needed = 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) needed = std::max(needed, end_of(row));
    return needed >= finite_from_ ? needed : past_last_nonfinite(needed);
  }

  /// Sets the row's scores of hidden keys to -inf. That of key `keys.begin` is first.
  void hide(int64_t row, Interval keys, float* scores, int64_t stride) const {
    const int64_t end = std::clamp(causal_end_of(row), keys.begin, keys.end);
    const auto hide_key = [&](int64_t key) { scores[(key - keys.begin) * stride] = -INFINITY; };
    for (int64_t key = end; key < keys.end; ++key) hide_key(key);
    if (work_.mask == nullptr) return;
    const std::string_view seen = mask_of(row);
    const int64_t step = work_.mask_strides[3];
    if (step != 0 && std::memchr(seen.data() + keys.begin, 0, end - keys.begin) == nullptr) return;
    for (int64_t key = keys.begin; key < end; ++key) {
      float& score = scores[(key - keys.begin) * stride];
      score = seen[key * step] == 0 ? -INFINITY : score;
    }
  }

  bool hides_any() const { return work_.causal || work_.mask != nullptr; }

 private:
  int64_t causal_end_of(int64_t row) const {
    return work_.causal ? std::min(row % work_.queries + 1, work_.keys) : work_.keys;
  }

  /// It has one byte if the mask is broadcast along the keys.
  std::string_view mask_of(int64_t row) const {
    const auto& [batches, heads, queries, keys] = work_.mask_strides;
    const int64_t head = matrix_ % work_.heads * work_.group + row / work_.queries;
    const std::uint8_t* const first = work_.mask + (matrix_ / work_.heads * batches + head * heads +
                                                    row % work_.queries * queries);
    return {reinterpret_cast<const char*>(first),
            static_cast<std::size_t>(keys == 0 ? 1 : work_.keys)};
  }

  /// The row sees no key from here on.
  int64_t end_of(int64_t row) const {
    int64_t end = causal_end_of(row);
    if (work_.mask == nullptr || work_.mask_strides[3] == 0) return end;
    const std::string_view seen = mask_of(row);
    static constexpr char kHidden[16] = {};
    while (end >= 16 && std::memcmp(seen.data() + end - 16, kHidden, 16) == 0) end -= 16;
    while (end > 0 && seen[end - 1] == 0) --end;
    return end;
  }

  template <class Bits>
  bool is_finite(int64_t key, Bits exponent) const {
    const auto* const bytes =
        (work_.value + (matrix_ * work_.keys + key) * work_.size).as<std::byte>();
    Bits nonfinite = 0;
    for (int64_t at = 0; at < work_.size; ++at) {
      Bits bits = 0;
      std::memcpy(&bits, bytes + at * sizeof(Bits), sizeof(Bits));
      nonfinite |= static_cast<Bits>((bits & exponent) == exponent);
    }
    return nonfinite == 0;
  }

  /// Or `least`, if that is more. It looks at each finite value only once.
  int64_t past_last_nonfinite(int64_t least) {
    const Type type = work_.value.type;
    for (; finite_from_ > least; --finite_from_) {
      const int64_t key = finite_from_ - 1;
      if (!(type == Type::Float32
                ? is_finite<std::uint32_t>(key, 0x7F800000)
                : is_finite<std::uint16_t>(key, type == Type::Float16 ? 0x7C00 : 0x7F80)))
        break;
    }
    return finite_from_;
  }

  const AttentionWork& work_;
  int64_t matrix_;
  /// The values of the keys from here on are known to be finite.
  int64_t finite_from_ = work_.keys;
};

}  // namespace tensorlaws::kernels::internal
