// Shrinks shapes: cuts rows out of tied axes, gives empty axes a row, and drops axes of size 0
// or 1.
#include <algorithm>
#include <bit>
#include <set>

#include "base/nat.h"
#include "engine/shrink/cuts.h"
#include "engine/shrink/search.h"
#include "engine/spec/spec.h"

namespace tensorlaws {
namespace {

/// Whether the earlier call has these axes too, with the same sizes.
bool is_mirrored(const Case& test, const Tied& tied) {
  if (test.after.empty()) return false;
  const auto shapes = all_shapes(test.request);
  const auto earlier = all_shapes(test.after.front().request);
  return std::ranges::all_of(tied, [&](const Axis& axis) {
    return axis.shape < earlier.size() && axis.position < earlier[axis.shape]->size() &&
           (*earlier[axis.shape])[axis.position] == (*shapes[axis.shape])[axis.position];
  });
}

/// A view keeps what it says of the axes that remain. The output's are counted from its end.
void follow_dropped_axes(const Request& before, const Tied& tied, Case& test) {
  std::optional<std::size_t> from_end;
  for (const auto& [shape, position] : tied) {
    if (shape >= before.inputs.size() ||
        test.request.inputs[shape].shape.size() == before.inputs[shape].shape.size())
      continue;
    from_end = before.inputs[shape].shape.size() - position;
    const auto view = test.layout.views.find(shape);
    if (view == test.layout.views.end() || position >= view->second.per_axis.size()) continue;
    view->second.per_axis.erase(view->second.per_axis.begin() +
                                static_cast<std::ptrdiff_t>(position));
  }
  if (!from_end || test.layout.output_views.empty()) return;
  const Specification specified = specify(test.request);
  for (auto& [output, view] : test.layout.output_views) {
    std::vector<AxisView>& axes = view.per_axis;
    if (specified && axes.size() == (*specified)[output].shape.size() + 1 &&
        *from_end <= axes.size())
      axes.erase(axes.end() - static_cast<std::ptrdiff_t>(*from_end));
  }
}

/// Changes these axes in the request alone, or if that does not work, in the earlier call too.
bool try_on_axes(Search& search, const Tied& tied, const std::function<void(Request&)>& change) {
  const auto try_on = [&](bool both) {
    return search.try_change([&](Case& candidate) {
      change(candidate.request);
      if (both) change(candidate.after.front().request);
      follow_dropped_axes(search.best().request, tied, candidate);
      search.refit(candidate);
    });
  };
  return try_on(false) || (is_mirrored(search.best(), tied) && try_on(true));
}

/// Keeps the window as far from the output's end as it was, for a fault that lies near that end.
void cut_with_window(Request& request, const ShapeGenerators& shapes, const Tied& tied,
                     const Cut& cut) {
  const Specification before = specify(request);
  cut_tied(request, tied, cut);
  if (before) shapes.refit(request);
  const Specification after = specify(request);
  if (!before || !after || !request.window) return;
  const std::uint64_t lost = oracle::nat::sub(cell_count(*before), cell_count(*after));
  request.window->base = oracle::nat::sub(request.window->base, lost);
  request.window->count = oracle::nat::sub(request.window->count, lost);
}

bool try_cut(Search& search, const Tied& tied, const Cut& cut) {
  const auto is_index = [](const Input& input) { return !is_float(input.type); };
  return try_on_axes(search, tied, [&](Request& request) { cut_tied(request, tied, cut); }) ||
         (search.best().request.window && search.try_change([&](Case& test) {
           cut_with_window(test.request, search.shapes(), tied, cut);
         })) ||
         (std::ranges::any_of(search.best().request.inputs, is_index) &&
          try_on_axes(search, tied, [&](Request& request) {
            cut_tied(request, tied, cut);
            follow_cut(request, cut);
          }));
}

/// Cuts every axis of one size, in both calls, for faults that need sizes to be equal.
void cut_all(Search& search, std::uint32_t size) {
  const auto cut_to = [size, is_refused = search.is_refused()](Request& request,
                                                               std::uint64_t less) {
    const Cut cut{static_cast<std::uint32_t>(less), size};
    for (const Axis& axis : axes_of_size(request, size, size, is_refused))
      cut_tied(request, {axis}, cut);
    follow_cut(request, cut);
  };
  for (std::uint64_t less = 1; less < std::min(size, 3U); ++less) {
    const auto change = [&](Case& candidate) {
      cut_to(candidate.request, less);
      for (Case& earlier : candidate.after) cut_to(earlier.request, less);
      search.refit(candidate);
    };
    if (search.try_change(change)) return;
  }
}

void cut_set(Search& search, const Tied& tied, std::uint32_t axis_size) {
  const auto take = [&](std::uint32_t from, std::uint32_t size) {
    if (!try_cut(search, tied, {from, from + size})) return false;
    axis_size -= size;
    return true;
  };
  if (axis_size == 1 || take(1, axis_size - 1) || take(0, axis_size - 1)) return;
  if (!can_cut(search.best().request, search.shapes(), tied, axis_size)) return;
  constexpr std::uint32_t kMostPlaces = 16;
  for (std::uint32_t size = std::bit_floor(axis_size - 1); size > 0; size /= 2) {
    while (size < axis_size && (take(axis_size - size, size) || take(0, size))) {
    }
    if (axis_size / size > kMostPlaces) continue;
    for (std::uint64_t from = size; from + size < axis_size;) {
      if (!take(from, size)) from += size;
    }
  }
}

/// An index that was past the end of the axis stays so with `moves_indices`.
void fill_tied(Request& request, const Tied& tied, std::uint32_t size, bool moves_indices) {
  const auto shapes = all_shapes(request);
  for (const auto& [shape, position] : tied) {
    const bool has_data =
        shape < request.inputs.size() && size_matches_shape(request.inputs[shape]);
    (*shapes[shape])[position] = size;
    if (has_data) request.inputs[shape].resize(element_count(*shapes[shape]));
  }
  for (Input& input : request.inputs) {
    if (!moves_indices || is_float(input.type)) continue;
    for (std::int64_t& index : input.indices())
      index = index < 0 ? index : std::max<std::int64_t>(index, size);
  }
}

/// Renumbers the axis arguments, so that they name the same axes once `dropped` is removed.
void renumber_axes(Request& request, std::int64_t dropped) {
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

/// A fault may need only a large output, which a column and a row make with far fewer values.
void spread_over_inputs(Search& search) {
  constexpr std::uint64_t kLeastElements = 1 << 12;
  const std::vector<Input>& inputs = search.best().request.inputs;
  if (search.is_refused() || inputs.size() != 2 || !is_float(inputs[1].type) ||
      data_size(inputs[0]) + data_size(inputs[1]) < kLeastElements)
    return;
  const Dims output = specify(search.best().request)->front().shape;
  if (output.size() < 2) return;
  Dims column = output;
  const Dims row{std::exchange(column.back(), 1)};
  if (element_count(column) + row.front() >= data_size(inputs[0]) + data_size(inputs[1])) return;
  for (const std::size_t tall : {0, 1}) {
    Case candidate = search.best();
    std::vector<Input>& spread = candidate.request.inputs;
    spread[tall] = {spread[tall].type, column, Seeded{"dense", 1}};
    spread[1 - tall] = {spread[1 - tall].type, row, Seeded{"dense", 2}};
    const Specification specified = specify(candidate.request);
    if (specified && specified->front().shape == output && search.offer(std::move(candidate)))
      return;
  }
}

void cut_axes(Search& search) {
  std::set<std::uint32_t, std::greater<>> sizes;
  for (const Dims* shape : all_shapes(search.best().request))
    sizes.insert(shape->begin(), shape->end());
  sizes.erase(0);
  for (const std::uint32_t size : sizes) {
    cut_all(search, size);
    for (const Tied& tied : tied_sets(search.best().request, size, size, search.is_refused())) {
      const auto shapes = all_shapes(search.best().request);
      const auto is_uncut = [&](Axis axis) { return (*shapes[axis.shape])[axis.position] == size; };
      if (std::ranges::all_of(tied, is_uncut)) cut_set(search, tied, size);
    }
  }
}

void fill_empty_axes(Search& search) {
  constexpr std::uint64_t kMostElements = 1 << 12;
  const auto fills = [&](const Tied& tied) {
    const auto shapes = all_shapes(search.best().request);
    for (const Axis& axis : tied) {
      Dims others = *shapes[axis.shape];
      std::erase(others, 0);
      if (element_count(others) > kMostElements) return false;
    }
    // A size of 1 broadcasts, so an invalid request may need 2 or 3 to stay invalid.
    for (std::uint32_t size = 1; size <= (search.is_refused() ? 3 : 1); ++size) {
      const auto try_with = [&](bool moves_indices) {
        return try_on_axes(
            search, tied, [&](Request& request) { fill_tied(request, tied, size, moves_indices); });
      };
      if (try_with(false) || (search.is_refused() && try_with(true))) return true;
    }
    return false;
  };
  while (std::ranges::any_of(tied_sets(search.best().request, 0, 0, search.is_refused()), fills)) {
  }
}

void drop_axes(Search& search) {
  const auto try_drop = [&](const Tied& tied, bool renumbers) {
    return try_on_axes(search, tied, [&](Request& candidate) {
      const auto shapes = all_shapes(candidate);
      for (const auto& [shape, position] : tied) {
        const auto at = static_cast<std::ptrdiff_t>(position);
        if (renumbers && shapes[shape] == &operand_shape(candidate)) renumber_axes(candidate, at);
        shapes[shape]->erase(shapes[shape]->begin() + at);
      }
    });
  };
  const bool has_axis = std::ranges::any_of(
      search.best().request.op->signature().parameters, [](const Parameter& parameter) {
        return parameter.type == ParameterType::Axis || parameter.type == ParameterType::Axes;
      });
  const auto drops = [&](const Tied& tied) {
    return try_drop(tied, false) || (has_axis && try_drop(tied, true));
  };
  while (std::ranges::any_of(tied_sets(search.best().request, 0, 1, search.is_refused()), drops)) {
  }
}

}  // namespace tensorlaws
