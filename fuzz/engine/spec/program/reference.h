// A reference gives a program for each choice of its named dimensions.
#pragma once

#include <algorithm>
#include <expected>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/spec/program/program.h"
#include "engine/spec/request.h"

namespace tensorlaws {

/// The sizes that it may have are numbered from the least up.
struct Dimension {
  std::string name;
  /// In increasing order. If there are none, the three numbers below give a range.
  Dims listed;
  std::uint32_t least = 1;
  std::uint32_t most = UINT32_MAX;
  std::uint32_t step = 1;

  std::uint64_t choices() const {
    return listed.empty() ? (most - least) / step + 1ULL : listed.size();
  }
  std::uint32_t size(std::uint64_t number) const {
    return listed.empty() ? least + number * step : listed[number];
  }
  /// Of the greatest size up to this one, or else of the least.
  std::uint64_t number_of(std::uint32_t size) const;

  // The nearest size on that side, or else on the other.
  std::uint32_t at_most(std::uint32_t wanted) const { return size(number_of(wanted)); }
  std::uint32_t at_least(std::uint32_t wanted) const {
    return at_most(wanted) >= wanted ? at_most(wanted)
                                     : size(std::min(number_of(wanted) + 1, choices() - 1));
  }
};

/// Or why the reference does not take these sizes.
using Traced = std::expected<std::shared_ptr<const Program>, std::string>;

/// One cell, as the user's own code computes it.
struct ReferenceValue {
  float in_float64 = 0;
  float in_own_types = 0;
};

class Reference {
 public:
  struct Description {
    /// For people.
    std::string label;
    std::vector<Dimension> dimensions;
    /// A size for each dimension, which together the reference takes.
    Dims example;
  };

  explicit Reference(Description description) : description_(std::move(description)) {}
  virtual ~Reference() = default;

  const Description& description() const { return description_; }

  /// Remembers the recent answers. Any thread may call it.
  Traced program_for(const Dims& sizes) const;

  /// The request's size of each dimension, if it has just these and they are allowed.
  std::optional<Dims> sizes_in(const Request& request) const;

  /// Runs the reference itself on the request's inputs. If that raises an error, gives its text.
  virtual std::expected<ReferenceValue, std::string> run(const Request& request, std::size_t output,
                                                         std::uint64_t cell) const = 0;

 protected:
  /// Gives a well-formed program, or throws a UserError.
  virtual Traced trace(const Dims& sizes) const = 0;

 private:
  Description description_;
  mutable std::mutex mutex_;
  mutable std::map<Dims, Traced> remembered_;
  mutable std::size_t remembered_bytes_ = 0;
};

}  // namespace tensorlaws
