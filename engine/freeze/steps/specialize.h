#pragma once

#include <map>

#include "engine/freeze/steps/retype.h"
#include "engine/graph/journal.h"

namespace graft {

/// Makes the variables in `values` constants, and changes all that their handles reach to take values,
/// in functions too. A function whose callers then differ is cloned.
void replace_handles(Model& model, const ModelHandles& handles, const ValueTypes& types,
                     const std::map<NodeId, Tensor>& values, Journal& journal);

}  // namespace graft
