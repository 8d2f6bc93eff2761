// The seeded functions are part of the case format. These sums were computed apart from the C++,
// from the table in docs/reference/case-files.md, and must never change.
#include "engine/tensor/seeded.h"

#include <map>

#include "engine/tensor/float_bits.h"
#include "testing/catch.h"

namespace tensorlaws {
namespace {

using Checksums = std::map<std::string_view, std::uint64_t>;

/// Each element's bits, weighted by its position.
std::uint64_t weighted_sum(Input input) {
  expand(input);
  std::uint64_t sum = 0;
  for (std::uint64_t at = 0; at < 1000; ++at) {
    sum += (at + 1) * input.elements()[at].bits;
  }
  return sum;
}

TEST_CASE("the random bits are SplitMix64's") {
  CHECK(random_bits(0, 0) == 0xE220A8397B1DCDAF);
  CHECK(random_bits(0, 1) == 0x6E789E6AA1B965F4);
}

TEST_CASE("seeded values are the same in every release") {
  Checksums sums;
  for (const auto& [name, function, since_format] : value_functions()) {
    if (since_format == 1)
      sums[name] = weighted_sum({{10, 100}, Values{}, Seeded{std::string(name), 42}});
  }
  CHECK(sums == Checksums{
                    {"integers", 1015949192855552},
                    {"dense", 1070497820182097},
                    {"bits", 1091967967430225},
                    {"tiny", 542974090806865},
                    {"cancelling", 1079824883125066},
                    {"edges", 1101431277070152},
                    {"mixed", 1074295546581067},
                    {"sparse", 598523088305757},
                    {"hazards", 997247202350637},
                });
}

TEST_CASE("the seeded values of format 2 are the same in every release") {
  std::vector<std::uint64_t> sums;
  for (const DType type : kFloatTypes) {
    std::uint64_t& sum = sums.emplace_back();
    for (const ValueFunction& function : value_functions()) {
      Seeded seeded{std::string(function.name), 42};
      sum = random_bits(sum, weighted_sum({type, {1000}, seeded}));
      seeded.scale = -3;
      seeded.within = {-0.25, 100};
      sum = random_bits(sum, weighted_sum({type, {1000}, seeded}));
    }
  }
  CHECK(sums == std::vector<std::uint64_t>{0xF0B926C433F99C32, 0xB79E615D9C9E6C79,
                                           0x11910C7C9FCBFB93, 0x1F5213D82BA587FE,
                                           0x6C76DBBECF6C3102});
}

TEST_CASE("seeded odd values are the same in every release") {
  const auto sum_of = [](const char* function, int bits, std::uint32_t one_in) {
    return weighted_sum({{1000}, Values{}, Seeded{function, 42, 0, bits, one_in}});
  };
  CHECK(sum_of("odd", 24, 1) == 1067820254061304);
  CHECK(sum_of("odd", 1, 3) == 366400262635520);
  CHECK(sum_of("positive-odd", 11, 7) == 66347131715584);
}

TEST_CASE("seeded indices are the same in every release") {
  Checksums sums;
  for (const auto& [name, function] : index_functions()) {
    sums[name] = weighted_sum({{1000}, Indices{}, Seeded{std::string(name), 4242, 97}});
  }
  CHECK(sums == Checksums{
                    {"uniform", 23438866},
                    {"colliding", 26597781},
                    {"constant", 35535500},
                    {"sorted", 46693104},
                    {"cyclic", 24612687},
                });
}

}  // namespace
}  // namespace tensorlaws
