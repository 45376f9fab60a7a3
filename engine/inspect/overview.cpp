#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <unordered_map>

#include "engine/analysis/shapes.h"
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

/// By id: what a loader runs by itself, to initialize, save or restore.
std::vector<bool> housekeeping_nodes(const Model& model) {
  std::vector<std::string> names = model.boundary.initializers;
  if (model.saver) names.insert(names.end(), {model.saver->save_tensor, model.saver->restore_op});
  std::vector<NodeId> roots;
  for (const std::string& name : names) {
    if (const std::optional<NodeId> id = model.graph.find(parse_tensor_name(name).node)) roots.push_back(*id);
  }
  return ancestors(model.graph, roots);
}

/// A node that nothing reads, and that is there for its value.
bool is_likely_output(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (graph.has_consumers(id) || graph.inputs(id).empty() || output_count(node) == 0) return false;
  if (node.is("VarIsInitializedOp") || node.is("IsVariableInitialized") || node.op->flow == Flow::switch_)
    return false;
  if (is_reference(output_dtype(node, 0))) return false;
  // Variables are made with a read beside them, and branches with a pivot, used or not.
  const Op& source = *graph.node(graph.input(id, 0).node).op;
  const bool only_reads = node.is("Identity") || node.is("ReadVariableOp");
  return !(only_reads && (is_variable(source) || source.flow == Flow::switch_));
}

void add_likely_ends(const Model& model, Json& record) {
  Json inputs = Json::array();
  Json outputs = Json::array();
  if (model.signatures.empty()) {
    ShapeInference shapes(model);
    const std::vector<bool> is_housekeeping = housekeeping_nodes(model);
    for (const NodeId id : model.graph.nodes()) {
      const Node& node = model.graph.node(id);
      if (is_housekeeping[id] || !(is_placeholder(*node.op) || is_likely_output(model.graph, id))) continue;
      Json end = tensor_record(node.name, model.graph.dtype({id, 0}), shapes.shape({id, 0}));
      end["op"] = node.op->name;
      (is_placeholder(*node.op) ? inputs : outputs).push_back(std::move(end));
    }
  }
  record["likely_inputs"] = std::move(inputs);
  record["likely_outputs"] = std::move(outputs);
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

/// Those that the signatures' outputs depend on, or all when there is no signature: an export also holds
/// an optimizer's state, and handles that nothing restores.
std::vector<NodeId> variables_in_use(const Model& model) {
  std::vector<NodeId> roots;
  const auto add_root = [&](const std::string& tensor) {
    if (const std::optional<NodeId> id = model.graph.find(parse_tensor_name(tensor).node))
      roots.push_back(*id);
  };
  for (const auto& [name, signature] : model.signatures) {
    for (const auto& [key, output] : signature.outputs) {
      add_root(output.tensor);
      std::ranges::for_each(output.components, add_root);
    }
  }
  const std::vector<bool> is_used = ancestors(model.graph, roots);
  std::vector<NodeId> variables = model.graph.nodes();
  std::erase_if(variables, [&](NodeId id) {
    return !is_variable(*model.graph.node(id).op) || !(roots.empty() || is_used[id]);
  });
  return variables;
}

Json variable_totals(const Model& model) {
  TensorTotals totals;
  for (const NodeId id : variables_in_use(model)) {
    const Node& node = model.graph.node(id);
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
Json op_records(const Model& model) {
  std::unordered_map<const Op*, std::array<int64_t, 2>> by_op;
  for_each_stored_node(
      model, [&](const Node& node, bool is_in_function) { ++by_op[node.op][is_in_function ? 1 : 0]; });
  std::set<std::pair<int64_t, std::string_view>> order;
  for (const auto& [op, counts] : by_op) order.emplace(-counts[0] - counts[1], op->name);
  Json records = Json::array();
  for (const auto& [total, name] : order) {
    const Op& op = op_named(name);
    records.push_back({{"op", name},
                       {"in_graph", by_op[&op][0]},
                       {"in_functions", by_op[&op][1]},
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
  add_likely_ends(model, record);
  record["initializers"] = model.boundary.initializers;
  record["nodes"] = model.graph.size();
  record["functions"] = function_records(model);
  record["ops"] = op_records(model);
  record["variables"] = variable_totals(model);
  record["constants"] = constant_totals(model);
  record["devices"] = device_counts(model);
  record["collections"] = collection_records(model);
  record["assets"] = asset_records(model);
  return record;
}

}  // namespace graft
