#pragma once

#include <memory>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

struct Definition;
/// As in `RuleSet::definitions`.
using Definitions = std::vector<std::shared_ptr<const Definition>>;

/// Gives the model's custom ops these meanings, and takes away any others that they had. Sessions and shape
/// inference on this model then know the ops; no other model is affected. Fails on a node that does not have
/// the signature of its definition.
void use_definitions(Model& model, const Definitions& definitions);

}  // namespace graft
