#include "engine/audit/history.h"

#include <algorithm>
#include <set>
#include <span>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/node.h"

namespace graft {
namespace {

using Action = NodeEvent::Action;

bool lists_name(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

std::optional<Action> action_on(const StoredFiring& firing, const std::string& node) {
  if (lists_name(firing.removed, node)) return Action::removed;
  if (lists_name(firing.added, node)) return Action::added;
  if (lists_name(firing.changed, node)) return Action::changed;
  return std::nullopt;
}

NodeEvent event_of(const StoredFiring& firing, Action action, const std::string& node) {
  NodeEvent event{&firing, action, node};
  for (const auto& [former, successor] : firing.successors) {
    if (former == node && action == Action::removed) event.successor = successor;
    if (former != node && parse_tensor_name(successor).node == node) event.replaces.push_back(former);
  }
  return event;
}

/// A successor without a port stands for the whole node, so the port that was asked about carries over.
TensorName successor_tensor(const std::string& successor, int port) {
  TensorName tensor = parse_tensor_name(successor);
  if (tensor.port == 0) tensor.port = port;
  return tensor;
}

/// From the removal that ends `history`, through each stand-in that was removed in its turn.
void follow_successors(const StoredAudit& audit, int port, NodeHistory& history) {
  const NodeEvent removal = history.events.back();
  if (removal.successor.empty()) return;
  TensorName place = successor_tensor(removal.successor, port);
  for (const StoredFiring& firing : std::span(audit.firings).subspan(removal.firing - audit.firings.data())) {
    if (firing.function != history.function || !lists_name(firing.removed, place.node)) continue;
    const NodeEvent& next = history.events.emplace_back(event_of(firing, Action::removed, place.node));
    if (next.successor.empty()) return;
    place = successor_tensor(next.successor, place.port);
  }
  history.now = to_string(place);
}

void settle_fate(const StoredAudit& audit, const TensorName& tensor, NodeHistory& history) {
  if (!history.events.empty() && history.events.back().action == Action::removed) {
    history.fate = NodeHistory::Fate::removed;
    follow_successors(audit, tensor.port, history);
    return;
  }
  history.now = to_string(tensor);
  if (history.events.empty()) return;
  const bool is_new = history.events.front().action == Action::added;
  history.fate = is_new ? NodeHistory::Fate::added : NodeHistory::Fate::changed;
}

/// By function; the main graph's are under the empty name.
using AuditedNames = std::map<std::string, std::set<std::string>>;

AuditedNames audited_names(const StoredAudit& audit) {
  AuditedNames known = {{"", {}}};
  if (audit.untouched) known[""].insert(audit.untouched->begin(), audit.untouched->end());
  for (const StoredFiring& firing : audit.firings) {
    for (const auto* names : {&firing.removed, &firing.added, &firing.changed})
      known[firing.function].insert(names->begin(), names->end());
  }
  for (const StoredViolation& violation : audit.violations) known[violation.function].insert(violation.node);
  return known;
}

NodeHistory history_in(const StoredAudit& audit, const std::string& function, const TensorName& tensor) {
  NodeHistory history{.node = tensor.node, .function = function};
  for (const StoredFiring& firing : audit.firings) {
    if (firing.function != function) continue;
    if (const std::optional<Action> action = action_on(firing, tensor.node))
      history.events.push_back(event_of(firing, *action, tensor.node));
  }
  settle_fate(audit, tensor, history);
  if (history.now.empty()) return history;
  const std::string now = parse_tensor_name(history.now).node;
  for (const StoredViolation& violation : audit.violations) {
    if (violation.function == function && violation.node == now) history.violations.push_back(&violation);
  }
  return history;
}

/// The one of `names` that is `node` under more scopes, as inlining makes it. ".../" may stand for those.
std::optional<std::string> name_ending_in(const std::set<std::string>& names, const std::string& node) {
  const std::string ending = node.starts_with(".../") ? node.substr(3) : "/" + node;
  std::vector<std::string> longer;
  for (const std::string& name : names) {
    if (name.ends_with(ending)) longer.push_back(name);
  }
  if (longer.size() > 1)
    throw Error(fmt::format("several names end in '{}'", ending),
                "give one whole, or use --function: " + list_some(longer));
  return longer.empty() ? std::nullopt : std::optional(longer[0]);
}

/// A key need not have been a node's name, so only the flag tells what became of it. Where the new key was
/// taken as a name, its nodes are numbered.
std::vector<std::string> nodes_of_renamed_key(const StoredAudit& audit, const std::string& key) {
  const auto step = std::ranges::find(audit.firings, "graft/signature", &StoredFiring::rule);
  if (step == audit.firings.end() || !audit.options.contains("rename-key")) return {};
  std::vector<std::string> nodes;
  for (const std::string& pair : split(join(audit.options.at("rename-key"), ","), ',')) {
    if (!trimmed(pair).starts_with(key + "=")) continue;
    const std::string wanted = legal_node_name(trimmed(pair).substr(key.size() + 1));
    std::ranges::copy_if(step->changed, std::back_inserter(nodes), [&](const std::string& node) {
      return node == wanted || (node.starts_with(wanted + "_") &&
                                node.find_first_not_of("0123456789", wanted.size() + 1) == std::string::npos);
    });
  }
  return nodes;
}

void check_audited_function(const AuditedNames& known, const std::string& function) {
  if (known.contains(function)) return;
  throw Error(fmt::format("nothing fired in a function named '{}'", function),
              did_you_mean(function, keys_of(known), 3));
}

[[noreturn]] void fail_on_unknown_node(const AuditedNames& known, const std::string& node, bool lists_all) {
  std::set<std::string> all;
  for (const auto& [function, names] : known) all.insert(names.begin(), names.end());
  throw Error(lists_all
                  ? fmt::format("the audit knows no node named '{}'", node)
                  : fmt::format("no firing names '{}': it is untouched, or there is no such node", node),
              did_you_mean(node, std::vector(all.begin(), all.end()), 3));
}

}  // namespace

std::vector<NodeHistory> trace_node(const StoredAudit& audit, const std::string& name,
                                    const std::string& function) {
  const TensorName tensor = parse_tensor_name(name);
  const AuditedNames known = audited_names(audit);
  check_audited_function(known, function);
  if (known.at(function).contains(tensor.node)) return {history_in(audit, function, tensor)};

  std::vector<NodeHistory> histories;
  if (function.empty()) {
    histories = mapped(nodes_of_renamed_key(audit, name),
                       [&](const std::string& node) { return history_in(audit, "", {node}); });
    if (!histories.empty()) return histories;
  }
  const std::optional<std::string> inlined = name_ending_in(known.at(function), tensor.node);
  if (inlined) histories.push_back(history_in(audit, function, {*inlined, tensor.port}));
  for (const auto& [owner, names] : known) {
    if (!function.empty() || !names.contains(tensor.node)) continue;
    NodeHistory history = history_in(audit, owner, tensor);
    // A function is dropped once it is inlined, but its nodes live on in their copies.
    const bool was_only_dropped =
        history.events.size() == 1 && history.events[0].firing->rule == "graft/prune";
    if (!inlined || !was_only_dropped) histories.push_back(std::move(history));
  }
  if (histories.empty()) fail_on_unknown_node(known, tensor.node, audit.untouched && function.empty());
  return histories;
}

}  // namespace graft
