#include "engine/spec/program/reference.h"

#include <algorithm>

namespace tensorlaws {
namespace {

constexpr std::size_t kMostRememberedBytes = std::size_t{1} << 27U;

std::size_t bytes_in(const Traced& traced) {
  std::size_t bytes = sizeof(Step);
  if (!traced) return bytes + traced.error().size();
  for (const Step& step : (*traced)->steps)
    bytes += 2 * sizeof(Step) + step.values.size() * sizeof(double);
  return bytes;
}

}  // namespace

std::uint64_t Dimension::number_of(std::uint32_t size) const {
  if (listed.empty()) return (std::clamp(size, least, most) - least) / step;
  return std::max<std::ptrdiff_t>(std::ranges::upper_bound(listed, size) - listed.begin(), 1) - 1;
}

Traced Reference::program_for(const Dims& sizes) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = remembered_.find(sizes); found != remembered_.end()) return found->second;
  Traced traced = trace(sizes);
  if (const std::string why = traced ? why_too_large(**traced) : ""; !why.empty())
    traced = std::unexpected("its program is too large: " + why);
  if (remembered_bytes_ > kMostRememberedBytes) {
    remembered_.clear();
    remembered_bytes_ = 0;
  }
  remembered_bytes_ += bytes_in(traced);
  remembered_.emplace(sizes, traced);
  return traced;
}

std::optional<Dims> Reference::sizes_in(const Request& request) const {
  if (request.arguments.size() != description_.dimensions.size()) return std::nullopt;
  Dims sizes;
  for (const Dimension& dimension : description_.dimensions) {
    if (!request.arguments.contains(dimension.name)) return std::nullopt;
    sizes.push_back(request.argument<std::int64_t>(dimension.name));
    if (dimension.at_most(sizes.back()) != sizes.back()) return std::nullopt;
  }
  return sizes;
}

}  // namespace tensorlaws
