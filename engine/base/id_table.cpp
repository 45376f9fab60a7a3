#include "engine/base/id_table.h"

#include <bit>
#include <utility>

namespace graft {

void IdTable::insert(uint64_t hash, uint32_t id) {
  reserve(++size_);
  put({static_cast<uint32_t>(hash), id});
}

void IdTable::put(Entry entry) {
  size_t place = home_of(entry.hash);
  while (entries_[place].id != no_id) place = after(place);
  entries_[place] = entry;
}

void IdTable::erase(uint64_t hash, uint32_t id) {
  size_t gap = home_of(static_cast<uint32_t>(hash));
  while (entries_[gap].id != id) gap = after(gap);
  // A search stops at a gap, so the entries that had to pass this place move back into it.
  const size_t mask = entries_.size() - 1;
  for (size_t place = after(gap); entries_[place].id != no_id; place = after(place)) {
    if (((place - home_of(entries_[place].hash)) & mask) < ((place - gap) & mask)) continue;
    entries_[std::exchange(gap, place)] = entries_[place];
  }
  entries_[gap] = {};
  --size_;
}

void IdTable::reserve(size_t count) {
  if (2 * count <= entries_.size()) return;
  for (const Entry entry : std::exchange(entries_, std::vector<Entry>(std::bit_ceil(2 * count)))) {
    if (entry.id != no_id) put(entry);
  }
}

}  // namespace graft
