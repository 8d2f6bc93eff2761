// Shrinks shapes without knowing the op. Axes that it ties together have one extent, so every set
// of equal axes is tried, and the oracle rules out the sets that make no sense.
#include <algorithm>
#include <bit>
#include <set>

#include "base/nat.h"
#include "ops/op.h"
#include "shrink/search.h"

namespace tensorlaws {
namespace {

/// An axis of one of `shapes_of`.
struct Axis {
  std::size_t shape;
  std::size_t position;

  auto operator<=>(const Axis&) const = default;
};
using Tied = std::vector<Axis>;

/// Positions `from` up to `to` along an axis.
struct Cut {
  std::uint32_t from;
  std::uint32_t to;
};

/// Past this rank a request is refused whatever its extents, and the sets of axes are too many.
constexpr std::size_t kMaxTiedRank = 6;

/// The inputs' shapes, then the arguments'.
template <class Request>
auto shapes_of(Request& request) {
  std::vector<decltype(&request.inputs[0].shape)> shapes;
  shapes.reserve(request.inputs.size() + request.arguments.size());
  for (auto& input : request.inputs) shapes.push_back(&input.shape);
  for (auto& [name, argument] : request.arguments) {
    if (auto* shape = std::get_if<Dims>(&argument)) shapes.push_back(shape);
  }
  return shapes;
}

/// Every way to take at most one axis that `fits` from each shape, the largest sets first.
template <class Fits>
std::vector<Tied> tied_sets(const Case& request, const Fits& fits) {
  std::vector<Tied> sets{{}};
  const auto shapes = shapes_of(request);
  for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
    const std::size_t without = sets.size();
    for (std::size_t at = 0; at < std::min(shapes[shape]->size(), kMaxTiedRank); ++at) {
      for (std::size_t set = 0; set < without && fits((*shapes[shape])[at]); ++set) {
        sets.emplace_back(Tied(sets[set])).push_back({shape, at});
      }
    }
  }
  sets.erase(sets.begin());
  std::ranges::sort(sets, std::greater(),
                    [](const Tied& tied) { return std::pair(tied.size(), tied); });
  return sets;
}

void cut_input(Input& input, std::size_t axis, const Cut& cut) {
  const std::uint64_t count = element_count(input.shape);
  const std::uint64_t extent = input.shape[axis];
  const std::uint64_t inner = element_count(
      Dims(input.shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, input.shape.end()));
  input.shape[axis] -= cut.to - cut.from;
  std::visit(
      [&](auto& data) {
        if (data.size() != count) {  // A miscounted input stays miscounted.
          const std::uint64_t left = element_count(input.shape);
          data.resize(data.size() > count ? left + 1 : 0);
          return;
        }
        std::size_t kept = 0;
        for (std::size_t line = 0; line < data.size(); line += extent * inner) {
          for (std::size_t at = 0; at < cut.from * inner; ++at) data[kept++] = data[line + at];
          for (std::size_t at = cut.to * inner; at < extent * inner; ++at) {
            data[kept++] = data[line + at];
          }
        }
        data.resize(kept);
      },
      input.data);
}

void cut_tied(Case& request, const Tied& tied, const Cut& cut) {
  const auto shapes = shapes_of(request);
  for (const auto& [shape, position] : tied) {
    if (shape < request.inputs.size()) {
      cut_input(request.inputs[shape], position, cut);
    } else {
      (*shapes[shape])[position] -= cut.to - cut.from;
    }
  }
}

/// Makes entries follow a cut in the axis that they index.
void follow_cut(Case& request, const Cut& cut) {
  for (Input& input : request.inputs) {
    auto* entries = std::get_if<Entries>(&input.data);
    if (entries == nullptr) continue;
    for (std::int64_t& entry : *entries) {
      if (entry < cut.from) continue;
      entry = entry >= cut.to ? entry - (cut.to - cut.from) : 0;
    }
  }
}

/// Whether the earlier call has these axes too, with the same extents.
bool is_mirrored(const Case& request, const Tied& tied) {
  if (request.after.empty()) return false;
  const auto shapes = shapes_of(request);
  const auto earlier = shapes_of(request.after.front());
  return std::ranges::all_of(tied, [&](const Axis& axis) {
    return axis.shape < earlier.size() && axis.position < earlier[axis.shape]->size() &&
           (*earlier[axis.shape])[axis.position] == (*shapes[axis.shape])[axis.position];
  });
}

/// Changes these axes of the request, and failing that, of the earlier call too.
bool try_on_axes(Search& search, const Tied& tied, const std::function<void(Case&)>& change) {
  const auto try_on = [&](bool both) {
    return search.try_change([&](Case& candidate) {
      change(candidate);
      if (both) change(candidate.after.front());
      search.refit(candidate);
    });
  };
  return try_on(false) || (is_mirrored(search.best(), tied) && try_on(true));
}

/// Keeps the window as far from the output's end as it was, for a fault that lies near that end.
void cut_with_window(Case& request, const Tied& tied, const Cut& cut) {
  const Specification before = request.op->specify(request);
  cut_tied(request, tied, cut);
  if (before) request.op->refit(request);
  const Specification after = request.op->specify(request);
  if (!before || !after || !request.window) return;
  const std::uint64_t lost =
      oracle::nat::sub(element_count(before->shape), element_count(after->shape));
  request.window->base = oracle::nat::sub(request.window->base, lost);
  request.window->count = oracle::nat::sub(request.window->count, lost);
}

bool try_cut(Search& search, const Tied& tied, const Cut& cut) {
  const auto is_index = [](const Input& input) {
    return std::holds_alternative<Entries>(input.data);
  };
  return try_on_axes(search, tied, [&](Case& request) { cut_tied(request, tied, cut); }) ||
         (search.best().window &&
          search.try_change([&](Case& request) { cut_with_window(request, tied, cut); })) ||
         (std::ranges::any_of(search.best().inputs, is_index) &&
          try_on_axes(search, tied, [&](Case& request) {
            cut_tied(request, tied, cut);
            follow_cut(request, cut);
          }));
}

/// Cuts every axis of one extent, in both calls, for faults that need extents to be equal.
void cut_all(Search& search, std::uint32_t extent) {
  const auto cut_to = [extent](Case& request, std::uint64_t less) {
    const Cut cut{static_cast<std::uint32_t>(less), extent};
    for (const Tied& tied : tied_sets(request, [&](std::uint32_t n) { return n == extent; })) {
      if (tied.size() == 1) cut_tied(request, tied, cut);
    }
    follow_cut(request, cut);
  };
  for (std::uint64_t less = 1; less < std::min(extent, 3U); ++less) {
    const auto change = [&](Case& candidate) {
      cut_to(candidate, less);
      for (Case& earlier : candidate.after) cut_to(earlier, less);
      search.refit(candidate);
    };
    if (search.try_change(change)) return;
  }
}

/// Whether cutting these axes together leaves a request of the same standing at all.
bool can_cut(const Case& request, const Tied& tied, std::uint32_t extent) {
  const Specification before = request.op->specify(request);
  if (!before) return true;
  Case candidate = request;
  const Cut cut{extent - 1, extent};
  cut_tied(candidate, tied, cut);
  follow_cut(candidate, cut);
  request.op->refit(candidate);
  return request.op->specify(candidate).has_value();
}

void cut_set(Search& search, const Tied& tied, std::uint32_t extent) {
  const auto take = [&](std::uint32_t from, std::uint32_t size) {
    if (!try_cut(search, tied, {from, from + size})) return false;
    extent -= size;
    return true;
  };
  if (take(0, extent) || extent == 1 || take(1, extent - 1) || take(0, extent - 1)) return;
  if (!can_cut(search.best(), tied, extent)) return;
  constexpr std::uint32_t kMostPlaces = 16;
  for (std::uint32_t size = std::bit_floor(extent - 1); size > 0; size /= 2) {
    while (size < extent && (take(extent - size, size) || take(0, size))) {
    }
    if (extent / size > kMostPlaces) continue;
    for (std::uint64_t from = size; from + size < extent;) {
      if (!take(from, size)) from += size;
    }
  }
}

/// Before an axis of the operand is dropped: makes the arguments go on naming the same others.
void renumber_axes(Case& request, std::int64_t dropped) {
  const std::int64_t from_the_end = dropped - std::ssize(operand_shape(request));
  const auto renumber = [&](std::int64_t& axis) {
    if (axis > dropped) --axis;
    if (axis < from_the_end) ++axis;
  };
  for (auto& [name, argument] : request.arguments) {
    const ParameterType type = request.op->signature().type_of(name);
    if (type == ParameterType::Axis) renumber(std::get<std::int64_t>(argument));
    if (type != ParameterType::Axes) continue;
    auto& axes = std::get<Integers>(argument);
    std::erase_if(axes, [&](std::int64_t axis) { return axis == dropped || axis == from_the_end; });
    std::ranges::for_each(axes, renumber);
  }
}

}  // namespace

