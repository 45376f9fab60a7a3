#pragma once

#include <map>
#include <string>
#include <string_view>

namespace graft {

/// The content of a LevelDB-style table, which is the form of a checkpoint's index.
using SortedTable = std::map<std::string, std::string, std::less<>>;

/// Verifies every block's checksum.
SortedTable decode_table(std::string_view file);
std::string encode_table(const SortedTable& table);

}  // namespace graft
