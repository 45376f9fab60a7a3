#include "engine/rewrite/firing/region.h"

#include <algorithm>
#include <unordered_set>

#include "engine/base/vectors.h"
#include "engine/rewrite/firing/control_edges.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

bool replaces_needed_ports(Draft& draft, const Draft::Target& target) {
  if (target.tensors.size() == 1 && output_count(draft.graph.node(target.node)) == 1) return true;
  return std::ranges::all_of(needed_ports(draft, target.node), [&](int port) {
    return port < std::ssize(target.tensors) && target.tensors[port].node != no_node;
  });
}

bool is_replaced_whole(Draft& draft, const Draft::Target& target) {
  return !target.is_insertion && !draft.is_reused(target.node) && replaces_needed_ports(draft, target);
}

/// Whether the pattern has this edge, and does not just meet the producer again under another name.
bool is_spelt_out(const Graph& graph, const Match& match, Use use) {
  const auto times_matched = std::ranges::count(match.nodes, graph.source(use).node);
  return times_matched <= 1 && std::ranges::any_of(match.inputs, [&](const Match::Input& input) {
           return input.node == use.node && input.slot <= use.slot && use.slot < input.slot + input.count &&
                  (times_matched == 0 || input.pattern->kind == InputPattern::Kind::node);
         });
}

/// A consumer that will remain, or the node itself when it may be fetched.
NodeId remaining_consumer(Draft& draft, NodeId id, const NodeSet& leaving) {
  for (const Use use : draft.graph.uses(id)) {
    if (!leaving.contains(use.node)) return use.node;
  }
  for (const NodeId consumer : draft.graph.control_consumers(id)) {
    if (!leaving.contains(consumer)) return consumer;
  }
  return draft.workspace.pin(id) != nullptr ? id : no_node;
}

/// What the new nodes do, as far as it could repeat the work of a node that stays.
class NewWork {
 public:
  explicit NewWork(Draft& draft) : draft_(draft) {
    for (const NodeId id : draft.new_nodes()) {
      ops_.insert(draft.graph.node(id).op);
      for (const Port input : draft.graph.inputs(id)) {
        if (!draft.workspace.constant_node(input)) inputs_.insert(input);
      }
    }
  }

  bool repeats(NodeId id) const {
    const Node& node = draft_.graph.node(id);
    if (node.op->forwards_inputs || node.is("Const")) return false;
    const auto inputs = draft_.graph.inputs(id);
    // Whatever else reads its input does not measure it again.
    if (node.op->has(Op::Trait::measures) && !ops_.contains(node.op)) return false;
    // A second draw or read differs from the first, even with constant inputs.
    return (ops_.contains(node.op) && (inputs.empty() || !draft_.workspace.is_pure(id))) ||
           std::ranges::any_of(inputs, [&](Port input) { return inputs_.contains(input); });
  }

 private:
  Draft& draft_;
  std::unordered_set<const Op*> ops_;
  std::unordered_set<Port> inputs_;
};

/// The matched node that keeps `id` in the graph because something outside the match reads it.
std::pair<NodeId, NodeId> outside_reader(Draft& draft, NodeId id, const NodeSet& leaving) {
  for (;;) {
    const NodeId consumer = remaining_consumer(draft, id, leaving);
    if (consumer == id || consumer == no_node || !draft.is_matched(consumer)) return {id, consumer};
    if (draft.graph.node(consumer).op->flow == Flow::merge) return {id, consumer};
    id = consumer;
  }
}

void check_not_recomputed(Draft& draft, const NodeSet& leaving) {
  // What the replacement reads through other matched nodes.
  NodeSet built_upon;
  std::optional<NewWork> new_work;
  for (auto matched = draft.matched.rbegin(); matched != draft.matched.rend(); ++matched) {
    const NodeId id = matched->node;
    if (!draft.graph.contains(id) || leaving.contains(id)) continue;
    if (draft.is_reused(id) || built_upon.contains(id)) {
      for (const Port input : draft.graph.inputs(id)) built_upon.add(input.node);
      continue;
    }
    const bool feeds_target =
        std::ranges::any_of(draft.graph.uses(id), [&](Use use) { return draft.is_matched(use.node); }) ||
        draft.targets.contains(id);
    if (!feeds_target || (draft.rule.may_recompute && draft.workspace.is_pure(id))) continue;
    if (!(new_work ? *new_work : new_work.emplace(draft)).repeats(id)) continue;
    const auto [read, reader] = outside_reader(draft, id, leaving);
    const std::string why =
        read == reader || reader == no_node
            ? fmt::format("'{}' may be fetched", draft.graph.name(read))
            : fmt::format("'{}' also reads '{}'", draft.graph.name(reader), draft.graph.name(read));
    refuse(Refusal::Reason::shared, "{}, so '{}' would be computed twice{}", why, draft.graph.name(id),
           draft.workspace.is_pure(id) ? "; 'shared: allow' accepts that" : "");
  }
}

}  // namespace

