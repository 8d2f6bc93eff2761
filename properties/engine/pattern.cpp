#include <fmt/format.h>

#include <numeric>

#include "engine/judge/diagnose.h"
#include "testing/catch.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

std::string pattern_where(const Dims& shape, const std::function<bool(std::uint64_t)>& is_wrong) {
  const Case test{
      {.op = built_in_ops().named("add"), .inputs = {dense_input(shape, 1), dense_input({}, 2)}}};
  std::vector<std::uint64_t> judged(element_count(shape));
  std::iota(judged.begin(), judged.end(), 0);
  std::vector<WrongValue> wrong;
  for (const std::uint64_t slot : judged) {
    if (is_wrong(slot)) wrong.push_back({slot, 0, 1});
  }
  return pattern_of(Specified(test.request).output(), judged, wrong);
}

TEST_CASE("the pattern of wrong cells is named where there is one") {
  using Cell = std::uint64_t;
  CHECK(pattern_where({3, 17}, [](Cell at) { return at % 17 == 16; }) ==
        "3 of 51 cells of [3,17] are wrong, all in the last column");
  CHECK(pattern_where({4, 2, 5}, [](Cell at) { return at / 10 == 2; }).ends_with("all in batch 2"));
  CHECK(pattern_where({300}, [](Cell at) { return at >= 256; }).ends_with("the cells from 256 on"));
  CHECK(pattern_where({30, 10}, [](Cell at) {
          return at >= 256;
        }).ends_with("the flat positions from 256 on"));
  CHECK(pattern_where({2, 32}, [](Cell at) {
          return at % 8 == 7;
        }).ends_with("columns 7, 15 and so on up to 31"));
  CHECK(pattern_where({8, 20}, [](Cell at) {
          return at / 20 >= 6 && at % 20 >= 16;
        }).ends_with("the rows from 6 on and the columns from 16 on"));
  CHECK(pattern_where({9, 9}, [](Cell at) {
          return at == 10 || at == 33 || at == 68;
        }).ends_with("are wrong"));
  CHECK(pattern_where({9, 9}, [](Cell at) { return at > 0; }).ends_with("are wrong"));
  CHECK(pattern_where({2, 2}, [](Cell /*at*/) { return true; }) ==
        "4 of 4 cells of [2,2] are wrong");
}

}  // namespace
}  // namespace tensorlaws::testing
