#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/graph/model.h"

// A function's body refers to an output by its name, at which a definition only guesses. Where the model as
// loaded shows the real one, the nodes that rules make get it too.

namespace graft {

/// As in `NodeExtras::port_names`.
using OutputNames = std::map<const Op*, std::vector<std::string>>;

OutputNames output_names_in(const Model& model);
void give_output_names(Model& model, const OutputNames& names);

/// Empty unless the node has names of its own for its ports.
const std::vector<std::string>& port_names(const Node& node);
void set_port_names(Node& node, std::vector<std::string> names);

}  // namespace graft
