#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "campaign/page.h"
#include "engine/support/text.h"

namespace tensorlaws {
namespace {

/// Distinguishable with most kinds of colour blindness.
constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                              "#56b4e9", "#d55e00", "#888888"};

constexpr double kLeft = 56;
constexpr double kTop = 10;
constexpr double kWidth = 480;
constexpr double kHeight = 200;

using Series = std::map<std::string, std::vector<std::pair<double, Coverage>>>;

/// Each harness's samples on one clock, which stands still while no campaign runs.
Series series_of(const std::vector<RunRecord>& runs) {
  Series series;
  double idle = 0;
  double busy_until = 0;
  for (const RunRecord& run : runs) {
    idle += std::max(run.started - busy_until, 0.0);
    busy_until = std::max(busy_until, run.started + run.seconds);
    for (const Sample& sample : run.timeline) {
      for (const auto& [harness, coverage] : sample.coverage) {
        series[harness].emplace_back(run.started - idle + sample.seconds, coverage);
      }
    }
  }
  for (auto& [harness, points] : series) {
    std::ranges::sort(points, {}, [](const auto& point) { return point.first; });
  }
  return series;
}

std::string format_chart(const Series& series, std::uint64_t Coverage::* measure,
                         std::string_view title) {
  double end = 1;
  std::uint64_t top = 1;
  for (const auto& [harness, points] : series) {
    end = std::max(end, points.back().first);
    for (const auto& [time, coverage] : points) top = std::max(top, coverage.*measure);
  }
  std::string svg;
  for (const double part : {0.0, 0.5, 1.0}) {
    svg += fmt::format(
        R"(<path d="M{0} {1}h{2}" stroke="#8885"/><text x="{3}" y="{4}" text-anchor="end">{5:.0f}</text>)"
        R"(<text x="{6}" y="{7}" text-anchor="middle">{8}</text>)",
        kLeft, kTop + kHeight * (1 - part), kWidth, kLeft - 6, kTop + kHeight * (1 - part) + 4,
        static_cast<double>(top) * part, kLeft + kWidth * part, kTop + kHeight + 18,
        show_time(end * part));
  }
  std::size_t colour = 0;
  for (const auto& [harness, points] : series) {
    std::string path =
        fmt::format("M{:.1f} {}", kLeft + kWidth * points.front().first / end, kTop + kHeight);
    std::uint64_t best = 0;
    for (const auto& [time, coverage] : points) {
      if (coverage.*measure <= best) continue;
      best = coverage.*measure;
      path +=
          fmt::format("H{:.1f}V{:.1f}", kLeft + kWidth * time / end,
                      kTop + kHeight * (1 - static_cast<double>(best) / static_cast<double>(top)));
    }
    svg += fmt::format(
        R"(<path d="{}H{}" fill="none" stroke="{}" stroke-width="2"><title>{}: {}</title></path>)",
        path, kLeft + kWidth, kColours[colour++ % kColours.size()], escape_markup(harness), best);
  }
  return fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg role="img" width="{1}" height="{2}" viewBox="0 0 {1} {2}">{3}</svg></figure>)",
      title, kLeft + kWidth + 30, kTop + kHeight + 26, svg);
}

}  // namespace

std::string format_coverage(const std::vector<RunRecord>& runs) {
  const Series series = series_of(runs);
  std::string unguided =
      std::ranges::all_of(runs, &RunRecord::guided)
          ? ""
          : "<p>Cases came from the seeded generator, with no coverage guidance.</p>";
  if (series.empty()) return unguided;
  std::string legend;
  std::size_t colour = 0;
  for (const auto& [harness, points] : series) {
    legend += fmt::format(R"(<span style="color:{}">&#9632;</span> {} &ensp;)",
                          kColours[colour++ % kColours.size()], escape_markup(harness));
  }
  return unguided +
         fmt::format(
             R"(<h2>Coverage over time</h2><p>{}</p><div class="row">{}{}</div>)", legend,
             format_chart(series, &Coverage::edges, "Edges of code that each harness has reached"),
             format_chart(series, &Coverage::features,
                          "Features: edges by count, and traits of cases"));
}

}  // namespace tensorlaws
