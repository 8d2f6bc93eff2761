// The generator draws requests on both sides of each size at which a kernel changes its path.
#include <fmt/format.h>
#include <map>

#include "cpu/tuning.h"
#include "engine/generate/generate.h"
#include "engine/spec/ops/lookup.h"
#include "engine/spec/ops/matmul.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

using namespace kernels::tuning;
using SeenSizes = std::map<std::string, std::set<std::uint64_t>>;

/// Records a size only if it decides which path the kernel takes for this request.
void add_product(const oracle::batched::Layout& layout, std::uint64_t cells, SeenSizes& sizes) {
  if (layout.inner == 1) sizes["cells of an outer product"].insert(cells);
  if (layout.inner < 2) return;
  if (layout.columns == 1 && layout.rows >= 16) sizes["terms by a vector"].insert(layout.inner);
  if (layout.columns == 1) return;
  sizes["rows"].insert(layout.rows);
  const std::string kind = layout.rows <= kFewRows ? " beside few rows" : "";
  sizes["terms" + kind].insert(layout.inner);
  sizes["columns" + kind].insert(layout.columns);
}

void add_lookup(const LookupPlan& lookup, std::uint64_t cells, SeenSizes& sizes) {
  const std::uint64_t slab = lookup.plan.extent * lookup.plan.inner;
  sizes["entries"].insert(lookup.indices.size());
  sizes[lookup.backward ? "slab of a scatter" : "slab of a copy"].insert(slab);
  if (!lookup.backward) sizes["cells of a copy"].insert(cells);
  if (lookup.backward && lookup.plan.inner == 1) sizes["single values"].insert(lookup.plan.length);
}

void add_one_input(const Case& test, const Output& output, SeenSizes& sizes) {
  const Dims& input = test.request.inputs[0].shape;
  if (input.empty() || output.shape.empty()) return;
  if (output.terms && output.steps_per_cell > 1) {
    sizes[output.shape.back() == input.back() ? "columns of a sum" : "line of a sum"].insert(
        input.back());
  }
  if (test.request.op->name() == "transpose" && output.shape.back() != input.back()) {
    sizes["rows of a transposition"].insert(input.back());
  }
  if (test.request.op->name() == "slice_backward")
    sizes["placed cells"].insert(element_count(output.shape));
}

void add_sizes(const Case& test, SeenSizes& sizes) {
  const Specification specified = specify(test.request);
  const std::uint64_t cells = specified ? element_count(specified->front().shape) : 0;
  if (cells == 0) return;
  const std::string_view family = test.request.op->signature().family;
  if (family == "matmul") add_product(product_plan(test.request)->layout, cells, sizes);
  if (family == "lookup") add_lookup(lookup_plan(test.request).value(), cells, sizes);
  if (test.request.inputs.size() == 1) add_one_input(test, specified->front(), sizes);
  if (family == "elementwise") sizes["elementwise cells"].insert(cells);
  if (cells >= kStreamedCells) sizes["streamed line"].insert(specified->front().shape.back());
}

TEST_CASE("the generator reaches both sides of each of the kernels' thresholds") {
  // Within a factor of two. kernels/paths.cpp has the sizes just beside each.
  const std::multimap<std::string, std::int64_t> thresholds{
      {"rows", kDotRows},
      {"rows", kTileRows},
      {"rows", kFewRows},
      {"rows", kPackedAheadRows},
      {"rows", kBlockRows},
      {"terms", kBlockTerms},
      {"columns", kFewColumns},
      {"columns", kBlockColumns},
      {"columns", kWideBlockColumns},
      {"terms beside few rows", kStreamedTerms},
      {"terms beside few rows", kLongTerms},
      {"columns beside few rows", kNearValues / kStreamedTerms},
      {"columns beside few rows", kStreamedColumns},
      {"terms by a vector", kPageValues},
      {"cells of an outer product", kStreamedCells},
      {"elementwise cells", kStreamedCells},
      {"cells of a copy", kStreamedCells},
      {"slab of a scatter", kStreamedCells},
      {"streamed line", kMinStreamedLine},
      {"slab of a copy", kFetchedSlab},
      {"single values", kRun},
      {"columns of a sum", kNearValues / kStreamedTerms},
      {"columns of a sum", kStreamedColumns},
      {"line of a sum", kPageValues},
      {"rows of a transposition", kTurnedRows},
      {"placed cells", kClearedCells},
      {"placed cells", kStreamedCells},
      {"entries", 2 * kIndicesPerCheck}};
  std::set<std::string> missing;
  SeenSizes sizes;
  std::uint64_t number = 0;
  do {
    for (const std::uint64_t end = number + 5000; number < end; ++number) {
      SeededChoices choices(test_seed(), number);
      add_sizes(expanded(generate(choices)), sizes);
    }
    missing.clear();
    for (const auto& [what, threshold] : thresholds) {
      const auto seen = [&](std::int64_t least, std::int64_t most) {
        return sizes[what].lower_bound(least) != sizes[what].upper_bound(most);
      };
      if (!seen(threshold / 2, threshold - 1))
        missing.insert(fmt::format("{} below {}", what, threshold));
      if (!seen(threshold + 1, 2 * threshold))
        missing.insert(fmt::format("{} above {}", what, threshold));
    }
  } while (!missing.empty() && number < 800000);
  CAPTURE(number);
  CHECK(missing == std::set<std::string>{});
}

}  // namespace
}  // namespace tensorlaws::testing
