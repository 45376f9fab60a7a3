#include "engine/rewrite/firing/splice_targets.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "engine/graph/clusters.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"
#include "engine/rewrite/firing/annotations.h"
#include "engine/rewrite/firing/control_edges.h"
#include "engine/rewrite/firing/control_inheritance.h"
#include "engine/rewrite/firing/refusal.h"
#include "engine/rewrite/firing/type_checks.h"

namespace graft {
namespace {

/// How one target is to be replaced.
struct Swap {
  Draft::Target* target;
  bool leaves;
  /// The node that takes over the target's name, if any.
  NodeId successor = no_node;
  /// For the consumers of an existing tensor.
  std::vector<NodeId> controls{};
  std::vector<std::pair<Use, Port>> rewired{};
};

/// Whether the node at port 0 can answer to the target's name for every output that may be fetched.
bool serves_fetches(Draft& draft, const Draft::Target& target) {
  if (target.is_insertion || target.tensors.empty() || target.tensors[0].index != 0) return false;
  const NodeId successor = target.tensors[0].node;
  const Workspace::Pin* pin = draft.workspace.pin(target.node);
  return successor != no_node && (pin == nullptr || std::ranges::all_of(pin->ports, [&](int port) {
                                    return port < std::ssize(target.tensors) &&
                                           target.tensors[port] == Port{successor, port};
                                  }));
}

/// The name of a node with state or of an unknown op may mean something to TensorFlow.
bool may_be_renamed(Draft& draft, NodeId id) {
  const Effect effect = draft.workspace.effect(id);
  const Flow flow = draft.graph.node(id).op->flow;
  return (effect == Effect::none || effect == Effect::read) && !draft.workspace.is_interface(id) &&
         (flow == Flow::none || flow == Flow::merge || flow == Flow::exit);
}

NodeId choose_successor(Draft& draft, const Swap& swap, const NodeSet& successors) {
  const Draft::Target& target = *swap.target;
  if (!serves_fetches(draft, target)) return no_node;
  const NodeId successor = target.tensors[0].node;
  if (successors.contains(successor) || draft.targets.contains(successor)) return no_node;
  const Workspace::Pin* pin = draft.workspace.pin(target.node);
  const bool is_fed = pin != nullptr && pin->is_fed;
  if (draft.is_new(successor)) {
    if (!swap.leaves)
      return !is_fed && draft.is_reused(target.node) && may_be_renamed(draft, target.node) ? successor
                                                                                           : no_node;
    const bool loses_input = is_fed && draft.graph.node(target.node).op->has(Trait::placeholder) &&
                             !draft.graph.node(successor).op->has(Trait::placeholder);
    if (loses_input) check_unpinned(draft, target.node);
    return successor;
  }
  const bool takes_output = swap.leaves && pin != nullptr && !is_fed && swap.controls.empty() &&
                            draft.workspace.pin(successor) == nullptr && may_be_renamed(draft, successor);
  return takes_output ? successor : no_node;
}

/// Why the target's consumers cannot simply read the existing tensors instead.
std::optional<Refusal> forwarding_obstacle(Draft& draft, const Swap& swap) {
  const Graph& graph = draft.graph;
  const NodeId id = swap.target->node;
  const auto because = [&](Refusal::Reason reason, std::string_view what) {
    return Refusal{reason, fmt::format("'{}' {}", graph.name(id), what)};
  };
  if (swap.leaves && swap.successor == no_node && draft.workspace.pin(id) != nullptr) {
    return because(Refusal::Reason::pinned, "is an input, an output, an initializer or kept");
  }
  const size_t waiting = swap.leaves ? graph.control_consumers(id).size() : 0;
  const Prerequisites& prerequisites = draft.workspace.prerequisites();
  for (const Port tensor : swap.target->tensors) {
    if (tensor.node == no_node) continue;
    if (!draft.is_new(tensor.node) && leads_out_of_cluster(graph, id))
      return because(Refusal::Reason::cluster, "is a result of a cluster that is compiled");
    if (waiting == 0) continue;
    if (prerequisites.needs_anchor(tensor) && !prerequisites.needs_anchor({id})) {
      return graph.node(tensor.node).op->flow == Flow::switch_
                 ? because(Refusal::Reason::control_flow,
                           "ties its control consumers to one side of a Switch")
                 : because(Refusal::Reason::side_effect,
                           "ties its control consumers to one output of a function");
    }
    const auto is_interface = [&](NodeId other) { return draft.workspace.is_interface(other); };
    if (is_interface(tensor.node) && !prerequisites.after(tensor.node).empty() &&
        std::ranges::any_of(graph.control_consumers(id), is_interface))
      return because(Refusal::Reason::side_effect, "makes its function wait for an argument");
  }
  if (swap.controls.empty()) return std::nullopt;
  for (const Use use : graph.uses(id)) {
    if (graph.node(use.node).op->flow != Flow::merge && !draft.workspace.is_interface(use.node)) continue;
    return because(Refusal::Reason::control_flow,
                   "has control inputs that a Merge or a function's result cannot take");
  }
  constexpr size_t spare_edges = 16;
  const size_t consumers = graph.uses(id).size() + waiting;
  if (swap.controls.size() * consumers <= swap.controls.size() + consumers + spare_edges) return std::nullopt;
  return because(Refusal::Reason::edge_growth, "gathers control edges that would multiply without it");
}

/// Where a target cannot just vanish, an Identity of its replacement stands in for it.
void stand_in_identity(Draft& draft, Swap& swap, Refusal obstacle) {
  Draft::Target& target = *swap.target;
  const Node& node = draft.graph.node(target.node);
  const std::vector<int> needed = needed_ports(draft, target.node);
  const bool is_simple = !target.tensors.empty() && target.tensors[0].node != no_node &&
                         (needed.empty() || needed.back() == 0) && output_count(node) != 0;
  const bool is_progress =
      is_simple && !node.is("Const") &&
      !(node.op->forwards_inputs && draft.graph.input(target.node, 0) == target.tensors[0] &&
        (node.is("Identity") || node.is("IdentityN")));
  if (!is_progress || (draft.workspace.is_fed(target.node) && node.op->has(Trait::placeholder)))
    throw std::move(obstacle);
  const Port source = target.tensors[0];
  const DType dtype = draft.graph.dtype(source) != DType::invalid ? draft.graph.dtype(source)
                                                                  : draft.graph.dtype({target.node});
  if (dtype == DType::invalid) throw std::move(obstacle);
  const NodeId identity = draft.add(make_identity("", dtype), std::span(&source, 1), "Identity");
  for (const NodeId control : std::exchange(swap.controls, {})) draft.graph.add_control(control, identity);
  draft.workspace.prerequisites().update(identity);
  target.tensors = {{identity}};
  if (swap.leaves) swap.successor = identity;
}

void plan(Draft& draft, Swap& swap, const NodeSet& successors) {
  swap.successor = choose_successor(draft, swap, successors);
  if (swap.successor != no_node && draft.is_new(swap.successor) && swap.controls.empty() &&
      draft.graph.control_consumers(swap.target->node).empty())
    return;
  if (std::optional<Refusal> obstacle = forwarding_obstacle(draft, swap))
    stand_in_identity(draft, swap, std::move(*obstacle));
}

void place_new_nodes(Draft& draft) {
  // Anchors are made after the nodes that wait for them, so one pass in order is not enough.
  const std::vector<NodeId> added = draft.new_nodes();
  for (int pass = 0; pass < 2; ++pass) {
    for (const NodeId id : added) draft.workspace.positions().place(id);
  }
}

void pass_control(Draft& draft, NodeId from, NodeId to) {
  // A function need not run what has no effect, and cannot name an argument as something to run.
  if (draft.workspace.is_interface(to) && draft.workspace.prerequisites().after(from).empty()) return;
  draft.graph.add_control(from, to);
  draft.new_edges.emplace_back(from, to);
}

bool is_in_place(const Draft& draft, const Swap& swap) {
  return swap.leaves && swap.successor != no_node && draft.is_new(swap.successor);
}

void list_consumers(Draft& draft, Swap& swap) {
  const Draft::Target& target = *swap.target;
  const bool in_place = is_in_place(draft, swap);
  if (in_place && target.tensors.size() == 1) return;
  for (const Use use : draft.graph.uses(target.node)) {
    const int port = draft.graph.source(use).index;
    if (draft.is_new(use.node) || port >= std::ssize(target.tensors) || target.tensors[port].node == no_node)
      continue;
    if (!in_place || target.tensors[port] != Port{swap.successor, port})
      swap.rewired.emplace_back(use, target.tensors[port]);
  }
}

void rewire(Draft& draft, const Swap& swap) {
  for (const auto& [use, tensor] : swap.rewired) {
    draft.graph.set_input(use.node, use.slot, tensor);
    draft.new_edges.emplace_back(tensor.node, use.node);
    if (draft.is_new(tensor.node)) continue;
    for (const NodeId control : swap.controls) pass_control(draft, control, use.node);
  }
}

void pass_control_consumers(Draft& draft, const Swap& swap) {
  const std::span<const ControlEdge> edges = draft.graph.control_consumers(swap.target->node);
  for (const NodeId consumer : std::vector<NodeId>(edges.begin(), edges.end())) {
    for (const NodeId control : swap.controls) pass_control(draft, control, consumer);
    for (const Port tensor : swap.target->tensors) {
      if (tensor.node != no_node && !(is_in_place(draft, swap) && tensor.node == swap.successor))
        pass_control(draft, tensor.node, consumer);
    }
  }
}

void note_origins(Node& node, const Graph& graph, std::span<const NodeId> origins) {
  constexpr size_t most_origins = 256;
  NodeExtras extras = node.extras ? *node.extras : NodeExtras();
  std::vector<std::string>& names = extras.original_node_names;
  for (const NodeId id : origins) {
    if (!graph.contains(id)) continue;
    const Node& origin = graph.node(id);
    const bool has_own = origin.extras && !origin.extras->original_node_names.empty();
    for (const std::string& name : has_own ? origin.extras->original_node_names : std::vector{origin.name}) {
      if (names.size() < most_origins && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  node.extras = std::make_shared<const NodeExtras>(std::move(extras));
}

/// The nodes that leave, by the match that they are in.
std::map<const Match*, std::vector<NodeId>> origins_by_match(const Draft& draft, const NodeSet& leaving) {
  std::map<const Match*, std::vector<NodeId>> origins;
  for (const NodeId id : leaving) origins[&draft.match_of(id)].push_back(id);
  return origins;
}

void record_all_origins(Draft& draft, std::span<const Swap> swaps, const NodeSet& leaving) {
  auto origins = origins_by_match(draft, leaving);
  for (const Swap& swap : swaps) {
    if (swap.successor == no_node) continue;
    Node successor = draft.graph.node(swap.successor);
    if (!draft.is_new(swap.successor)) note_origins(successor, draft.graph, std::span(&swap.successor, 1));
    note_origins(successor, draft.graph, origins[&draft.match_of(swap.target->node)]);
    draft.graph.update(swap.successor, std::move(successor));
  }
}

/// The successor moves into the target's own vertex, so that its consumers are not touched at all.
void move_into_place(Draft& draft, Swap& swap) {
  Graph& graph = draft.graph;
  const NodeId id = swap.target->node;
  const Excerpt::Entry successor = entry_of(graph, swap.successor);
  for_each_predecessor(graph, id, [&](NodeId from) { draft.released.push_back(from); });
  while (!graph.control_inputs(id).empty()) graph.remove_control(graph.control_inputs(id).back(), id);
  Node node = *successor.node;
  node.name = graph.name(id);
  if (node.device == draft.root().device) node.device = graph.node(id).device;
  graph.update(id, std::move(node));
  graph.set_inputs(id, successor.inputs);
  for (const NodeId control : successor.control_inputs) graph.add_control(control, id);
  std::vector<NodeId> followers;
  for_each_successor(graph, successor.id, [&](NodeId consumer) { followers.push_back(consumer); });
  while (!graph.uses(successor.id).empty()) {
    const Use use = graph.uses(successor.id).back();
    graph.set_input(use.node, use.slot, {id, graph.source(use).index});
  }
  for (const NodeId consumer : followers) {
    if (graph.has_control(successor.id, consumer)) graph.add_control(id, consumer);
  }
  graph.remove(successor.id);
  for_each_predecessor(graph, id, [&](NodeId from) { draft.new_edges.emplace_back(from, id); });
  for (const NodeId consumer : followers) draft.new_edges.emplace_back(id, consumer);
}

void hand_over_name(Draft& draft, const Swap& swap) {
  Graph& graph = draft.graph;
  const NodeId id = swap.target->node;
  const std::string name = graph.name(id);
  if (swap.leaves) {
    remove_node(draft, id);
    draft.renamed.emplace_back(graph.name(swap.successor), name);
    redirect_colocation(draft.workspace, std::string(graph.name(swap.successor)), name);
  } else {
    graph.rename(id, graph.unique_name(name + "/" + legal_node_name(graph.node(id).op->name)));
  }
  graph.rename(swap.successor, name);
}

}  // namespace

void swap_targets(Draft& draft, bool record_origins) {
  const NodeSet leaving = find_leaving(draft);
  for (const Draft::Target& target : draft.targets) check_types(draft, target);
  std::vector<std::vector<NodeId>> controls = carry_prerequisites(draft, leaving);
  std::vector<Swap> swaps;
  swaps.reserve(draft.targets.size());
  NodeSet successors;
  for (Draft::Target& target : draft.targets) {
    swaps.push_back({&target, leaving.contains(target.node), no_node, std::move(controls[swaps.size()])});
    plan(draft, swaps.back(), successors);
    successors.add(swaps.back().successor);
  }
  place_new_nodes(draft);

  // All are listed first, so that the swaps happen as one.
  for (Swap& swap : swaps) list_consumers(draft, swap);
  for (const Swap& swap : swaps) rewire(draft, swap);
  for (const Swap& swap : swaps) {
    if (swap.leaves) pass_control_consumers(draft, swap);
  }
  if (record_origins) record_all_origins(draft, swaps, leaving);
  std::unordered_map<NodeId, NodeId> moved_to;
  for (Swap& swap : swaps) {
    if (is_in_place(draft, swap)) {
      move_into_place(draft, swap);
      moved_to.emplace(swap.successor, swap.target->node);
    } else if (swap.successor != no_node) {
      hand_over_name(draft, swap);
    } else if (swap.leaves) {
      remove_node(draft, swap.target->node);
    } else {
      draft.released.push_back(swap.target->node);
    }
  }
  for (Draft::Target& target : draft.targets) {
    for (Port& tensor : target.tensors) {
      if (const auto moved = moved_to.find(tensor.node); moved != moved_to.end()) tensor.node = moved->second;
    }
  }
  draft.workspace.positions().admit_edges(draft.new_edges);
  // What stands for an output that nothing reads is no change, and must not count as one in every round.
  std::ranges::copy(draft.new_nodes(), std::back_inserter(draft.released));
}

void collect_unused(Draft& draft) {
  const Graph& graph = draft.graph;
  while (!draft.released.empty()) {
    const NodeId id = draft.released.back();
    draft.released.pop_back();
    if (!graph.contains(id) || graph.has_consumers(id)) continue;
    if (draft.workspace.pin(id) != nullptr || draft.workspace.is_interface(id)) continue;
    const Op& op = *graph.node(id).op;
    const bool matters = draft.workspace.effect(id) == Effect::write || op.has(Trait::placeholder);
    if (!matters || draft.is_named(id) || draft.is_new(id)) remove_node(draft, id);
  }
}

}  // namespace graft
