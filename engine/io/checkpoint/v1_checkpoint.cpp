#include "engine/io/checkpoint/v1_checkpoint.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/io/checkpoint/slice.h"
#include "engine/io/wire/wire.h"
#include "engine/tensor/tensor_proto.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

/// Empty if the shard lacks the key.
pb::SavedTensorSlices v1_record(const LargeTable& shard, std::string_view key) {
  pb::SavedTensorSlices record;
  if (const std::optional<std::string> bytes = shard.find(key)) WireField{*bytes}.parse_into(record);
  return record;
}

void index_v1_tensor(const pb::SavedTensorSlices::Listing& tensor, int shard_id, SortedTable& index) {
  if (tensor.name().empty() || tensor.name()[0] == '\0') fail("it lists a tensor without a name");
  const auto [place, is_new] = index.try_emplace(tensor.name());
  pb::BundleEntry whole;
  WireField{place->second}.parse_into(whole);
  if (!is_new && (whole.dtype() != tensor.type() || from_proto(whole.shape()) != from_proto(tensor.shape())))
    fail("it gives '{}' another type or shape than an earlier shard does", tensor.name());
  whole.set_dtype(tensor.type());
  *whole.mutable_shape() = tensor.shape();
  if (tensor.slice().empty()) fail("it lists '{}' without any slice", tensor.name());
  pb::BundleEntry piece;
  piece.set_shard_id(shard_id);
  for (const pb::TensorSlice& slice : tensor.slice()) {
    *whole.add_slices() = slice;
    index[slice_key(tensor.name(), slice)] = piece.SerializeAsString();
  }
  place->second = whole.SerializeAsString();
}

}  // namespace

void index_v1_shard(const LargeTable& shard, int shard_id, SortedTable& index) {
  const pb::SavedTensorSlices record = v1_record(shard, "");
  if (!record.has_meta()) fail("it is damaged, or is no V1 checkpoint: it does not list its tensors");
  if (const int version = record.meta().versions().min_consumer(); version > 1)
    unsupported("the checkpoint needs a reader of format version {}", version);
  for (const pb::SavedTensorSlices::Listing& tensor : record.meta().tensor())
    index_v1_tensor(tensor, shard_id, index);
}

Tensor read_v1_slice(const LargeTable& shard, const std::string& key, DType dtype, const Dims& dims) {
  const pb::SavedTensorSlices record = v1_record(shard, key);
  if (!record.has_data()) fail("the file lists the tensor, but lacks its values");
  // Unlike a constant's, a list that is too short does not stand for repeats of its last value.
  const Tensor values = listed_values(record.data().data(), dtype);
  if (!values.valid()) unsupported("graft cannot read a saved value of type {}", to_string(dtype));
  if (values.size() != element_count(dims))
    fail("a {} tensor is stored with {}", describe_type(dtype, dims), counted(values.size(), "value"));
  return values.reshaped(dims);
}

}  // namespace graft
