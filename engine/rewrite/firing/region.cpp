#include "engine/rewrite/firing/region.h"

#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/rewrite/firing/control_edges.h"
#include "engine/rewrite/firing/refusal.h"

namespace graft {
namespace {

bool is_among(std::span<const NodeId> ids, NodeId id) { return std::ranges::find(ids, id) != ids.end(); }

bool replaces_needed_ports(Draft& draft, const Draft::Target& target) {
  if (target.tensors.size() == 1 && output_count(draft.graph.node(target.node)) == 1) return true;
  return std::ranges::all_of(needed_ports(draft, target.node), [&](int port) {
    return port < std::ssize(target.tensors) && target.tensors[port].node != no_node;
  });
}

bool is_replaced_whole(Draft& draft, const Draft::Target& target) {
  return !target.is_insertion && !is_reused(draft, target.node) && replaces_needed_ports(draft, target);
}

/// Whether the pattern has this edge, and does not just meet the producer again under another name.
bool is_spelt_out(const Draft& draft, Use use) {
  const auto times_matched = std::ranges::count(draft.match.nodes, draft.graph.source(use).node);
  return times_matched <= 1 && std::ranges::any_of(draft.match.inputs, [&](const Match::Input& input) {
           return input.node == use.node && input.slot <= use.slot && use.slot < input.slot + input.count &&
                  (times_matched == 0 || input.pattern->kind == InputPattern::Kind::node);
         });
}

/// A consumer that will remain, or the node itself when it may be fetched.
NodeId remaining_consumer(Draft& draft, NodeId id, std::span<const NodeId> leaving) {
  for (const Use use : draft.graph.uses(id)) {
    if (!is_among(leaving, use.node)) return use.node;
  }
  for (const NodeId consumer : draft.graph.control_consumers(id)) {
    if (!is_among(leaving, consumer)) return consumer;
  }
  return draft.workspace.pin(id) != nullptr ? id : no_node;
}

/// Whether the replacement builds on the node's inputs, and so does the node's work over again.
bool is_recomputed(Draft& draft, NodeId id) {
  const Node& node = draft.graph.node(id);
  if (node.op->forwards_inputs || node.is("Const")) return false;
  return std::ranges::any_of(draft.new_nodes(), [&](NodeId added) {
    // A second draw or read differs from the first, even with constant inputs.
    if (draft.graph.node(added).op == node.op &&
        (draft.graph.inputs(id).empty() || !draft.workspace.is_pure(id)))
      return true;
    return std::ranges::any_of(draft.graph.inputs(added), [&](Port input) {
      const auto is_input = [&](Port own) { return own == input; };
      return !draft.workspace.constant_node(input) && std::ranges::any_of(draft.graph.inputs(id), is_input);
    });
  });
}

/// The matched node that keeps `id` in the graph because something outside the match reads it.
std::pair<NodeId, NodeId> outside_reader(Draft& draft, NodeId id, std::span<const NodeId> leaving) {
  for (;;) {
    const NodeId consumer = remaining_consumer(draft, id, leaving);
    if (consumer == id || consumer == no_node || !draft.is_matched(consumer)) return {id, consumer};
    if (draft.graph.node(consumer).op->flow == Flow::merge) return {id, consumer};
    id = consumer;
  }
}

/// Whether the replacement reads the node, by itself or through other matched nodes.
bool is_built_upon(const Draft& draft, NodeId id, std::span<const NodeId> built_upon) {
  return is_reused(draft, id) || std::ranges::any_of(built_upon, [&](NodeId consumer) {
           return std::ranges::count(draft.graph.inputs(consumer), id, &Port::node) > 0;
         });
}

void check_not_recomputed(Draft& draft, std::span<const NodeId> leaving) {
  std::vector<NodeId> built_upon;
  for (auto id = draft.match.nodes.rbegin(); id != draft.match.nodes.rend(); ++id) {
    if (!draft.graph.contains(*id) || is_among(leaving, *id)) continue;
    if (is_built_upon(draft, *id, built_upon)) {
      built_upon.push_back(*id);
      continue;
    }
    const bool feeds_target =
        std::ranges::any_of(draft.graph.uses(*id), [&](Use use) { return draft.is_matched(use.node); }) ||
        std::ranges::count(draft.targets, *id, &Draft::Target::node) > 0;
    if (!feeds_target || !is_recomputed(draft, *id)) continue;
    if (draft.rule.may_recompute && draft.workspace.is_pure(*id)) continue;
    const auto [read, reader] = outside_reader(draft, *id, leaving);
    const std::string why =
        read == reader || reader == no_node
            ? fmt::format("'{}' may be fetched", draft.graph.name(read))
            : fmt::format("'{}' also reads '{}'", draft.graph.name(reader), draft.graph.name(read));
    refuse(Refusal::Reason::shared, "{}, so '{}' would be computed twice", why, draft.graph.name(*id));
  }
}

}  // namespace

bool is_reused(const Draft& draft, NodeId id) {
  const auto reads = [&](const auto& ports) { return std::ranges::count(ports, id, &Port::node) > 0; };
  return std::ranges::any_of(draft.targets,
                             [&](const Draft::Target& target) { return reads(target.tensors); }) ||
         std::ranges::any_of(draft.new_nodes(),
                             [&](NodeId added) { return reads(draft.graph.inputs(added)); });
}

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

std::vector<NodeId> find_leaving(Draft& draft) {
  std::vector<NodeId> leaving;
  for (const Draft::Target& target : draft.targets) {
    if (is_replaced_whole(draft, target)) leaving.push_back(target.node);
  }
  for (auto id = draft.match.nodes.rbegin(); id != draft.match.nodes.rend(); ++id) {
    if (!draft.graph.contains(*id) || is_among(leaving, *id) || !draft.graph.has_consumers(*id)) continue;
    if (remaining_consumer(draft, *id, leaving) == no_node && !is_reused(draft, *id)) leaving.push_back(*id);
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
  std::vector<NodeId> affected{edited};
  for (size_t next = 0; next < affected.size(); ++next) {
    const NodeId id = affected[next];
    const auto target = std::ranges::find(draft.targets, id, &Draft::Target::node);
    const bool is_target = target != draft.targets.end();
    const bool is_pinned = draft.workspace.pin(id) != nullptr;
    if (id == draft.match.root() && (id == edited || !is_target)) continue;
    if (is_target && replaces_needed_ports(draft, *target) && !(is_pinned && target->is_insertion)) continue;
    if (is_pinned) refuse_shared(id);
    for (const Use use : graph.uses(id)) {
      if (draft.is_new(use.node)) continue;
      if (!is_spelt_out(draft, use)) refuse_shared(id);
      if (!is_among(affected, use.node)) affected.push_back(use.node);
    }
  }
}

std::vector<NodeId> new_nodes_behind(const Draft& draft, const Draft::Target& target) {
  std::vector<NodeId> behind;
  const auto reach = [&](Port port) {
    if (port.node != no_node && draft.is_new(port.node) && !is_among(behind, port.node))
      behind.push_back(port.node);
  };
  std::ranges::for_each(target.tensors, reach);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (size_t next = 0; next < behind.size(); ++next)
    std::ranges::for_each(draft.graph.inputs(behind[next]), reach);
  std::ranges::sort(behind);
  return behind;
}

Region::Region(Draft& draft, const Draft::Target& target, std::span<const NodeId> leaving) {
  const Graph& graph = draft.graph;
  const auto take_controls = [&](NodeId id, std::vector<NodeId>& into) {
    for (const NodeId control : graph.control_inputs(id)) {
      const bool stays =
          !is_among(leaving, control) || std::ranges::count(draft.targets, control, &Draft::Target::node) > 0;
      if (stays) into.push_back(control);
    }
  };
  std::vector<NodeId> inside{target.node};
  std::vector<Port> staying_inside;
  for (size_t next = 0; next < inside.size(); ++next) {
    const bool leaves = is_among(leaving, inside[next]);
    take_controls(inside[next], leaves ? inherited : control_sources);
    for (const Port input : graph.inputs(inside[next])) {
      if (draft.is_matched(input.node)) {
        if (!is_among(inside, input.node)) inside.push_back(input.node);
        if (!is_among(leaving, input.node)) staying_inside.push_back(input);
      } else if (leaves && draft.workspace.constant_node(input) && !is_reused(draft, input.node)) {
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
  const bool is_reused_target = !is_among(leaving, target.node) && is_reused(draft, target.node);
  for (int port = 0; port < std::ssize(target.tensors); ++port) {
    if (target.tensors[port].node != no_node && is_reused_target) sources.push_back({target.node, port});
  }
  sort_and_deduplicate(inherited);
}

}  // namespace graft
