#include <unordered_map>

#include "engine/audit/audit.h"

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
  for (const auto& [op, count] : counts) census.ops[op->name] = count;
  return census;
}

}  // namespace graft
