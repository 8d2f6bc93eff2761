// storage/main.bend: a balanced array with a length, and checked access to it.
#pragma once

#include <optional>
#include <utility>

#include "base/array.h"
#include "base/f32_type.h"
#include "base/result.h"

namespace tensorlaws::oracle::storage {

/// Storage.Owned
struct Owned {
  Nat depth;
  Nat length;
  Array<F32> array;
};

/// Storage.Storage: no value is `Empty`.
using Storage = std::optional<Owned>;

/// Storage.bounds
bool bounds(Nat d, Nat n);

/// Storage.depth_seek: the first depth, and its capacity, that holds `n` words.
std::pair<Nat, Nat> depth_seek(Nat fuel, Nat n, Nat depth, Nat capacity, bool done);

/// Storage.new
Result<Storage> new_(U32 n, F32 value);

/// Storage.index_matches
bool index_matches(Nat d, Nat n, U32 i);

/// Storage.get
Result<F32> get(const Storage& storage, U32 i);

/// Storage.set
Result<void> set(Storage& storage, U32 i, F32 value);

/// Storage.length
Nat length(const Storage& storage);

}  // namespace tensorlaws::oracle::storage
