#include "tests/support/notation.h"

#include "engine/notation/graph_notation.h"

namespace graft::testing {

Model model_of(std::string text, std::vector<std::string> outputs) {
  return parse_model(Snippet(std::move(text), "graph"), {.outputs = std::move(outputs), .lenient = true});
}

bool ComparableGraph::operator==(const ComparableGraph& other) const {
  return same_graph(model, other.model, DeadNodes::count);
}

std::ostream& operator<<(std::ostream& out, const ComparableGraph& graph) {
  return out << '\n' << canonical_notation(graph.model, DeadNodes::count);
}

ComparableGraph graph(Model model) { return {std::move(model)}; }

ComparableGraph graph(std::string text, std::vector<std::string> outputs) {
  return {model_of(std::move(text), std::move(outputs))};
}

}  // namespace graft::testing
