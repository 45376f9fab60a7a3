#include "engine/verify/trials/idle_nodes.h"

#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool computes_something(const Op& op) {
  return op.flow == Flow::none && !op.forwards_inputs && op.call == Op::Call::none &&
         !op.has(Trait::placeholder) && !op.has(Trait::structural);
}

}  // namespace

NodePlaces idle_nodes(const Model& model, const Coverage& coverage) {
  NodePlaces idle;
  std::vector<const Function*> pending;
  std::set<std::string> reached;
  const auto visit = [&](const Function* function, const std::vector<NodeId>& roots) {
    const Graph& graph = function != nullptr ? function->body : model.graph;
    const std::string name = function != nullptr ? function->name : "";
    const std::vector<bool> needed =
        ancestors(graph, roots,
                  function != nullptr ? std::vector<NodeId>() : find_nodes_of(graph, model.boundary.inputs));
    for (const NodeId id : graph.nodes()) {
      if (!needed[id]) continue;
      const std::vector<std::string> called = called_functions(graph.node(id), model.functions);
      for (const std::string& callee : called) {
        const auto found = model.functions.find(callee);
        if (found != model.functions.end() && reached.insert(callee).second)
          pending.push_back(&found->second);
      }
      if (called.empty() && computes_something(*graph.node(id).op) && !coverage.ran(name, id))
        idle.emplace(name, id);
    }
  };
  visit(nullptr, find_nodes_of(model.graph, model.boundary.outputs));
  while (!pending.empty()) {
    const Function* function = pending.back();
    pending.pop_back();
    std::vector<NodeId> roots = function->results;
    roots.push_back(function->control_sink);
    visit(function, roots);
  }
  return idle;
}

}  // namespace graft
