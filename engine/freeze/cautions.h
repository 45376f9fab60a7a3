#pragma once

#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// What may surprise whoever serves the finished model, each with its remedy.
std::vector<std::string> cautions_about(const Model& model);

/// Fails on a node that TensorFlow no longer takes in a graph of the model's version.
void check_no_removed_ops(const Model& model);

}  // namespace graft
