// The sizes that an op's decided cases had.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/generate/size_classes.h"

namespace tensorlaws {

struct Reach {
  /// Of the dimensions. The next two have an item for each.
  std::vector<std::string> names;
  Dims least;
  Dims most;
  /// For each ordered pair of dimensions, a bit for each pair of classes that met.
  std::vector<std::uint64_t> met;
  /// The elements of the largest tensor.
  std::uint64_t largest = 0;

  void add(const std::vector<std::string>& dimensions, const Dims& sizes, std::uint64_t elements);
  /// A record of other dimensions replaces this one.
  void add(const Reach& other);
  void reset();

  /// False before the first case, and for a record that was damaged in its file.
  bool has_cases() const;

  struct ClassOf {
    std::size_t dimension;
    SizeClass size_class;
  };

  /// Each class that no case had, and then each pair of the others that none had together.
  std::vector<std::vector<ClassOf>> never_sent() const;
};

/// By the op's name.
using Reaches = std::map<std::string, Reach, std::less<>>;

/// For people. Many ops are merged by their families.
struct ReachLine {
  std::string ops;
  /// "m 1 to 4,097, k 64"
  std::string ranges;
  std::uint64_t largest;
  /// "m long with k tiny". A class beyond the range goes without saying.
  std::vector<std::string> never_sent;
};

std::vector<ReachLine> describe_reach(const Reaches& reaches);

}  // namespace tensorlaws
