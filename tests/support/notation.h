#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft::testing {

/// A graph in rule notation. A name that is not defined is a Placeholder of unknown shape, with the type of
/// its neighbour or else float32; an op that is not known is a custom one. The outputs default to the last
/// statement.
Model model_of(std::string text, std::vector<std::string> outputs = {});

/// Compares up to the names of inner nodes, dead nodes included, and prints as notation.
struct ComparableGraph {
  Model model;
  bool operator==(const ComparableGraph& other) const;
};
std::ostream& operator<<(std::ostream& out, const ComparableGraph& graph);

ComparableGraph graph(Model model);
ComparableGraph graph(std::string text, std::vector<std::string> outputs = {});

}  // namespace graft::testing
