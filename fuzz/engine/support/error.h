#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace tensorlaws {

/// Something that the user can fix, such as bad usage or a bad file. It ends in exit status 2.
class UserError : public std::runtime_error {
 public:
  template <class... Args>
  explicit UserError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace tensorlaws
