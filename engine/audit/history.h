#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What became of a node, from an audit. history_index.h links the events, history_lookup.h finds what a name
// stands for, and history_sentences.h words the answer. `graft why` and the report both go through all three.

namespace graft {

/// A firing as an audit file holds it. Texts that the file leaves out are empty.
struct StoredFiring {
  int64_t index = 0;
  int64_t round = 0;
  std::string rule{};
  std::string source{};
  std::string function{};
  std::vector<std::string> removed{};
  std::vector<std::string> added{};
  std::vector<std::string> changed{};
  std::map<std::string, std::string> successors{};
  std::map<std::string, std::string> bindings{};
};

/// A node of the result at which a check failed, as an audit file holds it.
struct StoredViolation {
  std::string check{};
  std::string source{};
  /// "error" or "warning".
  std::string severity{};
  std::string message{};
  std::string node{};
  std::string function{};
};

/// The parts of an audit file that tell what became of nodes.
struct StoredAudit {
  std::vector<StoredFiring> firings{};
  /// By rule id.
  std::map<std::string, std::string> descriptions{};
  /// The nodes of the main graph that no firing names, when the file lists them.
  std::optional<std::vector<std::string>> untouched{};
  /// The index of the first firing at fault.
  std::optional<int64_t> culprit{};
  /// By rule id, the rules in whose place it ran.
  std::map<std::string, std::vector<std::string>> overrides{};
  std::vector<StoredViolation> violations{};
  /// The flags of the run, by long name without dashes.
  std::map<std::string, std::vector<std::string>> options{};
  /// For every function of the result, the nodes and arguments that no firing names, if the file lists them.
  std::optional<std::map<std::string, std::vector<std::string>>> untouched_in_functions{};
};

/// Fails on a file that is no audit, and on a format newer than this program's.
StoredAudit read_audit(const std::filesystem::path& path);

/// What one firing did to one node.
struct NodeEvent {
  enum class Action { added, changed, removed };

  const StoredFiring* firing;
  Action action;
  std::string node;
  /// For a removal: the tensor that took the node's place, if one did.
  std::string successor{};
  /// The removed nodes whose place this one took.
  std::vector<std::string> replaces{};
};

/// The life of a name in the main graph or in one function.
struct NodeHistory {
  enum class Fate { untouched, changed, added, removed };

  std::string node;
  /// Empty for the main graph.
  std::string function{};
  Fate fate = Fate::untouched;
  /// The node's own events, then the removal of each node that stood in its place.
  std::vector<NodeEvent> events{};
  /// The tensor of the result that is this node or stands for it; empty when none does.
  std::string now{};
  /// The checks that failed at `now`.
  std::vector<const StoredViolation*> violations{};
  /// Whether `node` names a function of the library. Its events are then the firings in its body.
  bool is_function = false;
};

/// The history of the main graph's node of this name, or of the function; or else that of its inlined copy,
/// whose name ends so, and of each function's node. The name may be as graft prints it, with "..." or a port.
/// `function` narrows the search to one. The histories point into `audit`. Fails, with the nearest names, on
/// an unknown name.
std::vector<NodeHistory> trace_node(const StoredAudit& audit, const std::string& name,
                                    const std::string& function = {});
/// The histories would outlive the audit.
std::vector<NodeHistory> trace_node(StoredAudit&&, const std::string&, const std::string& = {}) = delete;

/// What `graft why` prints.
std::string history_text(const StoredAudit& audit, const std::vector<NodeHistory>& histories);
std::string history_json(const StoredAudit& audit, const std::vector<NodeHistory>& histories);

}  // namespace graft
