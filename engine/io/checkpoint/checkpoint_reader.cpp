#include <algorithm>

#include "engine/base/error_context.h"
#include "engine/base/file.h"
#include "engine/base/input_watch.h"
#include "engine/base/spill_file.h"
#include "engine/base/text.h"
#include "engine/io/checkpoint/checkpoint.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/checkpoint/v1_checkpoint.h"
#include "engine/io/wire/checksum.h"
#include "engine/io/wire/foreign_formats.h"
#include "engine/tensor/tensor_proto.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

/// The lengths as varints, a checksum of the lengths, then the bytes. The entry's checksum takes each
/// length as four bytes.
Tensor decode_stored_strings(std::string_view bytes, const Dims& dims, Crc32c& crc) {
  const auto refuse = [&] { fail("the stored bytes do not fit a string{} tensor", to_string(dims)); };
  if (element_count(dims) > std::ssize(bytes)) refuse();
  std::vector<uint64_t> lengths(element_count(dims));
  for (uint64_t& length : lengths) {
    length = take_varint(bytes).value_or(UINT64_MAX);
    crc.update(length > UINT32_MAX ? fixed_bytes(length) : fixed_bytes(static_cast<uint32_t>(length)));
  }
  if (bytes.size() < sizeof(uint32_t)) refuse();
  crc.update(bytes);
  bytes.remove_prefix(sizeof(uint32_t));
  Tensor tensor = Tensor::uninitialized(DType::string, dims);
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] > bytes.size()) refuse();
    tensor.mutable_values<std::string>()[i] = bytes.substr(0, lengths[i]);
    bytes.remove_prefix(lengths[i]);
  }
  return tensor;
}

void check_stored_numbers(std::string_view bytes, DType dtype, const Dims& dims) {
  const size_t width = element_size(dtype);
  if (width == 0) unsupported("graft cannot read a saved value of type {}", to_string(dtype));
  if (bytes.size() % width != 0 || bytes.size() / width != static_cast<size_t>(element_count(dims))) {
    fail("{} do not fit a {} tensor", counted(std::ssize(bytes), "byte"), describe_type(dtype, dims));
  }
  if (dtype == DType::boolean && bytes.find_first_not_of(std::string_view("\0\1", 2)) != std::string::npos) {
    fail("a bool tensor holds a byte other than 0 and 1");
  }
}

int shard_count_of(const SortedTable& index) {
  const auto found = index.find("");
  if (found == index.end()) fail("the index has no header");
  pb::BundleHeader header;
  WireField{found->second}.parse_into(header);
  if (header.endianness() != 0) unsupported("the checkpoint was written on a big-endian machine");
  if (header.version().min_consumer() > 1) {
    unsupported("the checkpoint needs a reader of format version {}", header.version().min_consumer());
  }
  return header.num_shards();
}

FileContent open_shard(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored))
    fail("the checkpoint's shard {} is missing", path.string());
  FileContent content = read_watched_file(path);
  in_context(path.string(), [&] { refuse_lfs_pointer(content.bytes); });
  return content;
}

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path prefix) : prefix_(std::move(prefix)) {
  files_ = v1_checkpoint_files(prefix_);
  if (files_.empty()) {
    open_bundle();
  } else {
    open_v1_shards();
  }
}

void Checkpoint::open_v1_shards() {
  for (const std::filesystem::path& path : files_) {
    const auto shard_id = static_cast<int>(shards_.size());
    const std::string_view bytes = shards_.emplace_back(open_shard(path)).bytes;
    in_context(path.string(), [&] { index_v1_shard(v1_tables_.emplace_back(bytes), shard_id, index_); });
  }
}

void Checkpoint::open_bundle() {
  const std::filesystem::path index_path = with_suffix(prefix_, ".index");
  const FileContent index = read_watched_file(index_path);
  const int shard_count = in_context(index_path.string(), [&] {
    refuse_lfs_pointer(index.bytes);
    index_ = decode_table(index.bytes);
    return shard_count_of(index_);
  });
  for (int shard = 0; shard < shard_count; ++shard) {
    files_.push_back(shard_path(prefix_, shard, shard_count));
    data_bytes_ += shards_.emplace_back(open_shard(files_.back())).bytes.size();
  }
  files_.push_back(index_path);
}

std::vector<std::string> Checkpoint::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, entry] : index_) {
    if (!key.empty() && key[0] != '\0') keys.push_back(key);
  }
  return keys;
}

std::pair<DType, Dims> Checkpoint::type_of(std::string_view key) const {
  const pb::BundleEntry entry = entry_of(key);
  return {static_cast<DType>(entry.dtype()), from_proto(entry.shape()).dims()};
}

Tensor Checkpoint::read(const std::string& key, std::string_view slice_spec) const {
  if (!contains(key)) {
    throw Error(fmt::format("'{}' is missing from the checkpoint {}", key, prefix_.string()),
                did_you_mean(key, keys()));
  }
  const std::pair<std::string, std::string> request(key, slice_spec);
  if (const std::lock_guard lock(mutex_); large_tensors_.contains(request)) return large_tensors_.at(request);
  return in_context(fmt::format("checkpoint {}: '{}'", prefix_.string(), key), [&] {
    const pb::BundleEntry entry = entry_of(key);
    const Dims whole = from_proto(entry.shape()).dims();
    const Slice wanted = slice_spec.empty() ? Slice::all_of(whole) : parse_slice(slice_spec);
    if (wanted.whole != whole) fail("its shape is {}, not {}", to_string(whole), to_string(wanted.whole));
    const auto dtype = static_cast<DType>(entry.dtype());
    if (element_count(wanted.lengths) == 0) return Tensor::zeros(dtype, wanted.lengths);
    Tensor tensor = assemble(dtype, wanted, read_pieces(key, entry, wanted));
    if (!stays_in_a_file(tensor.bytes().size())) return tensor;
    const std::lock_guard lock(mutex_);
    return large_tensors_.try_emplace(request, tensor).first->second;
  });
}

