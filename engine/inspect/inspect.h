#pragma once

#include <string>
#include <vector>

#include "engine/graph/model.h"

// `graft inspect` and `graft show`: descriptions of a model, and of one node or tensor. `inspect` builds a
// JSON record (records.h) and prints its text from that, so that the two agree. An overview reads no
// variable's value, so that it is quick on any model.

namespace graft {

enum class Rendering { text, json };

using TagSets = std::vector<std::vector<std::string>>;

/// Signatures, likely inputs and outputs, op counts, parameters, devices, collections and assets. It reads no
/// variable. `tag_sets` are those of the file that the model came from.
std::string describe_model(const Model& model, const TagSets& tag_sets, Rendering rendering);

/// "name" is a node, and "name:0" a tensor. It is looked for in `function`; without one, in the main graph,
/// among the signatures' keys, under the names that inlining gives, and in all functions.
/// Fails, with the nearest names or the functions that have the node, when there is none.
std::string describe_node(const Model& model, const std::string& name, const std::string& function,
                          Rendering rendering);

}  // namespace graft
