#include "engine/rewrite/firing/runtime_checks.h"

#include <algorithm>
#include <array>

#include "engine/analysis/buffers.h"
#include "engine/analysis/tensorflow_kernels.h"
#include "engine/base/text.h"
#include "engine/graph/clusters.h"
#include "engine/ops/traits.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

/// Whether it holds of a matched node, as that was before any action.
template <typename Holds>
bool held_of(const Draft& draft, NodeId id, const Holds& holds) {
  if (const Excerpt::Entry* former = draft.remembered.find(id)) return holds(*former->node);
  return draft.graph.contains(id) && holds(draft.graph.node(id));
}

/// The target, and the nodes of its match from which its value comes.
NodeSet matched_behind(const Draft& draft, NodeId target) {
  const std::vector<NodeId>& matched = draft.match_of(target).nodes;
  NodeSet behind;
  behind.add(target);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (size_t next = 0; next < behind.size(); ++next) {
    for (const Port input : draft.graph.inputs(behind[next])) {
      if (std::ranges::count(matched, input.node) > 0) behind.add(input.node);
    }
  }
  return behind;
}

/// Whether an op such as Cast or Transpose copies depends on its attributes and shapes, which a rule may
/// change.
void check_copy_stays(Draft& draft, const Draft::Target& target) {
  const Graph& graph = draft.graph;
  const bool may_give_alias = std::ranges::any_of(target.tensors, [&](Port tensor) {
    return tensor.node != no_node && draft.is_new(tensor.node) && may_share_buffer(graph.node(tensor.node));
  });
  const auto may_pass_by = [&](NodeId id) { return matched_behind(draft, target.node).contains(id); };
  for (const NodeId id : draft.match_of(target.node).nodes) {
    if (!graph.contains(id) || !draft.workspace.prerequisites().is_ordered_read(id)) continue;
    const Op& op = *graph.node(id).op;
    if (op.effect != Effect::none || op.has(Op::Trait::aliases) || op.flow != Flow::none) continue;
    if (op.has(Op::Trait::may_alias) || (may_give_alias && may_pass_by(id)))
      refuse(Refusal::Reason::side_effect,
             "'{}' reads a variable, which its consumers might read at another time", graph.name(id));
  }
}

void check_has_kernel(Draft& draft, const Node& node) {
  const int producer = draft.workspace.model().producer;
  if (is_removed_in(*node.op, producer))
    refuse(Refusal::Reason::no_kernel, "TensorFlow rejects {} in a graph of version {}", node.op->name,
           producer);
  const Runtime runtime = draft.workspace.is_compiled(node) ? Runtime::xla : Runtime::cpu;
  if (has_tensorflow_kernel(node, runtime)) return;
  // Such a model is meant for another device.
  const auto lacks_kernel = [&](const Draft::Matched& matched) {
    return held_of(draft, matched.node,
                   [&](const Node& old) { return !has_tensorflow_kernel(old, runtime); });
  };
  if (runtime == Runtime::cpu && (lowercase(node.device).find("gpu") != std::string::npos ||
                                  std::ranges::any_of(draft.matched, lacks_kernel)))
    return;
  std::vector<std::string> types;
  for (const auto& [name, value] : node.attrs) {
    if (value.kind() == AttrValue::Kind::dtype) types.push_back(fmt::format("{}={}", name, to_string(value)));
  }
  refuse(Refusal::Reason::no_kernel, "TensorFlow has no {} kernel for {}({})",
         runtime == Runtime::cpu ? "CPU" : "XLA", node.op->name, join(types, ", "));
}

/// `consumers` will read the tensor once the firing is done.
void check_fusion(Draft& draft, Port tensor, std::span<const Use> consumers) {
  const Graph& graph = draft.graph;
  const NodeId id = draft.workspace.behind_identities(tensor).node;
  const Node& product = graph.node(id);
  const std::string_view fault = fused_kernel_fault(graph, id, draft.workspace.shapes());
  if (fault.empty() || draft.workspace.is_compiled(product)) return;
  const auto fuses = [&](Use use) { return use.slot == 0 && are_fused(product, graph.node(use.node)); };
  if (!(is_fused_product(product) && draft.is_new(id)) && std::ranges::none_of(consumers, fuses)) return;
  // Where the product was fused already, nothing gets worse.
  if (std::ranges::any_of(graph.uses(id), [&](Use use) { return !draft.is_new(use.node) && fuses(use); }))
    return;
  refuse(Refusal::Reason::no_kernel, "TensorFlow would run '{}' and its bias as one kernel, and {}",
         product.name, fault);
}

}  // namespace

void check_place(Draft& draft) {
  const Graph& graph = draft.graph;
  const auto check_buffer = [&](NodeId id) {
    if (draft.workspace.is_overwritten(id))
      refuse(Refusal::Reason::side_effect, "an op may write into the buffer of '{}'", graph.name(id));
  };
  for (const auto& [id, shapes] : draft.edited) {
    if (graph.contains(id)) check_buffer(id);
  }
  for (const Draft::Target& target : draft.targets) {
    if (!target.tensors.empty()) check_buffer(target.node);
    for (const Port tensor : target.tensors) {
      if (tensor.node != no_node) check_buffer(tensor.node);
    }
    check_copy_stays(draft, target);
    const Node& node = graph.node(target.node);
    const auto lies_outside = [&](NodeId id) {
      return held_of(draft, id, [&](const Node& matched) { return !in_same_cluster(matched, node); });
    };
    if (std::ranges::any_of(draft.match_of(target.node).nodes, lies_outside))
      refuse(Refusal::Reason::cluster,
             "the match at '{}' reaches across the edge of a cluster that is compiled", node.name);
  }
}

void check_minimums(const Draft& draft) {
  std::vector<NodeId> ids = draft.new_nodes();
  for (const auto& [id, shapes] : draft.edited) ids.push_back(id);
  for (const NodeId id : ids) {
    if (!draft.graph.contains(id)) continue;
    const Node& node = draft.graph.node(id);
    for (const AttrDef& attr : node.op->attrs) {
      const AttrValue* value = attr.minimum ? node.attrs.find(attr.name) : nullptr;
      if (value == nullptr || value->kind() == AttrValue::Kind::placeholder) continue;
      if ((attr.is_list ? std::ssize(value->list()) : value->integer()) >= *attr.minimum) continue;
      refuse(Refusal::Reason::invalid_node, "TensorFlow rejects {}({}={}), since it wants at least {}{}",
             node.op->name, attr.name, to_string(*value), *attr.minimum, attr.is_list ? " items" : "");
    }
  }
}

void check_kernels(Draft& draft) {
  const Graph& graph = draft.graph;
  for (const auto& [id, shapes] : draft.edited) {
    if (graph.contains(id)) check_has_kernel(draft, graph.node(id));
  }
  for (const NodeId id : draft.new_nodes()) {
    const Node& node = graph.node(id);
    if (constant_of(node) != nullptr) continue;
    check_has_kernel(draft, node);
    if (is_fused_product(node)) check_fusion(draft, {id}, graph.uses(id));
    if (!graph.inputs(id).empty()) check_fusion(draft, graph.input(id, 0), std::array{Use{id, 0}});
  }
  for (const Draft::Target& target : draft.targets) {
    // TensorFlow fuses through an Identity too.
    if (!target.tensors.empty() && target.tensors[0].node != no_node &&
        !graph.node(target.node).is("Identity"))
      check_fusion(draft, target.tensors[0], graph.uses(target.node));
  }
}

}  // namespace graft
