#pragma once

#include <map>

#include "engine/freeze/handles.h"
#include "engine/graph/journal.h"

namespace graft {

/// What a tensor holds once it is the variable's value instead of its handle.
struct ValueType {
  DType dtype;
  Shape shape;
};
/// By handle group.
using ValueTypes = std::map<size_t, ValueType>;

/// Makes the variables in `values` constants, and changes all that their handles reach to take values,
/// in functions too. A function whose callers then differ is cloned.
void replace_handles(Model& model, const ModelHandles& handles, const ValueTypes& types,
                     const std::map<NodeId, Tensor>& values, Journal& journal);

}  // namespace graft
