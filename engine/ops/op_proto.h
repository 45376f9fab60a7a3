#pragma once

#include "engine/ops/op.h"
#include "engine/tensor/tensor_proto.h"
#include "proto/graph.pb.h"

namespace graft {

using AttrEntries = google::protobuf::RepeatedPtrField<pb::AttrEntry>;

/// With an `owner` that keeps the proto alive, large tensors are shared instead of copied.
AttrValue from_proto(const pb::AttrValue& proto, const std::shared_ptr<const void>& owner = nullptr);
Attrs from_proto(const AttrEntries& entries, const std::shared_ptr<const void>& owner = nullptr);
void to_proto(const AttrValue& value, pb::AttrValue& proto);
void to_proto(const Attrs& attrs, AttrEntries& entries);

/// The signature alone: the traits stay those of an unknown op.
Op from_proto(const pb::OpDef& proto);

}  // namespace graft
