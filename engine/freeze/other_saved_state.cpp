#include <algorithm>

#include "engine/base/error_context.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/inlining.h"
#include "engine/freeze/steps/prune.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/calls.h"
#include "engine/graph/name_references.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/io/checkpoint/restore_plan.h"
#include "engine/ops/traits.h"

// graft need not understand a resource to carry it: the nodes that restore it become an initializer, with
// constants in the place of what they read from the checkpoint.

namespace graft {
namespace {

using SharedNodes = std::vector<std::shared_ptr<const Node>>;

/// The nodes without inputs that the result may run, in the main graph and in functions.
SharedNodes needed_sources(const Freezing& work) {
  const Model& model = work.model;
  const std::vector<std::string> names = mentioned_nodes(work);
  const std::vector<NodeId> roots = find_nodes_of(model.graph, names);
  // A name that is not there yet lies inside a call.
  const bool has_all = roots.size() == names.size() && work.options.keep.empty();
  const std::vector<bool> runs = ancestors(model.graph, has_all ? roots : model.graph.nodes());
  SharedNodes sources;
  for (const NodeId id : model.graph.nodes()) {
    if (runs[id] && model.graph.inputs(id).empty()) sources.push_back(model.graph.shared_node(id));
  }
  for (const std::string& name : functions_run_by(model.graph, runs, model.functions)) {
    const Graph& body = model.functions.at(name).body;
    for (const NodeId id : body.nodes()) {
      if (body.inputs(id).empty()) sources.push_back(body.shared_node(id));
    }
  }
  return sources;
}

/// The restore op's nodes alone, with its calls inlined.
Model restoring_part(Model model) {
  Journal unread(Journal::Detail::counts);
  const std::string& name = model.other_saved_state->restore_op;
  prune_graph(model, std::vector{model.graph.node_named(name)}, unread);
  inline_calls(model, nullptr, unread);
  return model;
}

class RestorerCopier {
 public:
  RestorerCopier(Model& model, const SharedNodes& needed)
      : model_(model),
        state_(*model.other_saved_state),
        needed_(needed),
        part_(restoring_part(model)),
        from_(part_.graph) {}

  /// The last of the copied writers, each of which waits for the one before it.
  std::optional<NodeId> copy() {
    std::optional<NodeId> last;
    for (const NodeId id : topological_order(from_)) {
      const std::optional<std::string> resource = restored_by(id);
      if (!resource) continue;
      const NodeId writer = in_context(*resource, [&] { return copy_of({id}).node; });
      if (last && *last != writer) model_.graph.add_control(*last, writer);
      last = writer;
    }
    return last;
  }

 private:
  bool is_needed(const Node& resource) const {
    return std::ranges::any_of(needed_,
                               [&](const auto& node) { return declare_one_resource(resource, *node); });
  }

  /// For a message: what the node restores, if the result needs that.
  std::optional<std::string> restored_by(NodeId id) const {
    if (from_.node(id).op->effect != Effect::write) return std::nullopt;
    bool has_target = false;
    for (uint32_t slot = 0; slot < from_.inputs(id).size(); ++slot) {
      const Node& target = from_.node(forwarded_source(from_, from_.input(id, slot)).node);
      if (!is_handle(from_, {id, slot}) || !model_.graph.find(target.name)) continue;
      has_target = true;
      if (state_.resources.contains(target.name) && is_needed(target))
        return fmt::format("the saved contents of '{}' ({}) cannot be carried", target.name, target.op->name);
    }
    if (has_target || !from_.uses(id).empty() || !is_other_writer(from_, id)) return std::nullopt;
    return fmt::format("what '{}' ({}) restores cannot be carried", from_.name(id), from_.node(id).op->name);
  }

  std::string text_at(Port list, int index) const {
    const Constant* texts = constant_of(from_.node(forwarded_source(from_, list).node));
    if (texts == nullptr) fail("the restore op computes the keys that it reads");
    return texts->tensor().values<std::string>()[index];
  }

  std::string name_for(NodeId id) { return model_.graph.unique_name("restore/" + from_.name(id)); }

  Port copy_of(Port original) {
    const Port port = forwarded_source(from_, original);
    const Node& node = from_.node(port.node);
    Graph& graph = model_.graph;
    if (node.is("RestoreV2")) {
      const SavedTensor& saved = state_.tensors.at(
          {text_at(from_.input(port.node, 1), port.index), text_at(from_.input(port.node, 2), port.index)});
      return {graph.add(make_const(name_for(port.node), saved.read()))};
    }
    const bool is_filename =
        model_.saver && parse_tensor_name(model_.saver->filename_tensor).node == node.name;
    if (is_filename || node.op->has(Trait::placeholder) || node.op->has(Trait::checkpoint))
      fail("they are not read by a RestoreV2 alone, but depend on '{}' ({})", node.name, node.op->name);
    if (node.op->flow != Flow::none) fail("they are restored in a branch or a loop, at '{}'", node.name);
    if (const std::optional<NodeId> own = graph.find(node.name); own && graph.inputs(*own).empty())
      return {*own, port.index};
    if (!copies_.contains(port.node)) {
      std::vector<Port> inputs = from_.input_ports(port.node);
      for (Port& input : inputs) input = copy_of(input);
      Node copy = node;
      copy.name = name_for(port.node);
      copy.attrs.erase(colocation_attr);
      copies_[port.node] = graph.add(std::move(copy), inputs);
    }
    return {copies_[port.node], port.index};
  }

  Model& model_;
  const OtherSavedState& state_;
  const SharedNodes& needed_;
  const Model part_;
  const Graph& from_;
  std::map<NodeId, NodeId> copies_;
};

}  // namespace

void carry_other_saved_state(Freezing& work) {
  Model& model = work.model;
  if (!model.other_saved_state) return;
  const SharedNodes needed = needed_sources(work);
  Step step(work.journal, StepKind::initialize, model.graph);
  if (const std::optional<NodeId> last = RestorerCopier(model, needed).copy()) {
    const NodeId all = model.graph.add(make_node(model.graph.unique_name("restore_state"), "NoOp"));
    model.graph.add_control(*last, all);
    model.boundary.initializers.insert(model.boundary.initializers.begin(), model.graph.name(all));
  }
  step.commit();
  for (const NodeId id : model.graph.nodes()) {
    const Node& node = model.graph.node(id);
    const auto is_it = [&](const std::string& name) {
      return !name.empty() && declare_one_resource(model.graph.node(model.graph.node_named(name)), node);
    };
    if (!holds_state(*node.op) || std::ranges::none_of(model.other_saved_state->resources, is_it)) continue;
    model.variables.erase(node.name);
    model.tables.erase(node.name);
  }
  model.other_saved_state.reset();
}

}  // namespace graft
