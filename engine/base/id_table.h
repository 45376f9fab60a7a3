#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace graft {

/// Finds ids by the hash of a key that their owner keeps. It is one flat array of eight bytes an entry, where
/// std::unordered_map costs an allocation and several cache misses for each.
class IdTable {
 public:
  /// The first id under this hash for which `has_key` holds.
  template <typename HasKey>
  std::optional<uint32_t> find(uint64_t hash, const HasKey& has_key) const {
    if (entries_.empty()) return std::nullopt;
    const auto short_hash = static_cast<uint32_t>(hash);
    for (size_t place = home_of(short_hash); entries_[place].id != no_id; place = after(place)) {
      if (entries_[place].hash == short_hash && has_key(entries_[place].id)) return entries_[place].id;
    }
    return std::nullopt;
  }
  void insert(uint64_t hash, uint32_t id);
  /// The id must be there, under this hash.
  void erase(uint64_t hash, uint32_t id);
  void reserve(size_t count);
  size_t size() const { return size_; }

 private:
  static constexpr uint32_t no_id = UINT32_MAX;
  struct Entry {
    uint32_t hash = 0;
    uint32_t id = no_id;
  };

  size_t home_of(uint32_t hash) const { return hash & (entries_.size() - 1); }
  size_t after(size_t place) const { return (place + 1) & (entries_.size() - 1); }
  void put(Entry entry);

  /// A power of two long, and at most half full.
  std::vector<Entry> entries_;
  size_t size_ = 0;
};

}  // namespace graft
