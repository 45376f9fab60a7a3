#include <fmt/format.h>

#include <array>

#include "engine/audit/call_scopes.h"
#include "engine/audit/history.h"
#include "engine/base/columns.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

constexpr std::array action_names = {"added", "changed", "removed"};
constexpr std::array fate_names = {"untouched", "changed", "added", "removed"};

const char* action_name(const NodeEvent& event) { return action_names[static_cast<size_t>(event.action)]; }

std::string rule_description(const StoredAudit& audit, const std::string& rule) {
  const auto place = audit.descriptions.find(rule);
  return place == audit.descriptions.end() ? "" : std::string(trimmed(place->second));
}

std::vector<std::string> overridden_rules(const StoredAudit& audit, const std::string& rule) {
  return audit.overrides.contains(rule) ? audit.overrides.at(rule) : std::vector<std::string>();
}

std::string failed_check_text(const StoredViolation* violation) {
  const std::string title =
      fmt::format("The check {} ({}) {} {}", violation->check, violation->source,
                  violation->severity == "warning" ? "warns of" : "fails at", violation->node);
  return fmt::format("\n{}\n{}", printable(title), indented_lines(violation->message, "  # "));
}

Json failed_check_record(const StoredViolation* violation) {
  return {{"check", violation->check},
          {"source", violation->source},
          {"severity", violation->severity},
          {"message", text_or_null(violation->message)},
          {"node", violation->node}};
}

std::string history_headline(const NodeHistory& history) {
  const std::string subject =
      history.function.empty() ? history.node : fmt::format("{} (in {})", history.node, history.function);
  switch (history.fate) {
    case NodeHistory::Fate::untouched: return subject + " is in the result as it was loaded.";
    case NodeHistory::Fate::changed: return subject + " was changed, and is in the result.";
    case NodeHistory::Fate::added: return subject + " is new in the result.";
    case NodeHistory::Fate::removed: break;
  }
  return fmt::format("{} was removed, and {} stands in its place.", subject,
                     history.now.empty() ? "nothing" : history.now);
}

std::string event_action(const NodeEvent& event) {
  std::string action = fmt::format("{} {}", action_name(event), event.node);
  if (!event.successor.empty()) return action + " -> " + event.successor;
  if (!event.replaces.empty()) return action + ", in place of " + list_some(event.replaces, 3);
  // Nodes are most often changed by the removal of what they read.
  if (event.action == NodeEvent::Action::changed && !event.firing->removed.empty())
    return action + ", on removing " + list_some(event.firing->removed, 2);
  return action;
}

/// The flags that asked for a step say what it was given.
std::string flags_behind(const StoredAudit& audit, const StoredFiring& firing) {
  static const std::map<std::string, std::vector<std::string>> flags_of_steps = {
      {"graft/bind", {"bind"}},
      {"graft/weights", {"weights"}},
      {"graft/restore", {"restore"}},
      {"graft/signature", {"outputs", "add-output", "rename-key", "signatures"}}};
  if (!flags_of_steps.contains(firing.rule)) return "";
  std::vector<std::string> given;
  for (const std::string& flag : flags_of_steps.at(firing.rule)) {
    if (!audit.options.contains(flag)) continue;
    for (const std::string& value : audit.options.at(flag))
      given.push_back(fmt::format("--{} {}", flag, shortened(value, 80)));
  }
  return given.empty() ? "" : indented_lines("given: " + list_some(given), "    ");
}

std::string event_text(const StoredAudit& audit, const NodeEvent& event) {
  const StoredFiring& firing = *event.firing;
  std::string title = fmt::format("Firing {}: {}", firing.index, firing.rule);
  if (!firing.source.empty()) title += fmt::format(" ({}), round {}", firing.source, firing.round);
  const std::vector<std::string> overridden = overridden_rules(audit, firing.rule);
  if (!overridden.empty()) title += ", overriding " + list_some(overridden);
  if (audit.culprit == firing.index) title += ", THE FIRST FIRING AT FAULT";
  std::string text =
      fmt::format("\n{}\n  {}\n", printable(title), printable(without_call_scopes(event_action(event))));
  text += indented_lines(rule_description(audit, firing.rule), "  # ");
  TextRows bindings;
  for (const auto& [name, value] : firing.bindings)
    bindings.push_back({name, "= " + shortened(without_call_scopes(value), 200)});
  return text + flags_behind(audit, firing) + format_columns(bindings, "    ");
}

/// A node that many firings rewire would bury its few other events.
std::string events_text(const StoredAudit& audit, const std::vector<NodeEvent>& events) {
  constexpr size_t shown_at_each_end = 6;
  std::string text;
  int64_t skipped = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    const bool is_near_an_end = i < shown_at_each_end || i + shown_at_each_end >= events.size();
    if (!is_near_an_end && audit.culprit != events[i].firing->index) {
      ++skipped;
      continue;
    }
    if (skipped > 0) text += fmt::format("\n... {} (see --json)\n", counted(skipped, "more firing"));
    skipped = 0;
    text += event_text(audit, events[i]);
  }
  return text;
}

Json event_record(const StoredAudit& audit, const NodeEvent& event) {
  const StoredFiring& firing = *event.firing;
  return {{"index", firing.index},
          {"round", firing.round},
          {"rule", firing.rule},
          {"source", text_or_null(firing.source)},
          {"description", rule_description(audit, firing.rule)},
          {"overrides", overridden_rules(audit, firing.rule)},
          {"action", action_name(event)},
          {"node", event.node},
          {"successor", text_or_null(event.successor)},
          {"replaces", event.replaces},
          {"bindings", firing.bindings},
          {"culprit", audit.culprit == firing.index}};
}

}  // namespace

std::string history_text(const StoredAudit& audit, const std::vector<NodeHistory>& histories) {
  const auto text_of = [&](const NodeHistory& history) {
    return printable(history_headline(history)) + "\n" + events_text(audit, history.events) +
           join(mapped(history.violations, failed_check_text), "");
  };
  return join(mapped(histories, text_of), "\n");
}

std::string history_json(const StoredAudit& audit, const std::vector<NodeHistory>& histories) {
  Json records = Json::array();
  for (const NodeHistory& history : histories) {
    Json events = Json::array();
    for (const NodeEvent& event : history.events) events.push_back(event_record(audit, event));
    records.push_back({{"node", history.node},
                       {"function", text_or_null(history.function)},
                       {"fate", fate_names[static_cast<size_t>(history.fate)]},
                       {"now", text_or_null(history.now)},
                       {"events", std::move(events)},
                       {"failed_checks", mapped(history.violations, failed_check_record)}});
  }
  return json_text({{"format_version", 1}, {"histories", std::move(records)}});
}

}  // namespace graft
