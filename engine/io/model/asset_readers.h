#pragma once

#include "engine/graph/model.h"

namespace graft {

/// Whether the graph has the asset, its file does not exist, and its path goes nowhere but into variables,
/// Identities and results.
bool is_harmlessly_absent(const Model& model, const Asset& asset);

}  // namespace graft
