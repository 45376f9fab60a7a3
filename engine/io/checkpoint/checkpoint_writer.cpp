#include <set>

#include "engine/base/error.h"
#include "engine/io/checkpoint/checkpoint.h"
#include "engine/io/wire/checksum.h"
#include "engine/tensor/tensor_proto.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

/// Appends tensors to a data shard, and describes where each went.
class ShardWriter {
 public:
  explicit ShardWriter(const ByteSink& sink) : sink_(sink) {}

  pb::BundleEntry append(const Tensor& tensor) {
    // Aligned, so that a reader can use the values where they lie.
    constexpr int64_t alignment = 8;
    write(std::string((alignment - size_ % alignment) % alignment, '\0'));
    pb::BundleEntry entry;
    entry.set_dtype(static_cast<pb::DataType>(tensor.dtype()));
    to_proto(tensor.dims(), *entry.mutable_shape());
    entry.set_offset(size_);
    entry.set_crc32c(tensor.dtype() == DType::string ? append_strings(tensor) : append_numbers(tensor));
    entry.set_size(size_ - entry.offset());
    return entry;
  }

 private:
  uint32_t append_numbers(const Tensor& tensor) {
    if (element_size(tensor.dtype()) == 0) unsupported("cannot save a {}", to_string(tensor.dtype()));
    write(tensor.bytes());
    return masked_crc(tensor.bytes());
  }

  uint32_t append_strings(const Tensor& tensor) {
    Crc32c crc;
    std::string lengths;
    for (const std::string& text : tensor.values<std::string>()) {
      append_varint(lengths, text.size());
      crc.update(text.size() > UINT32_MAX ? fixed_bytes<uint64_t>(text.size())
                                          : fixed_bytes<uint32_t>(text.size()));
    }
    const std::string lengths_crc = fixed_bytes(crc.masked());
    crc.update(lengths_crc);
    write(lengths + lengths_crc);
    for (const std::string& text : tensor.values<std::string>()) {
      crc.update(text);
      write(text);
    }
    return crc.masked();
  }

  void write(std::string_view bytes) {
    sink_(bytes);
    size_ += std::ssize(bytes);
  }

  const ByteSink& sink_;
  int64_t size_ = 0;
};

}  // namespace

std::string write_checkpoint(const std::vector<CheckpointItem>& items, const ByteSink& data) {
  ShardWriter shard(data);
  std::map<std::string, pb::BundleEntry> entries;
  std::set<std::pair<std::string_view, std::string_view>> written;
  for (const CheckpointItem& item : items) {
    if (!written.emplace(item.key, item.slice_spec).second) continue;
    const Tensor tensor = item.read();
    const Slice slice = item.slice_spec.empty() ? Slice::all_of(tensor.dims()) : parse_slice(item.slice_spec);
    if (slice.lengths == slice.whole) {
      entries[item.key] = shard.append(tensor.reshaped(slice.whole));
      continue;
    }
    pb::BundleEntry& whole = entries[item.key];
    whole.set_dtype(static_cast<pb::DataType>(tensor.dtype()));
    whole.clear_shape();
    to_proto(slice.whole, *whole.mutable_shape());
    pb::TensorSlice& stored = *whole.add_slices();
    slice_to_proto(slice, stored);
    entries[slice_key(item.key, stored)] = shard.append(tensor.reshaped(slice.lengths));
  }
  pb::BundleHeader header;
  header.set_num_shards(1);
  header.mutable_version()->set_producer(1);
  SortedTable index{{"", header.SerializeAsString()}};
  for (const auto& [key, entry] : entries) index.emplace(key, entry.SerializeAsString());
  return encode_table(index);
}

}  // namespace graft
