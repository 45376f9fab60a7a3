#include "engine/io/checkpoint/restore_plan.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/calls.h"
#include "engine/graph/resources.h"
#include "engine/graph/traversal.h"
#include "engine/io/wire/read_limits.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool assigns(const Node& node) { return node.is("Assign") || node.is("AssignVariableOp"); }
bool imports(const Node& node) { return node.is("LookupTableImport") || node.is("LookupTableImportV2"); }

/// Runs a restore op symbolically: each node is visited after its inputs, and a tensor stands for the node
/// that made it, or for a key of the checkpoint.
class RestoreWalk {
 public:
  explicit RestoreWalk(const FunctionLibrary& library) : library_(library) {}

  RestorePlan run(const Graph& graph, NodeId restore_op) {
    Frame frame{graph, true};
    plan_.restore_op = graph.name(restore_op);
    walk(frame, {restore_op});
    return std::move(plan_);
  }

 private:
  struct Value {
    /// The node that made it.
    const Node* origin = nullptr;
    bool is_top_level = false;
    std::optional<RestoredTensor> restored{};
    bool is_cast = false;
    bool is_reshaped = false;
  };

  /// The main graph, or one call of a function.
  struct Frame {
    const Graph& graph;
    bool is_top_level;
    std::unordered_map<Port, Value> values{};

    Value input(NodeId id, size_t slot) const {
      const Port port = graph.input(id, slot);
      const auto known = values.find(port);
      return known != values.end() ? known->second : Value{&graph.node(port.node), is_top_level};
    }
  };

  void walk(Frame& frame, const std::vector<NodeId>& roots) {
    if (!frame.is_top_level) visited_ += static_cast<int64_t>(frame.graph.size());
    if (visited_ > limits::restore_nodes) {
      fail("the restore op runs more nodes than the limit of {}", with_separators(limits::restore_nodes));
    }
    const std::vector<bool> runs = ancestors(frame.graph, roots);
    for (const NodeId id : topological_order(frame.graph)) {
      if (runs[id]) visit(frame, id);
    }
  }

  void visit(Frame& frame, NodeId id) {
    const Node& node = frame.graph.node(id);
    if (node.op->forwards_inputs || node.op->has(Trait::aliases)) {
      for (int slot = 0; slot < std::ssize(frame.graph.inputs(id)); ++slot) {
        frame.values[{id, slot}] = frame.input(id, slot);
      }
    } else if (node.is("Cast") || node.is("Reshape")) {
      Value value = frame.input(id, 0);
      (node.is("Cast") ? value.is_cast : value.is_reshaped) = true;
      if (value.restored) frame.values[{id, 0}] = value;
    } else if (node.is("RestoreV2") || node.is("Restore") || node.is("RestoreSlice")) {
      restore(frame, id);
    } else if (assigns(node)) {
      assign(frame, id, 1, Restoration::Part::variable);
    } else if (imports(node)) {
      assign(frame, id, 1, Restoration::Part::table_keys);
      assign(frame, id, 2, Restoration::Part::table_values);
    } else if (call_kind(node, library_) == Op::Call::once) {
      for (const Binding& binding : bindings_of(frame.graph, id, library_))
        call(frame, id, *binding.function);
    } else if (is_other_writer(frame.graph, id)) {
      note_other_writer(frame, id);
    }
  }

  void note_other_writer(const Frame& frame, NodeId id) {
    const Node& node = frame.graph.node(id);
    const std::string writer = fmt::format("'{}' ({})", node.name, node.op->name);
    bool has_target = false;
    for (size_t slot = 0; slot < frame.graph.inputs(id).size(); ++slot) {
      const Value target = frame.input(id, slot);
      if (!target.is_top_level || !is_handle(frame.graph, {id, static_cast<uint32_t>(slot)})) continue;
      plan_.other_writers.emplace(target.origin->name, writer);
      has_target = true;
    }
    if (!has_target && frame.graph.uses(id).empty()) plan_.other_writers.emplace("", writer);
  }

  void call(Frame& caller, NodeId id, const Function& function) {
    Frame frame{function.body, false};
    for (size_t slot = 0; slot < function.arguments.size(); ++slot) {
      frame.values[{function.arguments[slot], 0}] = caller.input(id, slot);
    }
    walk(frame, function.body.nodes());
    for (int port = 0; port < std::ssize(function.results); ++port) {
      caller.values[{id, port}] = frame.input(function.results[port], 0);
    }
  }

  void restore(Frame& frame, NodeId id) {
    const Node& node = frame.graph.node(id);
    const bool is_old = !node.is("RestoreV2");
    plan_.needs_v1_format = plan_.needs_v1_format || is_old;
    const std::vector<DType> dtypes =
        is_old ? std::vector{node.attr("dt").dtype()} : node.attr("dtypes").dtypes();
    const Constant whole = Tensor::scalar<std::string>("");
    const Constant* keys = constant_of(*frame.input(id, 1).origin);
    const Constant* specs = node.is("Restore") ? &whole : constant_of(*frame.input(id, 2).origin);
    if (keys == nullptr || specs == nullptr) return;
    if (keys->size() != std::ssize(dtypes) || specs->size() != std::ssize(dtypes)) {
      fail("node '{}' restores {}, but lists {} and {}", node.name, counted(std::ssize(dtypes), "tensor"),
           counted(keys->size(), "key"), counted(specs->size(), "slice"));
    }
    const Tensor key_list = keys->tensor();
    const Tensor spec_list = specs->tensor();
    for (int port = 0; port < std::ssize(dtypes); ++port) {
      plan_.reads.push_back(
          {key_list.values<std::string>()[port], spec_list.values<std::string>()[port], dtypes[port]});
      frame.values[{id, port}] = {&node, frame.is_top_level, plan_.reads.back()};
    }
  }

  void assign(const Frame& frame, NodeId id, size_t slot, Restoration::Part part) {
    const Value target = frame.input(id, 0);
    if (!target.is_top_level) return;
    const Node& writer = frame.graph.node(id);
    const Value value = frame.input(id, slot);
    plan_.restorations.push_back(
        {.node = target.origin->name,
         .part = part,
         .source = value.restored.value_or(RestoredTensor()),
         .is_cast = value.is_cast,
         .is_reshaped = value.is_reshaped,
         .may_change_shape = writer.is("Assign") && !writer.attr("validate_shape").boolean(),
         .computed_by =
             value.restored ? "" : fmt::format("'{}' ({})", value.origin->name, value.origin->op->name)});
  }

  const FunctionLibrary& library_;
  RestorePlan plan_;
  int64_t visited_ = 0;
};

}  // namespace

bool is_other_writer(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  const bool only_declares = graph.inputs(id).empty();
  return node.op->effect == Effect::write && !only_declares && !assigns(node) && !imports(node) &&
         !node.op->has(Trait::checkpoint) && !node.op->has(Trait::structural);
}

RestorePlan plan_restore(const Model& model, NodeId restore_op) {
  return RestoreWalk(model.functions).run(model.graph, restore_op);
}

}  // namespace graft
