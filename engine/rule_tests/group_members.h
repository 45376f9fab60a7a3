#pragma once

#include "engine/base/random.h"
#include "engine/graph/model.h"
#include "engine/rules/rule.h"

namespace graft {

/// For a rule with `group`: the graph with copies of one of its matches, each with other weights and with its
/// root among the outputs. The copies share the tensors that the key names, and at times all the inputs.
Model with_more_members(Model model, const Rule& rule, int64_t count, Random& random);

}  // namespace graft
