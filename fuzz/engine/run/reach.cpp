#include "engine/run/reach.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/spec/catalogue.h"

namespace tensorlaws {
namespace {

std::uint64_t bit_of(SizeClass one, SizeClass other) {
  return std::uint64_t{1} << (std::to_underlying(one) * kSizeClasses + std::to_underlying(other));
}

Reaches by_family(const Reaches& reaches) {
  constexpr std::size_t kMostApart = 4;
  if (reaches.size() <= kMostApart) return reaches;
  Reaches merged;
  for (const auto& [name, reach] : reaches) {
    const std::span ops = built_in_ops().all();
    const auto op = std::ranges::find(ops, name, &Spec::name);
    const bool has_own_names = op != ops.end() && (*op)->signature().dimensions == reach.names;
    merged[has_own_names ? (*op)->signature().family + " ops" : name].add(reach);
  }
  return merged;
}

}  // namespace

void Reach::add(const std::vector<std::string>& dimensions, const Dims& sizes,
                std::uint64_t elements) {
  // Beside a zero, any size costs nothing and shows little.
  if (element_count(sizes) == 0) return;
  const std::size_t count = sizes.size();
  if (names != dimensions)
    *this = {dimensions, sizes, sizes, std::vector<std::uint64_t>(count * count)};
  largest = std::max(largest, elements);
  for (std::size_t one = 0; one < count; ++one) {
    least[one] = std::min(least[one], sizes[one]);
    most[one] = std::max(most[one], sizes[one]);
    for (std::size_t other = 0; other < count; ++other) {
      met[one * count + other] |= bit_of(class_of_size(sizes[one]), class_of_size(sizes[other]));
    }
  }
}

void Reach::add(const Reach& other) {
  if (!other.has_cases()) return;
  if (names != other.names || !has_cases()) *this = other;
  largest = std::max(largest, other.largest);
  for (std::size_t at = 0; at < names.size(); ++at) {
    least[at] = std::min(least[at], other.least[at]);
    most[at] = std::max(most[at], other.most[at]);
  }
  std::ranges::transform(met, other.met, met.begin(), std::bit_or());
}

void Reach::reset() {
  std::ranges::fill(least, UINT32_MAX);
  std::ranges::fill(most, 0);
  std::ranges::fill(met, 0);
  largest = 0;
}

bool Reach::has_cases() const {
  const std::size_t count = names.size();
  return largest > 0 && least.size() == count && most.size() == count &&
         met.size() == count * count;
}

std::vector<std::vector<Reach::ClassOf>> Reach::never_sent() const {
  const auto have_met = [&](const ClassOf& one, const ClassOf& other) {
    return (met[one.dimension * names.size() + other.dimension] &
            bit_of(one.size_class, other.size_class)) != 0;
  };
  std::vector<std::vector<ClassOf>> missing;
  std::vector<ClassOf> sent;
  for (std::size_t at = 0; at < names.size() * kSizeClasses; ++at) {
    const ClassOf one{at / kSizeClasses, static_cast<SizeClass>(at % kSizeClasses)};
    if (have_met(one, one)) {
      sent.push_back(one);
    } else {
      missing.push_back({one});
    }
  }
  for (const ClassOf& one : sent) {
    for (const ClassOf& other : sent) {
      if (one.dimension < other.dimension && !have_met(one, other)) missing.push_back({one, other});
    }
  }
  return missing;
}

std::vector<ReachLine> describe_reach(const Reaches& reaches) {
  std::vector<ReachLine> lines;
  for (const auto& [ops, reach] : by_family(reaches)) {
    if (!reach.has_cases() || reach.names.empty()) continue;
    std::vector<std::string> ranges;
    for (std::size_t at = 0; at < reach.names.size(); ++at) {
      ranges.push_back(fmt::format("{} {}", reach.names[at], fmt::group_digits(reach.least[at])));
      if (reach.most[at] > reach.least[at])
        ranges.back() += fmt::format(" to {}", fmt::group_digits(reach.most[at]));
    }
    ReachLine& line =
        lines.emplace_back(ReachLine{ops, fmt::to_string(fmt::join(ranges, ", ")), reach.largest});
    for (const std::vector<Reach::ClassOf>& classes : reach.never_sent()) {
      const auto [dimension, size_class] = classes.front();
      const Dimension range{
          "", {}, reach.least[dimension], std::max(reach.least[dimension], reach.most[dimension])};
      if (classes.size() == 1 && !least_in_class(range, size_class)) continue;
      std::vector<std::string> parts;
      parts.reserve(classes.size());
      for (const Reach::ClassOf& one : classes)
        parts.push_back(fmt::format("{} {}", reach.names[one.dimension],
                                    kSizeClassNames[std::to_underlying(one.size_class)]));
      line.never_sent.push_back(fmt::to_string(fmt::join(parts, " with ")));
    }
  }
  return lines;
}

}  // namespace tensorlaws
