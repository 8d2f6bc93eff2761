#include "storage/storage.h"

#include "storage/model.h"
#include "storage/refinement.h"

namespace tensorlaws::oracle::storage {

bool bounds(Nat d, Nat n) { return d <= 20 && 0 < n && n <= model::capacity(d); }

std::pair<Nat, Nat> depth_seek(Nat fuel, Nat n, Nat depth, Nat capacity, bool done) {
  if (fuel == 0 || done) return {depth, capacity};
  const Nat next = capacity + capacity;
  return depth_seek(fuel - 1, n, depth + 1, next, n <= next);
}

Result<Storage> new_(U32 n, F32 value) {
  if (n == 0) return Storage{};
  if (n > 1048576) return Fail(Error::TooLarge);
  const Nat d = depth_seek(20, n, 0, 1, n <= 1).first;
  if (!bounds(d, n)) return Fail(Error::TooLarge);
  return Storage{Owned{d, n, array::new_(d, value)}};
}

bool index_matches(Nat d, Nat n, U32 i) {
  const Nat offset = model::offset(d, refinement::route(d, i));
  return offset == i && offset < n;
}

Result<F32> get(const Storage& storage, U32 i) {
  if (!storage || i >= storage->length) return Fail(Error::OutOfBounds);
  if (!index_matches(storage->depth, storage->length, i)) return Fail(Error::InvalidIndex);
  return array::get(storage->array, i);
}

Result<void> set(Storage& storage, U32 i, F32 value) {
  if (!storage || i >= storage->length) return Fail(Error::OutOfBounds);
  if (!index_matches(storage->depth, storage->length, i)) return Fail(Error::InvalidIndex);
  storage->array = array::set(std::move(storage->array), i, value);
  return {};
}

Nat length(const Storage& storage) { return storage ? storage->length : 0; }

}  // namespace tensorlaws::oracle::storage
