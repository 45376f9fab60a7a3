#pragma once

#include <string>
#include <vector>

#include "engine/audit/history.h"

namespace graft {

/// A part of a sentence. A terminal prints them all alike, and the report makes links of all but `words`.
struct Phrase {
  /// A `name` is of a node or a tensor. `more` counts the names of the firing that were left out.
  enum class Kind { words, name, function, more };

  std::string text;
  Kind kind = Kind::words;
};
using Sentence = std::vector<Phrase>;

std::string to_string(const Sentence& sentence);
std::string action_name(NodeEvent::Action action);
std::string fate_name(NodeHistory::Fate fate);

/// "a was removed, and b stands in its place."
Sentence history_headline(const StoredAudit& audit, const NodeHistory& history);
/// "removed a -> b". For an event of a whole function, what the firing did in its body.
Sentence event_sentence(const NodeEvent& event, bool of_function);
Sentence failed_check_sentence(const StoredViolation& violation);
/// "given: --bind x=1", for a step of the engine that flags asked for. Otherwise empty.
std::string flags_behind(const StoredAudit& audit, const std::string& rule);

}  // namespace graft
