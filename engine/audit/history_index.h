#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/audit/history.h"

namespace graft {

/// An event, and for a removal, what followed from it.
struct LinkedEvent {
  NodeEvent event;
  /// Its place in `HistoryIndex::events`.
  size_t number = 0;
  bool of_function = false;
  /// The removal of the successor, if that went in its turn.
  LinkedEvent* next = nullptr;
  /// The tensor of the result at which the removals end; empty when they end in nothing.
  std::string now{};
};

/// What has a history: a name in the main graph or in a function, or a whole function. So does an output
/// such as "call:1" of a removed node, if it has a successor of its own.
struct Subject {
  std::string name;
  /// Empty for the main graph, and for a whole function.
  std::string function{};
  bool is_function = false;
  /// Its place in `HistoryIndex::subjects`.
  size_t number = 0;
  std::vector<LinkedEvent*> events{};
  /// Those of `events` that removed it.
  std::vector<LinkedEvent*> removals{};
  std::vector<const StoredViolation*> violations{};
};

/// Every history of an audit at once. A chain of n removals holds n histories of up to n events, so they
/// share their ends, and time and memory stay about linear in the audit's size.
class HistoryIndex {
 public:
  explicit HistoryIndex(const StoredAudit& audit);
  HistoryIndex(const HistoryIndex&) = delete;
  HistoryIndex& operator=(const HistoryIndex&) = delete;

  const StoredAudit& audit() const { return audit_; }
  const std::deque<LinkedEvent>& events() const { return events_; }
  const std::deque<Subject>& subjects() const { return subjects_; }
  /// Null if the audit has no such name.
  const Subject* find_node(const std::string& function, const std::string& name) const;
  const Subject* find_function(const std::string& name) const;
  /// The node itself, unless that output has a history of its own.
  const Subject& output_of(const Subject& node, int port) const;
  const Subject& output_of(Subject&& node, int port) const = delete;

  /// With only the subject's own events.
  NodeHistory outline(const Subject& subject, int port = 0) const;
  NodeHistory history(const Subject& subject, int port) const;

 private:
  Subject& add_node(const std::string& function, const std::string& name);
  Subject& add_function(const std::string& name);
  void add_event(Subject& subject, NodeEvent event);
  void add_events(const StoredFiring& firing);
  void add_replaced_outputs(const StoredFiring& firing);
  void add_untouched();
  LinkedEvent* removal_of_successor(const NodeEvent& event) const;

  const StoredAudit& audit_;
  std::deque<LinkedEvent> events_;
  std::deque<Subject> subjects_;
  /// By function and name.
  std::map<std::pair<std::string, std::string>, Subject*> nodes_;
  std::map<std::string, Subject*> functions_;
};

/// Whether the name has a port, as "call:1" does.
bool is_output_name(const std::string& name);
/// False for the main graph, and where the audit does not list the result's functions.
bool is_removed_function(const StoredAudit& audit, const std::string& function);

}  // namespace graft
