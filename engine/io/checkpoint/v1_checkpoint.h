#pragma once

#include <string>

#include "engine/io/checkpoint/sorted_table.h"
#include "engine/tensor/tensor.h"

// The V1 format, which TensorFlow wrote by default before 0.12. It has no index file: each shard is a table
// that lists its own contents, and holds each slice of a tensor as a TensorProto.

namespace graft {

/// Adds what one shard lists to an index of the V2 kind, in which every tensor then has slices.
void index_v1_shard(const LargeTable& shard, int shard_id, SortedTable& index);

/// `key` is a `slice_key`.
Tensor read_v1_slice(const LargeTable& shard, const std::string& key, DType dtype, const Dims& dims);

}  // namespace graft
