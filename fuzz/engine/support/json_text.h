// JSON text to a tree, without the losses of nlohmann's own builder.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string_view>

namespace tensorlaws {

inline constexpr std::size_t kMaxNesting = 16;

/// The objects, arrays and keys that a tree may hold at once. Each takes up to a hundred bytes.
inline constexpr std::size_t kMaxTreeNodes = 1 << 21;

/// A list at the top level whose items are handed over one by one, and left out of the tree.
struct StreamedList {
  std::string_view key;
  std::function<void(const nlohmann::json& root_so_far, const nlohmann::json& item)> take;
};

/// Throws a UserError, which names the place, for bad syntax, a repeated key or a limit. Each
/// number in the tree narrows to the value that is nearest to its text, in float32 and in any
/// narrower type, and `-0` keeps its sign.
nlohmann::json parse_json(std::string_view text, const StreamedList& streamed = {});

}  // namespace tensorlaws