std::vector<int> needed_ports(Draft& draft, NodeId id) {
  const Workspace::Pin* pin = draft.workspace.pin(id);
  std::vector<int> ports = pin != nullptr ? pin->ports : std::vector<int>();
  for (const Use use : draft.graph.uses(id)) {
    const int port = draft.graph.source(use).index;
    if (ports.empty() || ports.back() != port) ports.push_back(port);
  }
  sort_and_deduplicate(ports);
  return ports;
}

NodeSet find_leaving(Draft& draft) {
  NodeSet leaving;
  for (const Draft::Target& target : draft.targets) {
    if (is_replaced_whole(draft, target)) leaving.add(target.node);
  }
  for (auto matched = draft.matched.rbegin(); matched != draft.matched.rend(); ++matched) {
    const NodeId id = matched->node;
    if (!draft.graph.contains(id) || leaving.contains(id) || !draft.graph.has_consumers(id)) continue;
    if (remaining_consumer(draft, id, leaving) == no_node && !draft.is_reused(id)) leaving.add(id);
  }
  for (const NodeId id : leaving) check_removable(draft, id);
  if (draft.graph.id_limit() > 0 && draft.is_new(draft.graph.id_limit() - 1))
    check_not_recomputed(draft, leaving);
  return leaving;
}

void check_edit_is_private(Draft& draft, NodeId edited) {
  const Graph& graph = draft.graph;
  const auto refuse_shared = [&](NodeId id) {
    refuse(Refusal::Reason::shared, "'{}' has consumers outside the match, so {} cannot be edited",
           graph.name(id), id == edited ? "it" : fmt::format("'{}'", graph.name(edited)));
  };
  const Match& match = draft.match_of(edited);
  NodeSet affected;
  affected.add(edited);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (size_t next = 0; next < affected.size(); ++next) {
    const NodeId id = affected[next];
    const Draft::Target* target = draft.targets.find(id);
    const bool is_target = target != nullptr;
    const bool is_pinned = draft.workspace.pin(id) != nullptr;
    if (id == match.root() && (id == edited || !is_target)) continue;
    if (is_target && replaces_needed_ports(draft, *target) && !(is_pinned && target->is_insertion)) continue;
    if (is_pinned) refuse_shared(id);
    for (const Use use : graph.uses(id)) {
      if (draft.is_new(use.node)) continue;
      if (!is_spelt_out(graph, match, use)) refuse_shared(id);
      affected.add(use.node);
    }
  }
}

std::vector<NodeId> new_nodes_behind(const Draft& draft, const Draft::Target& target, NodeSet& seen) {
  std::vector<NodeId> behind;
  const auto reach = [&](Port port) {
    if (port.node != no_node && draft.is_new(port.node) && seen.add(port.node)) behind.push_back(port.node);
  };
  std::ranges::for_each(target.tensors, reach);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (size_t next = 0; next < behind.size(); ++next)
    std::ranges::for_each(draft.graph.inputs(behind[next]), reach);
  std::ranges::sort(behind);
  return behind;
}

Region::Region(Draft& draft, const Draft::Target& target, const NodeSet& leaving) {
  const Graph& graph = draft.graph;
  const auto take_controls = [&](NodeId id, std::vector<NodeId>& into) {
    for (const NodeId control : graph.control_inputs(id)) {
      const bool stays = !leaving.contains(control) || draft.targets.contains(control);
      if (stays) into.push_back(control);
    }
  };
  NodeSet inside;
  inside.add(target.node);
  std::vector<Port> staying_inside;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (size_t next = 0; next < inside.size(); ++next) {
    const bool leaves = leaving.contains(inside[next]);
    take_controls(inside[next], leaves ? inherited : control_sources);
    for (const Port input : graph.inputs(inside[next])) {
      if (std::ranges::count(draft.match_of(target.node).nodes, input.node) > 0) {
        inside.add(input.node);
        if (!leaving.contains(input.node)) staying_inside.push_back(input);
      } else if (leaves && draft.workspace.constant_node(input) && !draft.is_reused(input.node)) {
        for (NodeId id = input.node; id != no_node;
             id = graph.inputs(id).empty() ? no_node : graph.input(id, 0).node) {
          take_controls(id, inherited);
        }
      } else {
        sources.push_back(input);
      }
    }
  }
  sources.insert(sources.end(), staying_inside.begin(), staying_inside.end());
  // What is built on the target can wait for the target.
  const bool is_reused_target = !leaving.contains(target.node) && draft.is_reused(target.node);
  for (int port = 0; port < std::ssize(target.tensors); ++port) {
    if (target.tensors[port].node != no_node && is_reused_target) sources.push_back({target.node, port});
  }
  sort_and_deduplicate(inherited);
}

}  // namespace graft
