#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "engine/tensor/shape.h"

namespace graft {

namespace pb {
class TensorSlice;
}

/// A box inside a tensor.
struct Slice {
  Dims whole;
  Dims starts;
  Dims lengths;

  static Slice all_of(const Dims& dims) { return {dims, Dims(dims.size(), 0), dims}; }
  bool operator==(const Slice&) const = default;
};

/// As RestoreV2 takes it: "20000 3 6667,6667:-".
Slice parse_slice(std::string_view spec);
Slice slice_from_proto(const pb::TensorSlice& proto, const Dims& whole);
void slice_to_proto(const Slice& slice, pb::TensorSlice& proto);
/// The key under which a checkpoint holds this slice of the tensor `key`.
std::string slice_key(std::string_view key, const pb::TensorSlice& slice);

/// Nothing when the two share no element.
std::optional<Slice> intersection(const Slice& a, const Slice& b);

/// Calls `copy(from, to, count)` for each run of elements that the boxes share, with the run's place in
/// each box.
void for_each_shared_run(const Slice& source, const Slice& target,
                         const std::function<void(int64_t, int64_t, int64_t)>& copy);

}  // namespace graft
