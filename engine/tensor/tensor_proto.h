#pragma once

#include "engine/tensor/constant.h"

namespace graft {

namespace pb {
class TensorProto;
class TensorShapeProto;
}  // namespace pb

Shape from_proto(const pb::TensorShapeProto& proto);
void to_proto(const Shape& shape, pb::TensorShapeProto& proto);

/// With an `owner` that keeps `proto` alive, large contents are shared instead of copied.
Constant from_proto(const pb::TensorProto& proto, const std::shared_ptr<const void>& owner = nullptr);
void to_proto(const Constant& constant, pb::TensorProto& proto);
/// Just what the proto's list for this type holds, as a vector. Invalid for a type whose list graft cannot
/// read.
Tensor listed_values(const pb::TensorProto& proto, DType dtype);

}  // namespace graft
