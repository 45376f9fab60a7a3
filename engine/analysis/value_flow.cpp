#include "engine/analysis/value_flow.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {

bool brings_data(const Node& node) {
  constexpr std::array prefixes = {"IteratorGetNext", "QueueDequeue", "ReaderRead", "Unstage"};
  return node.op->has(Trait::placeholder) ||
         std::ranges::any_of(prefixes, [&](const char* prefix) { return node.op->name.starts_with(prefix); });
}

bool carries_value(const Graph& graph, Use use) {
  const Node& node = graph.node(use.node);
  const bool only_steers = node.op->flow == Flow::switch_ || node.is("Reshape");
  return !node.op->has(Trait::measures) && !(only_steers && use.slot == 1);
}

std::vector<bool> value_descendants(const Graph& graph, std::span<const NodeId> roots,
                                    const std::function<bool(NodeId)>& enters) {
  std::vector<bool> reached(graph.id_limit());
  std::vector<NodeId> pending(roots.begin(), roots.end());
  for (const NodeId id : roots) reached[id] = true;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    for (const Use use : graph.uses(id)) {
      if (reached[use.node] || !carries_value(graph, use) || (enters && !enters(use.node))) continue;
      reached[use.node] = true;
      pending.push_back(use.node);
    }
  }
  return reached;
}

std::vector<bool> value_ancestors(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> reached(graph.id_limit());
  std::vector<NodeId> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (reached[id]) continue;
    reached[id] = true;
    for (uint32_t slot = 0; slot < graph.inputs(id).size(); ++slot) {
      if (carries_value(graph, {id, slot})) pending.push_back(graph.input(id, slot).node);
    }
  }
  return reached;
}

bool writes_variable(const Graph& graph, NodeId id) {
  const Op& op = *graph.node(id).op;
  if (op.origin != Op::Origin::builtin || op.effect != Effect::write || op.call != Op::Call::none ||
      graph.inputs(id).empty())
    return false;
  return graph.node(forwarded_source(graph, graph.input(id, 0)).node).op->has(Trait::variable);
}

bool gives_opaque_value(const Graph& graph, NodeId id) {
  if (output_count(graph.node(id)) == 0) return false;
  const DType dtype = graph.dtype({id});
  return dtype == DType::resource || dtype == DType::variant;
}

std::string_view scope_of(std::string_view name) {
  const size_t slash = name.rfind('/');
  return name.substr(0, slash == std::string_view::npos ? 0 : slash);
}

bool is_library_internal(const Node& node) {
  // What tf.zeros and its like call the Fill or the Const that they come to.
  constexpr std::array usual = {"zeros", "ones", "zeros_like", "ones_like", "rank", "size", "shape"};
  const std::string_view scope = scope_of(node.name);
  if (scope.empty()) return false;
  std::string own = lowercase(node.name.substr(scope.size() + 1));
  const size_t last = own.find_last_not_of("0123456789");
  if (last != std::string::npos && own[last] == '_') own.resize(last);
  if (std::ranges::count(usual, own) > 0) return true;
  std::erase(own, '_');
  const std::string op = lowercase(node.op->name);
  return op == own || op == own + "v2" || op == own + "v3";
}

}  // namespace graft
