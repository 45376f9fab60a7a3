#include "engine/audit/history_sentences.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/audit/history_index.h"
#include "engine/base/columns.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

Phrase name_phrase(const std::string& name) { return {name, Phrase::Kind::name}; }

/// `words`, then "a, b and 3 more".
void append_names(Sentence& sentence, const std::string& words, const std::vector<std::string>& names,
                  size_t most) {
  for (size_t i = 0; i < std::min(most, names.size()); ++i)
    sentence.insert(sentence.end(), {{i == 0 ? words : ", "}, name_phrase(names[i])});
  if (names.size() > most)
    sentence.insert(sentence.end(),
                    {{" and "}, {fmt::format("{} more", names.size() - most), Phrase::Kind::more}});
}

std::string function_outcome(const StoredAudit& audit, const NodeHistory& history) {
  if (!audit.untouched_in_functions)
    return " has these firings. The audit is too old to say if it is in the result.";
  if (history.fate == NodeHistory::Fate::removed)
    return " was removed, since its calls were inlined or pruned.";
  if (history.events.empty()) return " is still in the result, as it was loaded.";
  return fmt::format(" is in the result, after {} in its body.",
                     counted(std::ssize(history.events), "firing"));
}

Sentence node_outcome(const StoredAudit& audit, const NodeHistory& history) {
  switch (history.fate) {
    case NodeHistory::Fate::untouched: return {{" is still in the result, as it was loaded."}};
    case NodeHistory::Fate::changed: return {{" was changed, and is still in the result."}};
    case NodeHistory::Fate::added:
      if (history.events.front().firing->rule != "graft/inline") return {{" is new in the result."}};
      return {{" is still in the result, where inlining put it."}};
    case NodeHistory::Fate::removed: break;
  }
  if (is_removed_function(audit, history.function))
    return {{" was removed, as was its function, whose calls were inlined or pruned."}};
  return {{" was removed, and "},
          history.now.empty() ? Phrase{"nothing"} : name_phrase(history.now),
          {" stands in its place."}};
}

Sentence body_sentence(const StoredFiring& firing) {
  Sentence sentence;
  const auto append = [&](const std::string& verb, const std::vector<std::string>& names) {
    append_names(sentence, (sentence.empty() ? "" : "; ") + verb, names, 2);
  };
  append("removed ", firing.removed);
  append("added ", firing.added);
  append("changed ", firing.changed);
  return sentence;
}

}  // namespace

std::string to_string(const Sentence& sentence) { return join(mapped(sentence, &Phrase::text), ""); }

std::string action_name(NodeEvent::Action action) {
  constexpr std::array names = {"added", "changed", "removed"};
  return names[static_cast<size_t>(action)];
}

std::string fate_name(NodeHistory::Fate fate) {
  constexpr std::array names = {"untouched", "changed", "added", "removed"};
  return names[static_cast<size_t>(fate)];
}

Sentence history_headline(const StoredAudit& audit, const NodeHistory& history) {
  if (history.is_function)
    return {{"The function "}, {history.node, Phrase::Kind::function}, {function_outcome(audit, history)}};
  Sentence sentence = {name_phrase(history.node)};
  if (!history.function.empty())
    sentence.insert(sentence.end(), {{" (in "}, {history.function, Phrase::Kind::function}, {")"}});
  std::ranges::move(node_outcome(audit, history), std::back_inserter(sentence));
  return sentence;
}

Sentence event_sentence(const NodeEvent& event, bool of_function) {
  if (of_function) return body_sentence(*event.firing);
  Sentence sentence = {{action_name(event.action) + " "}, name_phrase(event.node)};
  if (!event.successor.empty()) {
    sentence.insert(sentence.end(), {{" -> "}, name_phrase(event.successor)});
  } else if (!event.replaces.empty()) {
    append_names(sentence, ", in place of ", event.replaces, 3);
  } else if (event.action == NodeEvent::Action::changed) {
    // Nodes are most often changed by the removal of what they read.
    append_names(sentence, ", on removing ", event.firing->removed, 2);
  } else if (event.action == NodeEvent::Action::removed && event.firing->round > 0) {
    // A constant that a rule used up most often lives on in one that the rule made.
    append_names(sentence, ", on adding ", event.firing->added, 3);
  }
  return sentence;
}

Sentence failed_check_sentence(const StoredViolation& violation) {
  return {{fmt::format("The check {} ({}) {} ", violation.check, violation.source,
                       violation.severity == "warning" ? "warns of" : "fails at")},
          name_phrase(violation.node)};
}

std::string flags_behind(const StoredAudit& audit, const std::string& rule) {
  static const std::map<std::string, std::vector<std::string>> flags_of_steps = {
      {"graft/bind", {"bind"}},
      {"graft/weights", {"weights"}},
      {"graft/restore", {"restore"}},
      {"graft/signature", {"outputs", "add-output", "rename-key", "signatures"}}};
  if (!flags_of_steps.contains(rule)) return "";
  std::vector<std::string> given;
  for (const std::string& flag : flags_of_steps.at(rule)) {
    if (!audit.options.contains(flag)) continue;
    for (const std::string& value : audit.options.at(flag))
      given.push_back(fmt::format("--{} {}", flag, shortened(value, 80)));
  }
  return given.empty() ? "" : "given: " + list_some(given);
}

}  // namespace graft