pb::BundleEntry Checkpoint::entry_of(std::string_view key) const {
  const auto found = index_.find(key);
  if (found == index_.end()) fail("one of its slices is missing");
  pb::BundleEntry entry;
  WireField{found->second}.parse_into(entry);
  return entry;
}

Checkpoint::Piece Checkpoint::read_piece(const pb::BundleEntry& entry, DType dtype, Slice box) const {
  if (entry.shard_id() < 0 || entry.shard_id() >= std::ssize(shards_)) {
    fail("it is in shard {} of {}", entry.shard_id(), shards_.size());
  }
  const FileContent& shard = shards_[entry.shard_id()];
  const std::string file = files_[entry.shard_id()].filename();
  if (entry.offset() < 0 || entry.size() < 0 || entry.size() > std::ssize(shard.bytes) - entry.offset()) {
    fail("{} is truncated: it has {} bytes, and this tensor takes {} from byte {} on", file,
         shard.bytes.size(), entry.size(), entry.offset());
  }
  Piece piece{std::move(box), {shard.owner, shard.bytes.substr(entry.offset(), entry.size())}, {}};
  Crc32c crc;
  if (dtype == DType::string) {
    piece.strings = decode_stored_strings(piece.content.bytes, piece.box.lengths, crc);
  } else {
    crc.update(piece.content.bytes);
  }
  if (!checksums_match(crc.masked(), entry.crc32c()) && (dtype == DType::string || element_size(dtype) > 0)) {
    fail("bad checksum: {} is damaged in the {} from byte {} on", file, counted(entry.size(), "byte"),
         entry.offset());
  }
  if (dtype != DType::string) check_stored_numbers(piece.content.bytes, dtype, piece.box.lengths);
  return piece;
}

Checkpoint::Piece Checkpoint::read_v1_piece(const std::string& key, DType dtype, Slice box) const {
  const int shard = entry_of(key).shard_id();
  const auto values = std::make_shared<const Tensor>(in_context(files_[shard].filename().string(), [&] {
    return read_v1_slice(v1_tables_[shard], key, dtype, box.lengths);
  }));
  if (dtype == DType::string) return {std::move(box), {}, *values};
  return {std::move(box), {values, values->bytes()}, {}};
}

std::vector<Checkpoint::Piece> Checkpoint::read_pieces(const std::string& key, const pb::BundleEntry& entry,
                                                       const Slice& wanted) const {
  const auto dtype = static_cast<DType>(entry.dtype());
  if (entry.slices().empty()) return {read_piece(entry, dtype, Slice::all_of(wanted.whole))};
  std::vector<Piece> pieces;
  int64_t missing = element_count(wanted.lengths);
  for (const pb::TensorSlice& stored : entry.slices()) {
    const Slice box = slice_from_proto(stored, wanted.whole);
    const std::optional<Slice> common = intersection(box, wanted);
    if (!common) continue;
    const auto overlaps = [&](const Piece& piece) { return intersection(piece.box, box).has_value(); };
    if (std::ranges::any_of(pieces, overlaps)) fail("its slices overlap");
    const std::string piece_key = slice_key(key, stored);
    pieces.push_back(v1_tables_.empty() ? read_piece(entry_of(piece_key), dtype, box)
                                        : read_v1_piece(piece_key, dtype, box));
    missing -= element_count(common->lengths);
  }
  if (missing > 0) fail("its slices leave out {}", counted(missing, "element"));
  return pieces;
}

bool Checkpoint::stays_in_a_file(size_t tensor_bytes) const {
  constexpr size_t large_checkpoint = size_t{512} << 20;
  constexpr size_t large_tensor = 1 << 20;
  return data_bytes_ > large_checkpoint && tensor_bytes >= large_tensor;
}

Tensor Checkpoint::assemble(DType dtype, const Slice& wanted, const std::vector<Piece>& pieces) const {
  const size_t width = element_size(dtype);
  const FileContent& first = pieces[0].content;
  if (pieces[0].box == wanted) {
    if (dtype == DType::string) return pieces[0].strings;
    const bool is_aligned =
        reinterpret_cast<uintptr_t>(first.bytes.data()) % std::min(width, sizeof(double)) == 0;
    if (is_aligned) return Tensor::view(dtype, wanted.lengths, first.owner, first.bytes);
  }
  const size_t size = element_count(wanted.lengths) * width;
  const std::shared_ptr<SpillFile> spill = stays_in_a_file(size) ? SpillFile::make(size) : nullptr;
  Tensor tensor = spill ? Tensor() : Tensor::uninitialized(dtype, wanted.lengths);
  for (const Piece& piece : pieces) {
    for_each_shared_run(piece.box, wanted, [&](int64_t from, int64_t to, int64_t count) {
      if (dtype == DType::string) return copy_elements(piece.strings, from, tensor, to, count);
      const std::string_view run = piece.content.bytes.substr(from * width, count * width);
      if (spill) return spill->write(to * width, run);
      std::memcpy(tensor.mutable_bytes() + to * width, run.data(), run.size());
    });
  }
  return spill ? Tensor::view(dtype, wanted.lengths, spill, spill->finish()) : tensor;
}

}  // namespace graft
