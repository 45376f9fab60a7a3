#include <unordered_map>

#include "engine/audit/audit.h"
#include "engine/graph/searches.h"

namespace graft {

Census take_census(const Model& model) {
  Census census{.nodes = static_cast<int64_t>(model.graph.size()), .functions = std::ssize(model.functions)};
  std::unordered_map<const Op*, int64_t> counts;
  for (const NodeId id : model.graph.nodes()) ++counts[model.graph.node(id).op];
  for (const auto& [name, function] : model.functions) {
    census.function_nodes += static_cast<int64_t>(function.node_count());
    for (const NodeId id : function.body.nodes()) {
      if (!function.is_interface(id)) ++counts[function.body.node(id).op];
    }
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): this sorts them.
  for (const auto& [op, count] : counts) census.ops[op->name] = count;
  return census;
}

void list_result_nodes(const Model& result, Audit& audit) {
  audit.result_nodes = node_names(result.graph);
  for (const auto& [name, function] : result.functions) {
    std::vector<std::string>& names = audit.result_function_nodes[name];
    for (const NodeId id : function.arguments) names.push_back(function.body.name(id));
    for (const NodeId id : function.body.nodes()) {
      if (!function.is_interface(id)) names.push_back(function.body.name(id));
    }
  }
}

}  // namespace graft
