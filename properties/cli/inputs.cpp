// How a finding shows its inputs.
#include "engine/run/report/inputs.h"

#include <cmath>
#include <numeric>

#include "testing/catch.h"

namespace tensorlaws::testing {
namespace {

TEST_CASE("an input is shown by its few values or its exceptions or its extremes") {
  CHECK(show_values({Dims{}, Values{1e34F}}) == "1e+34");
  CHECK(show_values({Dims{2, 0}, Values{}}) == "empty");
  CHECK(show_values({Dims{2, 2}, Values{1, -0.0F, INFINITY, 0.5}}) == "[[1, -0], [inf, 0.5]]");
  CHECK(show_values({Dims{1}, Indices{INT64_MIN}}) == "[-9223372036854775808]");
  CHECK(show_values({Dims{3}, Values{1, 2}}) == "2 values, which is not what its shape has");

  Values values(34, 0);
  CHECK(show_values({Dims{2, 17}, values}) == "zeros");
  values[16] = 1;
  CHECK(show_values({Dims{2, 17}, values}) == "zeros, but [0,16] = 1");
  std::iota(values.begin(), values.end(), 0.0F);
  values[20] = -INFINITY;
  values[3] = float_of(0x7FC00001);
  CHECK(show_values({Dims{2, 17}, values}) ==
        "34 values, from [1,3] = -inf to [1,16] = 33, and [0,3] = nan(0x7fc00001)");
  CHECK(show_values({Dims{1U << 30U}, Values{}, Seeded{"dense", 7}}) ==
        "the seeded function dense, with the seed 7");
}

}  // namespace
}  // namespace tensorlaws::testing
