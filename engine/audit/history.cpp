#include "engine/audit/history.h"

#include <algorithm>
#include <set>
#include <span>

#include "engine/base/error.h"
#include "engine/base/text.h"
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
  if (history.events.back().action == Action::removed) {
    history.fate = NodeHistory::Fate::removed;
    follow_successors(audit, tensor.port, history);
    return;
  }
  const bool is_new = history.events.front().action == Action::added;
  history.fate = is_new ? NodeHistory::Fate::added : NodeHistory::Fate::changed;
  history.now = to_string(tensor);
}

/// In that function, or with none anywhere.
std::vector<std::string> audited_names(const StoredAudit& audit, const std::string& function) {
  std::set<std::string_view> known;
  std::set<std::string> functions;
  if (audit.untouched && function.empty()) known.insert(audit.untouched->begin(), audit.untouched->end());
  for (const StoredFiring& firing : audit.firings) {
    functions.insert(firing.function);
    if (!function.empty() && firing.function != function) continue;
    for (const auto* names : {&firing.removed, &firing.added, &firing.changed})
      known.insert(names->begin(), names->end());
  }
  if (!function.empty() && !functions.contains(function)) {
    throw Error(fmt::format("nothing fired in a function named '{}'", function),
                did_you_mean(function, std::vector(functions.begin(), functions.end()), 3));
  }
  return {known.begin(), known.end()};
}

/// Inlining makes names long, so "dense/MatMul" or ".../dense/MatMul" stands for the one name that ends so.
std::string audited_node(const StoredAudit& audit, const std::string& node, const std::string& function) {
  const std::vector<std::string> known = audited_names(audit, function);
  if (lists_name(known, node)) return node;
  const bool is_elided = node.starts_with(".../");
  const std::string ending = is_elided ? node.substr(3) : "/" + node;
  std::vector<std::string> longer;
  std::ranges::copy_if(known, std::back_inserter(longer),
                       [&](const std::string& name) { return name.ends_with(ending); });
  if (longer.size() == 1 && (is_elided || audit.untouched)) return longer[0];
  const bool lists_all = audit.untouched && function.empty();
  throw Error(lists_all
                  ? fmt::format("the audit knows no node named '{}'", node)
                  : fmt::format("no firing names '{}': it is untouched, or there is no such node", node),
              longer.empty() ? did_you_mean(node, known, 3) : "these end so: " + list_some(longer));
}

}  // namespace

std::vector<NodeHistory> trace_node(const StoredAudit& audit, const std::string& name,
                                    const std::string& function) {
  TensorName tensor = parse_tensor_name(name);
  tensor.node = audited_node(audit, tensor.node, function);
  if (function.empty() && audit.untouched && lists_name(*audit.untouched, tensor.node))
    return {{.node = tensor.node, .now = to_string(tensor)}};

  std::map<std::string, std::vector<NodeEvent>> by_function;
  for (const StoredFiring& firing : audit.firings) {
    if (!function.empty() && firing.function != function) continue;
    if (const std::optional<Action> action = action_on(firing, tensor.node))
      by_function[firing.function].push_back(event_of(firing, *action, tensor.node));
  }

  std::vector<NodeHistory> histories;
  for (auto& [owner, events] : by_function) {
    histories.push_back({.node = tensor.node, .function = owner, .events = std::move(events)});
    settle_fate(audit, tensor, histories.back());
    if (owner.empty()) break;
  }
  return histories;
}

}  // namespace graft
