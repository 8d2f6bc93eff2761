// The sets of axes that an op may tie together, such as the shared axis of a product's operands.
// The shrinker does not know the op, so it tries them, and the oracle rules out those that make no
// sense.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/spec/request.h"

namespace tensorlaws {

/// Pointers to the inputs' shapes, then to the arguments that are shapes.
template <class AnyRequest>
auto all_shapes(AnyRequest& request) {
  std::vector<decltype(&request.inputs[0].shape)> shapes;
  shapes.reserve(request.inputs.size() + request.arguments.size());
  for (auto& input : request.inputs) shapes.push_back(&input.shape);
  for (auto& [name, argument] : request.arguments) {
    if (auto* shape = std::get_if<Dims>(&argument)) shapes.push_back(shape);
  }
  return shapes;
}

/// An axis of one of `all_shapes`.
struct Axis {
  std::size_t shape;
  std::size_t position;

  auto operator<=>(const Axis&) const = default;
};
using Tied = std::vector<Axis>;

/// The axes whose size is from `least` to `most`, in order. A request that `is_refused` may have
/// any rank, and only its first few axes count.
std::vector<Axis> axes_of_size(const Request& request, std::uint32_t least, std::uint32_t most,
                               bool is_refused);

/// The ways to take at most one of those axes from each shape, the largest sets first. That is all
/// of them where they are few, and otherwise the likely ones.
std::vector<Tied> tied_sets(const Request& request, std::uint32_t least, std::uint32_t most,
                            bool is_refused);

}  // namespace tensorlaws
