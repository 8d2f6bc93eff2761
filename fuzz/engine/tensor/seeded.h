// Tensors that are a named function of a seed and a position. These functions are part of the case
// format: one may be added, but none may change.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/tensor/interval.h"
#include "engine/tensor/tensor.h"
#include "engine/tensor/value_functions.h"

namespace tensorlaws {

/// Stands for a tensor's elements.
struct Seeded {
  std::string function;
  std::uint64_t seed = 0;
  /// Indices are below this. Floats have no bound.
  std::uint32_t bound = 0;
  /// For the odd functions: how many significant bits a value has, and how rare it is among zeros.
  int bits = 0;
  std::uint32_t one_in = 1;
  /// Floats are multiplied by 2^scale, rounded to their type, and then moved into `within`.
  int scale = 0;
  std::optional<Interval> within;
};

/// A tensor that may be given by a seed. It holds no elements while `seeded` is set.
struct Input : Tensor {
  using Tensor::Tensor;
  template <class T>
  Input(Dims its_shape, const std::vector<T>& data, std::optional<Seeded> its_seed)
      : Tensor(std::move(its_shape), data), seeded(std::move(its_seed)) {}
  Input(DType its_type, Dims its_shape, Seeded its_seed)
      : Tensor(its_type, std::move(its_shape)), seeded(std::move(its_seed)) {}

  std::optional<Seeded> seeded;
};

/// How many elements the input holds, or stands for.
inline std::uint64_t data_size(const Input& input) {
  return input.seeded ? element_count(input.shape) : input.size();
}

/// Whether the input has as many elements as its shape asks for.
inline bool size_matches_shape(const Input& input) {
  return data_size(input) == element_count(input.shape);
}

/// Output number `position` of SplitMix64, started from `seed`.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t bits = seed + (position + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

/// A pattern of indices below a bound that is at least 1.
struct IndexFunction {
  std::string_view name;
  std::uint64_t (*index)(std::uint64_t seed, std::uint64_t position, std::uint64_t bound);
};

std::span<const IndexFunction> index_functions();

/// These two also take `bits` and `one_in`.
inline constexpr std::string_view kOddFunction = "odd";
inline constexpr std::string_view kPositiveOddFunction = "positive-odd";
inline constexpr int kMaxSeededBits = 24;
inline constexpr int kMaxSeededScale = 126;

/// Any value of a seeded tensor, without the others.
class SeededValues {
 public:
  explicit SeededValues(const Seeded& seeded, DType type = DType::Float32);

  /// A value of the type, widened.
  float operator()(std::uint64_t position) const;

 private:
  float unscaled(std::uint64_t position) const;

  DType type_;
  std::uint64_t seed_;
  int bits_;
  std::uint32_t one_in_;
  bool signed_;
  bool counts_;
  int scale_;
  std::optional<Interval> within_;
  /// Null for the odd functions.
  float (*value_)(std::uint64_t bits, DType type);
};

/// Replaces `seeded` with the data that it stands for, unless that is past kMaxElements.
void expand(Input& input);

}  // namespace tensorlaws
