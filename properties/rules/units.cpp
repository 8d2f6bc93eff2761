#include "rules/units.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

namespace tensorlaws::testing {
namespace {

constexpr int kNoExponent = -1000;

double product_of(const Term& term) { return double{term.left} * *term.right; }

int nominal_exponent(double value, int least) {
  return value == 0 ? kNoExponent : std::max(std::ilogb(value), least);
}

/// Products are not normalised before they are aligned.
int greatest_exponent(std::span<const Term> terms, int least) {
  int greatest = kNoExponent;
  for (const Term& term : terms) {
    greatest = std::max(greatest,
                        nominal_exponent(term.left, least) + nominal_exponent(*term.right, least));
  }
  return greatest;
}

double cut_to(double value, int unit) {
  return std::ldexp(std::trunc(std::ldexp(value, -unit)), unit);
}
double floor_to(double value, int unit) {
  return std::ldexp(std::floor(std::ldexp(value, -unit)), unit);
}

float flush_below(double value, int exponent = -126) {
  return std::abs(value) < std::ldexp(1.0, exponent) ? 0 : static_cast<float>(value);
}

template <class Step>
float block_by_block(std::span<const Term> terms, std::size_t length, const Step& step) {
  float sum = 0;
  for (std::size_t at = 0; at < terms.size() && std::isfinite(sum); at += length) {
    sum = step(terms.subspan(at, std::min(length, terms.size() - at)), sum);
  }
  return sum;
}

/// `one + other`, rounded to odd and flushed.
float add_to_odd(double one, double other) {
  const double sum = one + other;
  const auto nearest = static_cast<float>(sum);
  const double lost = std::abs(one) > std::abs(other) ? other - (sum - one) : one - (sum - other);
  const double rest = sum - nearest + lost;
  if (!std::isfinite(nearest) || std::abs(sum) < FLT_MIN) return flush_below(sum);
  if (rest == 0 || bits_of(nearest) % 2 == 1) return nearest;
  return std::nextafter(nearest, rest > 0 ? INFINITY : -INFINITY);
}

}  // namespace

Unit nvidia_unit(std::size_t block, int aligned_bits, int result_bits) {
  return [=](std::span<const Term> terms, int least) {
    return block_by_block(terms, block, [=](std::span<const Term> some, float running) {
      const int greatest =
          std::max({greatest_exponent(some, least), nominal_exponent(running, -126), -133});
      double sum = cut_to(running, greatest - aligned_bits);
      for (const Term& term : some) sum += cut_to(product_of(term), greatest - aligned_bits);
      return static_cast<float>(cut_to(sum, nominal_exponent(sum, -126) - result_bits));
    });
  };
}

float cdna2_unit(std::span<const Term> terms, int least) {
  return block_by_block(terms, 4, [=](std::span<const Term> some, float running) {
    std::array<float, 4> products{};
    std::ranges::transform(some, products.begin(), [=](const Term& term) {
      return flush_below(flush_below(term.left, least) * flush_below(*term.right, least));
    });
    const float tree = flush_below(flush_below(products[0] + products[1]) +
                                   flush_below(products[2] + products[3]));
    return flush_below(running + tree);
  });
}

float cdna3_unit(std::span<const Term> terms, int least) {
  return block_by_block(terms, 8, [=](std::span<const Term> some, float running) {
    const int of_products = greatest_exponent(some, least);
    double sum = 0;
    for (const Term& term : some) {
      const double product = product_of(term);
      sum += std::abs(product) >= 0x1p128 ? product * INFINITY : cut_to(product, of_products - 24);
    }
    const int greatest = std::max(of_products, nominal_exponent(running, -126));
    return static_cast<float>(floor_to(sum, greatest - 31) + floor_to(running, greatest - 24));
  });
}

float amx_unit(std::span<const Term> terms, int /*least_exponent*/) {
  return block_by_block(terms, 32, [](std::span<const Term> some, float running) {
    std::array<float, 2> chains{};
    for (std::size_t at = 0; at < some.size(); ++at) {
      chains[at % 2] = flush_below(
          std::fma(flush_below(some[at].left), flush_below(*some[at].right), chains[at % 2]));
    }
    return flush_below(running + flush_below(chains[0] + chains[1]));
  });
}

float bfdot_unit(std::span<const Term> terms, int /*least_exponent*/) {
  return block_by_block(terms, 2, [](std::span<const Term> some, float running) {
    std::array<float, 2> products{};
    std::ranges::transform(some, products.begin(), [](const Term& term) {
      return add_to_odd(double{flush_below(term.left)} * flush_below(*term.right), 0);
    });
    return add_to_odd(running, add_to_odd(products[0], products[1]));
  });
}

}  // namespace tensorlaws::testing
