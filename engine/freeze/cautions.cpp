#include "engine/freeze/cautions.h"

#include <algorithm>

#include "engine/analysis/handles.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/defined_ops.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

constexpr size_t most_named = 3;

template <typename Visit>
void for_each_node(const Model& model, const Visit& visit) {
  for (const NodeId id : model.graph.nodes()) visit(model.graph, id);
  for (const auto& [name, function] : model.functions) {
    for (const NodeId id : function.body.nodes()) visit(function.body, id);
  }
}

bool every_machine_has(const std::string& device) {
  return std::ranges::all_of(split(lowercase(device), '/'), [](const std::string& part) {
    return part.empty() || part == "job:localhost" || part == "replica:0" || part == "task:0" ||
           part.ends_with("cpu") || part.ends_with("cpu:0") || part.ends_with(":*");
  });
}

bool normalizes_by_batch(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (!node.op->name.starts_with("FusedBatchNorm") || node.attr("is_training") != AttrValue(true))
    return false;
  // Keras's layer normalization borrows the op, with each row reshaped into a channel.
  return node.attr("data_format") != AttrValue("NCHW") || !graph.node(graph.input(id, 0).node).is("Reshape");
}

/// A function's body names the outputs that it reads, and only a signature says what TensorFlow calls them.
bool has_guessed_outputs(const Node& node) {
  return is_defined(*node.op) && find_op(node.op->name) == nullptr &&
         (!node.extras || node.extras->port_names.empty());
}

std::vector<std::string> empty_tables(const Model& model) {
  const auto is_table = [&](NodeId id) { return model.graph.node(id).op->has(Trait::table); };
  if (std::ranges::none_of(model.graph.nodes(), is_table)) return {};
  std::vector<std::string> names;
  const ModelHandles handles(model);
  for (const HandleGroup& group : handles.main.groups) {
    const auto only_reads = [](const Access& access) { return access.kind == Access::Kind::read; };
    if (group.accesses.empty() || !std::ranges::all_of(group.accesses, only_reads)) continue;
    for (const NodeId id : group.holders) {
      if (is_table(id) && !model.tables.contains(model.graph.name(id))) names.push_back(model.graph.name(id));
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> cautions_about(const Model& model) {
  std::vector<std::string> devices;
  std::vector<std::string> draws;
  std::vector<std::string> batch_norms;
  std::vector<std::string> guesses;
  std::vector<bool> serves;
  const auto is_served = [&](NodeId id) -> bool {
    if (serves.empty()) serves = ancestors(model.graph, find_nodes_of(model.graph, model.boundary.outputs));
    return serves[id];
  };
  for_each_node(model, [&](const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    if (!node.device.empty() && (devices.empty() || devices.back() != node.device) &&
        !every_machine_has(node.device))
      devices.push_back(node.device);
    const bool is_draw = node.op->has(Trait::random) ||
                         (node.op->has(Trait::seeded) && !node.op->name.starts_with("StatelessRandomGet"));
    if (is_draw && (&graph != &model.graph || is_served(id))) draws.push_back(node.name);
    if (normalizes_by_batch(graph, id)) batch_norms.push_back(node.name);
    if (&graph != &model.graph && has_guessed_outputs(node)) {
      guesses.push_back(
          fmt::format("{} ({})", node.op->name, join(mapped(node.op->outputs, &ArgDef::name), ", ")));
    }
  });
  sort_and_deduplicate(guesses);
  sort_and_deduplicate(devices);
  std::vector<std::string> cautions;
  const auto add = [&](fmt::format_string<std::string> sentence, const std::vector<std::string>& names) {
    if (!names.empty()) cautions.push_back(fmt::format(sentence, list_some(names, most_named)));
  };
  add("nodes ask for devices that a machine may lack: {}; adding the pack strip-devices to --rules clears "
      "them",
      devices);
  add("random numbers are drawn at {}; if that is dropout, use the pack strip-training, and where that "
      "leaves it, export with training off",
      draws);
  add("a batch norm is still in training mode at {}; use the pack strip-training, and where that leaves it, "
      "export with training off",
      batch_norms);
  add("nothing fills the table {}; name its initializer with --init, or give the checkpoint that holds it",
      empty_tables(model));
  add("functions read outputs by the names that a definition gave them: {}; if the real op has others, give "
      "its signature with --op-defs",
      guesses);
  return cautions;
}

void check_no_removed_ops(const Model& model) {
  for_each_node(model, [&](const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    if (!is_removed_in(*node.op, model.producer)) return;
    throw Error(
        fmt::format(
            "TensorFlow rejects '{}' ({}) from graph version {} on, and the joined graph has version {}",
            node.name, node.op->name, *node.op->deprecated_at, model.producer),
        "make the older graph the model and --import the newer one, or replace the op by a rule");
  });
}

}  // namespace graft
