#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "case/case.h"

namespace tensorlaws {

/// A buffer between two guards of poison words. A write to a guard is seen afterwards. A read of
/// one gives poison, and stops the process under AddressSanitizer or where the guard is a fence.
class Guarded {
 public:
  /// Every word of the buffer starts as `poison` too.
  Guarded(std::size_t elements, std::size_t element_size, const Schedule& schedule,
          std::uint32_t poison);
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded();

  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(data_.data()), data_.size() / sizeof(T)};
  }

  /// The element at which a guard has changed, counted from the buffer's start.
  std::optional<std::int64_t> breach() const;

 private:
  std::span<std::byte> allocate(std::size_t bytes, const Schedule& schedule,
                                std::size_t offset_bytes);
  void seal(bool sealed) const;

  std::size_t element_size_;
  std::uint32_t poison_;
  std::shared_ptr<std::byte> memory_;
  /// The guards and the data between them.
  std::span<std::byte> whole_;
  std::span<std::byte> data_;
};

}  // namespace tensorlaws
