#include "engine/io/checkpoint/sorted_table.h"

#include <snappy.h>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/wire/checksum.h"
#include "engine/io/wire/read_limits.h"
#include "engine/io/wire/wire.h"

namespace graft {
namespace {

constexpr size_t table_footer_size = 48;
/// A compression byte and a checksum.
constexpr size_t block_trailer_size = 5;

class TableDecoder {
 public:
  /// `subject` is what messages call the file, and `limit` the most bytes to decode.
  TableDecoder(std::string_view file, std::string_view subject, int64_t limit)
      : file_(file), subject_(subject), limit_(limit), budget_(limit) {}

  SortedTable list_blocks() {
    if (file_.empty()) fail("the file is empty");
    if (file_.size() < table_footer_size || !has_table_footer(file_))
      fail("{} is truncated, or is not of a checkpoint", subject_);
    std::string_view footer = file_.substr(file_.size() - table_footer_size);
    // The first handle is that of the meta index, which is empty.
    take_number(footer);
    take_number(footer);
    SortedTable blocks;
    add_block(footer, blocks);
    return blocks;
  }

  void add_block(std::string_view handle, SortedTable& table) { read_entries(read_block(handle), table); }

 private:
  uint64_t take_number(std::string_view& bytes) const {
    const std::optional<uint64_t> number = take_varint(bytes);
    if (!number) fail("{} is damaged: a number does not end", subject_);
    return *number;
  }

  void spend(uint64_t bytes) {
    if (bytes > budget_) fail("{} expands beyond the limit of {}", subject_, byte_count(limit_));
    budget_ -= bytes;
  }

  std::string read_block(std::string_view handle) {
    const uint64_t offset = take_number(handle);
    const uint64_t size = take_number(handle);
    const size_t end = file_.size() - block_trailer_size;
    if (offset > end || size > end - offset) fail("{} is damaged: a block lies outside the file", subject_);
    if (!checksums_match(masked_crc(file_.substr(offset, size + 1)), fixed32_at(file_, offset + size + 1))) {
      fail("bad checksum: {} is damaged in the block at byte {}", subject_, offset);
    }
    const std::string_view stored = file_.substr(offset, size);
    spend(size);
    if (file_[offset + size] == 0) return std::string(stored);
    size_t length = 0;
    std::string block;
    if (file_[offset + size] == 1 && snappy::GetUncompressedLength(stored.data(), stored.size(), &length)) {
      spend(length);
      // Checked first, so that a false length allocates nothing.
      if (snappy::IsValidCompressedBuffer(stored.data(), stored.size()) &&
          snappy::Uncompress(stored.data(), stored.size(), &block))
        return block;
    }
    fail("{} is damaged: the block at byte {} cannot be decompressed", subject_, offset);
  }

  void read_entries(std::string_view block, SortedTable& table) {
    constexpr size_t word = sizeof(uint32_t);
    const uint64_t restarts = block.size() < word ? 0 : fixed32_at(block, block.size() - word);
    if ((restarts + 1) * word > block.size()) fail("{} is damaged: a block is too short", subject_);
    block.remove_suffix((restarts + 1) * word);
    for (std::string key; !block.empty();) {
      const uint64_t shared = take_number(block);
      const uint64_t suffix = take_number(block);
      const uint64_t length = take_number(block);
      if (shared > key.size() || suffix > block.size() || length > block.size() - suffix) {
        fail("{} is damaged: an entry lies outside its block", subject_);
      }
      key.resize(shared);
      key += block.substr(0, suffix);
      spend(key.size() + sizeof(SortedTable::value_type));
      table.emplace_hint(table.end(), key, block.substr(suffix, length));
      block.remove_prefix(suffix + length);
    }
  }

  std::string_view file_;
  std::string_view subject_;
  int64_t limit_;
  uint64_t budget_;
};

/// Shares no prefixes between keys, so every entry is a place where a search may start.
class BlockBuilder {
 public:
  void add(std::string_view key, std::string_view value) {
    restarts_ += fixed_bytes(static_cast<uint32_t>(entries_.size()));
    for (const size_t number : {size_t{0}, key.size(), value.size()}) append_varint(entries_, number);
    entries_.append(key).append(value);
  }

  size_t size() const { return entries_.size(); }

  /// Appends the block to the file, starts another, and returns the handle of the first.
  std::string flush(std::string& file) {
    if (restarts_.empty()) restarts_ = fixed_bytes(uint32_t{0});
    std::string block = entries_ + restarts_ + fixed_bytes(static_cast<uint32_t>(restarts_.size() / 4));
    std::string handle;
    append_varint(handle, file.size());
    append_varint(handle, block.size());
    block += '\0';
    file += block + fixed_bytes(masked_crc(block));
    *this = {};
    return handle;
  }

 private:
  std::string entries_;
  std::string restarts_;
};

}  // namespace

SortedTable decode_table(std::string_view file) {
  TableDecoder decoder(file, "the index", limits::index_bytes);
  SortedTable table;
  for (const auto& [last_key, handle] : decoder.list_blocks()) decoder.add_block(handle, table);
  return table;
}

LargeTable::LargeTable(std::string_view file)
    : file_(file), blocks_(TableDecoder(file, "the file", limits::index_bytes).list_blocks()) {}

std::optional<std::string> LargeTable::find(std::string_view key) const {
  const auto block = blocks_.lower_bound(key);
  if (block == blocks_.end()) return std::nullopt;
  // Snappy inflates to less than this many times its input.
  constexpr int64_t most_inflation = 32;
  SortedTable entries;
  TableDecoder(file_, "the file", limits::index_bytes + most_inflation * std::ssize(file_))
      .add_block(block->second, entries);
  const auto found = entries.find(key);
  if (found == entries.end()) return std::nullopt;
  return std::move(found->second);
}

std::string encode_table(const SortedTable& table) {
  constexpr size_t block_size = 256 << 10;
  std::string file;
  BlockBuilder block;
  BlockBuilder index;
  for (const auto& [key, value] : table) {
    block.add(key, value);
    if (block.size() >= block_size || key == table.rbegin()->first) index.add(key, block.flush(file));
  }
  std::string footer = BlockBuilder().flush(file);
  footer += index.flush(file);
  footer.resize(table_footer_size - table_magic.size());
  return file.append(footer).append(table_magic);
}

}  // namespace graft
