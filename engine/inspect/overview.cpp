#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "engine/analysis/ends.h"
#include "engine/analysis/shapes.h"
#include "engine/graph/calls.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"
#include "engine/inspect/records.h"
#include "engine/interpreter/session.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// Calls `visit(node, is_in_function)` for every stored node.
template <typename Visit>
void for_each_stored_node(const Model& model, const Visit& visit) {
  for (const NodeId id : model.graph.nodes()) visit(model.graph.node(id), false);
  for (const auto& [name, function] : model.functions) {
    for (const NodeId id : function.body.nodes()) {
      if (!function.is_interface(id)) visit(function.body.node(id), true);
    }
  }
}

Json end_records(const Graph& graph, ShapeInference& shapes, const std::vector<NodeId>& ends) {
  Json records = Json::array();
  for (const NodeId id : ends) {
    records.push_back(tensor_record(graph.name(id), graph.dtype({id, 0}), shapes.shape({id, 0})));
    records.back()["op"] = graph.node(id).op->name;
  }
  return records;
}

/// What the outputs and the initializers depend on; with no output known, everything. An export also holds an
/// optimizer's state, handles that nothing restores, and the ops that save.
std::vector<NodeId> needed_nodes(const Model& model, std::vector<NodeId> roots) {
  const auto add_roots = [&](const std::vector<NodeId>& ids) {
    roots.insert(roots.end(), ids.begin(), ids.end());
  };
  for (const auto& [name, signature] : model.signatures) add_roots(nodes_of(model.graph, signature.outputs));
  if (roots.empty()) return model.graph.nodes();
  add_roots(find_nodes_of(model.graph, model.boundary.initializers));
  const std::vector<bool> is_needed = ancestors(model.graph, roots);
  return nodes_where(model.graph, [&](NodeId id) { return is_needed[id]; });
}

/// Of these nodes, and of all that they call.
std::unordered_set<const Op*> ops_run_by(const Model& model, const std::vector<NodeId>& nodes) {
  std::unordered_set<const Op*> ops;
  std::vector<std::string> called;
  for (const NodeId id : nodes) {
    ops.insert(model.graph.node(id).op);
    std::ranges::move(called_functions(model.graph.node(id), model.functions), std::back_inserter(called));
  }
  for (const std::string& name : callees_first(called, model.functions)) {
    const Graph& body = model.functions.at(name).body;
    for (const NodeId id : body.nodes()) ops.insert(body.node(id).op);
  }
  return ops;
}

/// A few bytes of a model can declare more elements than an integer holds, so the sums saturate.
struct TensorTotals {
  int64_t tensors = 0;
  int64_t elements = 0;
  int64_t bytes = 0;

  static int64_t plus(int64_t sum, double more) {
    constexpr int64_t most = std::numeric_limits<int64_t>::max();
    return static_cast<double>(sum) + more >= 9e18 ? most : sum + static_cast<int64_t>(more);
  }

  void add(double more_elements, double more_bytes) {
    ++tensors;
    elements = plus(elements, more_elements);
    bytes = plus(bytes, more_bytes);
  }

  Json record() const { return {{"tensors", tensors}, {"elements", elements}, {"bytes", bytes}}; }
};

Json variable_totals(const Model& model, const std::vector<NodeId>& needed) {
  TensorTotals totals;
  for (const NodeId id : needed) {
    const Node& node = model.graph.node(id);
    if (!node.op->has(Trait::variable)) continue;
    const Shape& shape = node.attr("shape").shape();
    double elements = shape.is_fully_known() ? 1 : 0;
    for (int axis = 0; axis < shape.rank(); ++axis)
      elements = std::min(elements * static_cast<double>(std::max<int64_t>(shape.dim(axis), 0)), 1e19);
    totals.add(elements, elements * static_cast<double>(element_size(node.attr("dtype").dtype())));
  }
  return totals.record();
}

Json constant_totals(const Model& model) {
  TensorTotals totals;
  for_each_stored_node(model, [&](const Node& node, bool /*is_in_function*/) {
    if (const Constant* value = constant_of(node))
      totals.add(static_cast<double>(value->size()), static_cast<double>(value->byte_size()));
  });
  return totals.record();
}

/// The most frequent first.
Json op_records(const Model& model, const std::unordered_set<const Op*>& needed) {
  std::unordered_map<const Op*, std::array<int64_t, 2>> by_op;
  for_each_stored_node(
      model, [&](const Node& node, bool is_in_function) { ++by_op[node.op][is_in_function ? 1 : 0]; });
  std::set<std::pair<int64_t, std::string_view>> order;
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): this sorts them.
  for (const auto& [op, counts] : by_op) order.emplace(-counts[0] - counts[1], op->name);
  Json records = Json::array();
  for (const auto& [total, name] : order) {
    const Op& op = op_named(name);
    records.push_back({{"op", name},
                       {"in_graph", by_op[&op][0]},
                       {"in_functions", by_op[&op][1]},
                       {"needed", needed.contains(&op)},
                       {"runs", can_run(op) || model.functions.contains(name)}});
  }
  return records;
}

Json device_counts(const Model& model) {
  std::map<std::string, int64_t> counts;
  for_each_stored_node(model, [&](const Node& node, bool /*is_in_function*/) {
    if (!node.device.empty()) ++counts[node.device];
  });
  return counts;
}

Json function_records(const Model& model) {
  Json records = Json::array();
  for (const auto& [name, function] : model.functions)
    records.push_back({{"name", name}, {"nodes", function.node_count()}});
  return records;
}

Json collection_records(const Model& model) {
  Json records = Json::array();
  for (const auto& [name, collection] : model.collections)
    records.push_back({{"name", name}, {"nodes", collection.nodes}});
  return records;
}

Json asset_records(const Model& model) {
  Json records = Json::array();
  for (const Asset& asset : model.assets)
    records.push_back({{"file", asset.filename}, {"tensor", asset.tensor}});
  return records;
}

}  // namespace

Json overview_record(const Model& model, const TagSets& tag_sets) {
  constexpr std::array kinds = {"GraphDef", "MetaGraph", "SavedModel"};
  Json record = {{"format_version", 1},        {"kind", kinds[static_cast<size_t>(model.kind)]},
                 {"producer", model.producer}, {"tag_sets", tag_sets},
                 {"tags", model.tags},         {"signatures", signature_records(model.signatures)}};
  ShapeInference shapes(model);
  const LikelyEnds ends = model.signatures.empty() ? likely_ends(model) : LikelyEnds();
  const std::vector<NodeId> needed = needed_nodes(model, ends.outputs);
  record["likely_inputs"] = end_records(model.graph, shapes, ends.inputs);
  record["likely_outputs"] = end_records(model.graph, shapes, ends.outputs);
  record["initializers"] = model.boundary.initializers;
  record["nodes"] = model.graph.size();
  record["functions"] = function_records(model);
  record["ops"] = op_records(model, ops_run_by(model, needed));
  record["variables"] = variable_totals(model, needed);
  record["constants"] = constant_totals(model);
  record["devices"] = device_counts(model);
  record["collections"] = collection_records(model);
  record["assets"] = asset_records(model);
  return record;
}

}  // namespace graft