void cut_axes(Search& search) {
  std::set<std::uint32_t, std::greater<>> extents;
  for (const Dims* shape : shapes_of(search.best())) extents.insert(shape->begin(), shape->end());
  extents.erase(0);
  for (const std::uint32_t extent : extents) {
    cut_all(search, extent);
    for (const Tied& tied :
         tied_sets(search.best(), [&](std::uint32_t n) { return n == extent; })) {
      const auto shapes = shapes_of(search.best());
      const auto is_uncut = [&](Axis axis) {
        return (*shapes[axis.shape])[axis.position] == extent;
      };
      if (std::ranges::all_of(tied, is_uncut)) cut_set(search, tied, extent);
    }
  }
}

void drop_axes(Search& search) {
  const auto try_drop = [&](const Tied& tied, bool renumbers) {
    return try_on_axes(search, tied, [&](Case& candidate) {
      const auto shapes = shapes_of(candidate);
      for (const auto& [shape, position] : tied) {
        const auto at = static_cast<std::ptrdiff_t>(position);
        if (renumbers && shapes[shape] == &operand_shape(candidate)) renumber_axes(candidate, at);
        shapes[shape]->erase(shapes[shape]->begin() + at);
      }
    });
  };
  const bool has_axis =
      std::ranges::any_of(search.best().op->signature().parameters, [](const Parameter& parameter) {
        return parameter.type == ParameterType::Axis || parameter.type == ParameterType::Axes;
      });
  const auto drops = [&](const Tied& tied) {
    return try_drop(tied, false) || (has_axis && try_drop(tied, true));
  };
  while (std::ranges::any_of(tied_sets(search.best(), [](std::uint32_t n) { return n <= 1; }),
                             drops)) {
  }
}

}  // namespace tensorlaws
