#include "engine/graph/clusters.h"

#include <algorithm>
#include <array>

#include "engine/graph/calls.h"

namespace graft {
namespace {

constexpr std::array<std::string_view, 3> cluster_names = {"_xla_compile_id", "_tpu_replicate",
                                                           "_replication_info"};
constexpr std::array<std::string_view, 5> cluster_settings = {"_xla_compile_device_type",
                                                              "_xla_outside_compilation", "_XlaCompile",
                                                              "_XlaScope", "_XlaSeparateCompiledGradients"};
constexpr std::array<std::string_view, 4> landmarks = {"_pivot_for_cluster", "_tpu_input_identity",
                                                       "_tpu_output_identity", "_XlaSharding"};

bool has_any_of(const Attrs& attrs, std::span<const std::string_view> names) {
  return std::ranges::any_of(attrs, [&](const Attrs::Entry& entry) {
    return entry.first.starts_with('_') && std::ranges::count(names, entry.first) > 0;
  });
}

}  // namespace

Attrs cluster_marks(const Node& node) {
  Attrs marks;
  for (const auto& [name, value] : node.attrs) {
    if (!name.starts_with('_')) continue;
    if (std::ranges::count(cluster_names, name) + std::ranges::count(cluster_settings, name) > 0)
      marks.set(name, value);
  }
  return marks;
}

bool asks_to_be_compiled(const Attrs& attrs) {
  return has_flag(attrs, "_XlaMustCompile") || has_flag(attrs, "_XlaCompile") ||
         has_any_of(attrs, cluster_names);
}

std::set<std::string> compiled_functions(const Model& model) {
  std::vector<std::string> roots;
  const auto add_compiled_calls = [&](const Graph& graph) {
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (asks_to_be_compiled(node.attrs) || node.op->name.starts_with("Xla") ||
          node.op->name.starts_with("_Xla"))
        std::ranges::move(called_functions(node, model.functions), std::back_inserter(roots));
    }
  };
  add_compiled_calls(model.graph);
  for (const auto& [name, function] : model.functions) {
    if (asks_to_be_compiled(function.attrs)) roots.push_back(name);
    add_compiled_calls(function.body);
  }
  return with_callees(roots, model.functions);
}

bool is_in_cluster(const Node& node) { return has_any_of(node.attrs, cluster_names); }

bool in_same_cluster(const Node& a, const Node& b) { return cluster_marks(a) == cluster_marks(b); }

Node joined_to_cluster(Node node, const Node& member) {
  for (const auto& [name, value] : cluster_marks(member)) {
    if (node.attrs.find(name) == nullptr) node.attrs.set(name, value);
  }
  return node;
}

bool leads_out_of_cluster(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  return is_in_cluster(node) && std::ranges::any_of(graph.uses(id), [&](Use use) {
           return !in_same_cluster(node, graph.node(use.node));
         });
}

bool is_cluster_landmark(const Node& node) { return has_any_of(node.attrs, landmarks); }

}  // namespace graft
