#include "engine/audit/history_index.h"

#include <algorithm>

#include "engine/graph/node.h"

namespace graft {
namespace {

using Action = NodeEvent::Action;
using Fate = NodeHistory::Fate;

/// A tensor without a port stands for the whole node, so the port that was asked about carries over.
std::string with_port(const std::string& name, int port) {
  TensorName tensor = parse_tensor_name(name);
  if (tensor.port == 0 && !name.empty()) tensor.port = port;
  return to_string(tensor);
}

/// What is left to carry over of a port, once it has led to the node or the output of this name.
int port_left(const std::string& name, int port) { return is_output_name(name) ? 0 : port; }

/// Fills in `now` from `first` to the end of its chain, or to the part that is settled already.
void settle_chain(LinkedEvent& first, std::vector<bool>& is_settled) {
  std::vector<LinkedEvent*> chain;
  for (LinkedEvent* link = &first; link != nullptr && !is_settled[link->number]; link = link->next) {
    is_settled[link->number] = true;
    chain.push_back(link);
  }
  if (chain.empty()) return;
  // Successors that form a circle lead to nothing.
  const auto circle = std::ranges::find(chain, chain.back()->next);
  std::for_each(circle, chain.end(), [](LinkedEvent* link) { link->next = nullptr; });
  chain.erase(circle, chain.end());
  for (auto place = chain.rbegin(); place != chain.rend(); ++place) {
    LinkedEvent& link = **place;
    const std::string& successor = link.event.successor;
    link.now =
        link.next == nullptr
            ? successor
            : with_port(link.next->now, port_left(link.next->event.node, parse_tensor_name(successor).port));
  }
}

Fate fate_of(const StoredAudit& audit, const Subject& subject) {
  if (is_removed_function(audit, subject.is_function ? subject.name : subject.function)) return Fate::removed;
  if (subject.events.empty()) return Fate::untouched;
  if (subject.events.back()->event.action == Action::removed) return Fate::removed;
  return subject.events.front()->event.action == Action::added ? Fate::added : Fate::changed;
}

}  // namespace

bool is_output_name(const std::string& name) { return parse_tensor_name(name).port > 0; }

bool is_removed_function(const StoredAudit& audit, const std::string& function) {
  return !function.empty() && audit.untouched_in_functions &&
         !audit.untouched_in_functions->contains(function);
}

HistoryIndex::HistoryIndex(const StoredAudit& audit) : audit_(audit) {
  for (const StoredFiring& firing : audit.firings) add_events(firing);
  add_untouched();
  for (const StoredViolation& violation : audit.violations)
    add_node(violation.function, violation.node).violations.push_back(&violation);
  for (LinkedEvent& link : events_) link.next = removal_of_successor(link.event);
  std::vector<bool> is_settled(events_.size());
  for (LinkedEvent& link : events_) settle_chain(link, is_settled);
  // A function's arguments stand in for nodes too, and no firing names them when the function goes.
  for (LinkedEvent& link : events_) {
    if (is_removed_function(audit, link.event.firing->function)) link.now.clear();
  }
}

Subject& HistoryIndex::add_node(const std::string& function, const std::string& name) {
  Subject*& subject = nodes_[{function, name}];
  if (subject == nullptr) subject = &subjects_.emplace_back(Subject{name, function, false, subjects_.size()});
  return *subject;
}

Subject& HistoryIndex::add_function(const std::string& name) {
  Subject*& subject = functions_[name];
  if (subject == nullptr) subject = &subjects_.emplace_back(Subject{name, "", true, subjects_.size()});
  return *subject;
}

/// A firing may list a name twice, and the first counts.
void HistoryIndex::add_event(Subject& subject, NodeEvent event) {
  if (!subject.events.empty() && subject.events.back()->event.firing == event.firing) return;
  LinkedEvent& link =
      events_.emplace_back(LinkedEvent{std::move(event), events_.size(), subject.is_function});
  subject.events.push_back(&link);
  if (link.event.action == Action::removed) subject.removals.push_back(&link);
}

void HistoryIndex::add_events(const StoredFiring& firing) {
  if (!firing.function.empty())
    add_event(add_function(firing.function), {&firing, Action::changed, firing.function});
  std::map<std::string, std::vector<std::string>> replaced;
  for (const auto& [former, successor] : firing.successors) {
    if (const std::string node = parse_tensor_name(successor).node; node != former)
      replaced[node].push_back(former);
  }
  const auto add_all = [&](const std::vector<std::string>& names, Action action) {
    for (const std::string& name : names) {
      NodeEvent event{&firing, action, name};
      if (action == Action::removed && firing.successors.contains(name))
        event.successor = firing.successors.at(name);
      if (replaced.contains(name)) event.replaces = std::move(replaced.at(name));
      add_event(add_node(firing.function, name), std::move(event));
    }
  };
  add_all(firing.removed, Action::removed);
  add_all(firing.added, Action::added);
  add_all(firing.changed, Action::changed);
  add_replaced_outputs(firing);
}

void HistoryIndex::add_replaced_outputs(const StoredFiring& firing) {
  for (const auto& [former, successor] : firing.successors) {
    const TensorName output = parse_tensor_name(former);
    const Subject* node = find_node(firing.function, output.node);
    if (output.port == 0 || node == nullptr || node->removals.empty()) continue;
    if (node->removals.back()->event.firing == &firing)
      add_event(add_node(firing.function, former), {&firing, Action::removed, former, successor});
  }
}

void HistoryIndex::add_untouched() {
  if (audit_.untouched) {
    for (const std::string& name : *audit_.untouched) add_node("", name);
  }
  if (!audit_.untouched_in_functions) return;
  for (const auto& [function, names] : *audit_.untouched_in_functions) {
    add_function(function);
    for (const std::string& name : names) add_node(function, name);
  }
}

/// The first from this firing on, since a name that is free may be given to another node.
LinkedEvent* HistoryIndex::removal_of_successor(const NodeEvent& event) const {
  if (event.successor.empty()) return nullptr;
  const TensorName tensor = parse_tensor_name(event.successor);
  const Subject* node = find_node(event.firing->function, tensor.node);
  if (node == nullptr) return nullptr;
  const std::vector<LinkedEvent*>& removals = output_of(*node, tensor.port).removals;
  const auto removal = std::ranges::lower_bound(removals, event.firing, {},
                                                [](const LinkedEvent* link) { return link->event.firing; });
  return removal == removals.end() ? nullptr : *removal;
}

const Subject* HistoryIndex::find_node(const std::string& function, const std::string& name) const {
  const auto place = nodes_.find({function, name});
  return place == nodes_.end() ? nullptr : place->second;
}

const Subject& HistoryIndex::output_of(const Subject& node, int port) const {
  const Subject* output =
      port == 0 ? nullptr : find_node(node.function, to_string(TensorName{node.name, port}));
  return output == nullptr ? node : *output;
}

const Subject* HistoryIndex::find_function(const std::string& name) const {
  return functions_.contains(name) ? functions_.at(name) : nullptr;
}

NodeHistory HistoryIndex::outline(const Subject& subject, int port) const {
  NodeHistory history{.node = subject.name,
                      .function = subject.function,
                      .fate = fate_of(audit_, subject),
                      .is_function = subject.is_function};
  for (const LinkedEvent* link : subject.events) history.events.push_back(link->event);
  if (subject.is_function) return history;
  const bool is_replaced = history.fate == Fate::removed && !subject.events.empty();
  history.now =
      with_port(is_replaced ? subject.events.back()->now : subject.name, port_left(subject.name, port));
  if (const Subject* present = find_node(subject.function, parse_tensor_name(history.now).node))
    history.violations = present->violations;
  return history;
}

NodeHistory HistoryIndex::history(const Subject& subject, int port) const {
  NodeHistory history = outline(subject, port);
  if (subject.events.empty()) return history;
  for (const LinkedEvent* link = subject.events.back()->next; link != nullptr; link = link->next)
    history.events.push_back(link->event);
  return history;
}

}  // namespace graft
