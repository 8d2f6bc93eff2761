#include "engine/spec/program/indices.h"

#include <numeric>

#include "engine/spec/program/contract.h"
#include "engine/spec/program/intervals.h"
#include "engine/spec/program/row_bounds.h"

namespace tensorlaws {
namespace {

using namespace primitives;

/// Each cell is compared with its whole row. A float holds every index up to this, too.
constexpr std::uint64_t kMostComparisons = 1 << 24;

/// A step that ranks the values of each row, and which of its cells each cell of an output shows.
struct Ranking {
  const Step* step = nullptr;
  std::vector<std::uint64_t> places;
};

/// For each cell of a view, the cell of its base.
std::vector<std::uint64_t> places_in_base(const Step& view) {
  std::vector<std::uint64_t> places(element_count(view.shape));
  for_each_place(view.shape, view.strides,
                 [&](std::uint64_t at, std::int64_t place) { places[at] = view.offset + place; });
  return places;
}

std::optional<Ranking> ranking_behind(const Program& program, const Step& step) {
  const auto is_wide_integer = [](DType type) { return !is_float(type) && size_of(type) >= 4; };
  std::vector<const Step*> views;
  const Step* source = &step;
  for (; is_wide_integer(source->type); source = &program.operand(*source)) {
    if (source->op == AsStrided) views.push_back(source);
    const bool only_casts = source->op == Cast && source->shape == program.operand(*source).shape;
    if (source->op != AsStrided && !only_casts) break;
  }
  const bool ranks = source->op == ArgSort || source->op == StableArgSort || source->op == ArgMax;
  if (!ranks || element_count(step.shape) == 0) return std::nullopt;

  Ranking ranking{source, std::vector<std::uint64_t>(element_count(step.shape))};
  std::iota(ranking.places.begin(), ranking.places.end(), 0);
  for (const Step* view : views) {
    const std::vector<std::uint64_t> in_base = places_in_base(*view);
    for (std::uint64_t& place : ranking.places) place = in_base[place];
  }
  return ranking;
}

/// The intervals of a step as a later step reads it.
std::vector<Bounds> intervals_when_read(const Request& request, std::size_t position,
                                        const Rules& rules) {
  Program showing = *request.program;
  showing.outputs.push_back({.step = position});
  std::vector<Bounds> cells = *evaluate_intervals(showing, request.inputs, rules).back();
  const Slack slack = Contract(*request.program, rules).of(position).when_read;
  for (Bounds& cell : cells) cell = widened(cell, slack);
  return cells;
}

std::vector<Interval> runs_that_overlap(BoundsRow row, const Bounds& value) {
  std::vector<Interval> runs;
  for (std::size_t at = 0; at < row.size(); ++at) {
    if (row[at].high < value.low || row[at].low > value.high) continue;
    const auto index = static_cast<float>(at);
    if (runs.empty() || runs.back().most + 1 < index) runs.push_back({index, index});
    runs.back().most = index;
  }
  return runs;
}

}  // namespace

std::vector<std::vector<std::uint64_t>> cells_by_sorted_row(const Program& program,
                                                            const Step& step) {
  const std::optional<Ranking> ranking = ranking_behind(program, step);
  if (!ranking || ranking->step->op == ArgMax) return {};
  const auto& [sort, places] = *ranking;
  // A view may show one place twice.
  std::vector<bool> is_shown(element_count(sort->shape));
  std::vector<std::vector<std::uint64_t>> rows(is_shown.size() / sort->shape.back());
  for (std::uint64_t cell = 0; cell < places.size(); ++cell) {
    if (!is_shown[places[cell]]) rows[places[cell] / sort->shape.back()].push_back(cell);
    is_shown[places[cell]] = true;
  }
  std::erase_if(rows, [](const auto& cells) { return cells.size() < 2; });
  return rows;
}

std::vector<std::vector<Interval>> candidate_indices(const Request& request, const Step& step,
                                                     const Rules& rules) {
  const std::optional<Ranking> ranking = ranking_behind(*request.program, step);
  if (!ranking) return {};
  const std::size_t length = request.program->terms_of(*ranking->step);
  if (ranking->places.size() * length > kMostComparisons) return {};
  const std::vector<Bounds> values =
      intervals_when_read(request, ranking->step->operands[0], rules);
  std::vector<Bounds> sorted(values.size());
  for (std::size_t start = 0; start < values.size(); start += length)
    bound_sorted(std::span(values).subspan(start, length),
                 std::span(sorted).subspan(start, length));

  std::vector<std::vector<Interval>> candidates;
  for (const std::uint64_t place : ranking->places) {
    // A maximum is the first of its sorted row.
    const std::uint64_t ranked = ranking->step->op == ArgMax ? place * length : place;
    candidates.push_back(runs_that_overlap(
        std::span(values).subspan(ranked - ranked % length, length), sorted[ranked]));
  }
  return candidates;
}

}  // namespace tensorlaws
