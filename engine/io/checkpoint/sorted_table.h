#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace graft {

/// The content of a LevelDB-style table, which is the form of a checkpoint's index and of a V1 checkpoint.
using SortedTable = std::map<std::string, std::string, std::less<>>;

/// Verifies every block's checksum.
SortedTable decode_table(std::string_view file);
std::string encode_table(const SortedTable& table);

/// A table that is too large to decode whole. A search reads one block, and verifies its checksum.
class LargeTable {
 public:
  /// The bytes must outlive it.
  explicit LargeTable(std::string_view file);
  std::optional<std::string> find(std::string_view key) const;

 private:
  std::string_view file_;
  /// Where each block lies, by a key that none of its own comes after.
  SortedTable blocks_;
};

}  // namespace graft
