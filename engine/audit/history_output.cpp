#include <fmt/format.h>

#include "engine/audit/call_scopes.h"
#include "engine/audit/history.h"
#include "engine/audit/history_sentences.h"
#include "engine/base/columns.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

std::string rule_description(const StoredAudit& audit, const std::string& rule) {
  const auto place = audit.descriptions.find(rule);
  return place == audit.descriptions.end() ? "" : std::string(trimmed(place->second));
}

std::vector<std::string> overridden_rules(const StoredAudit& audit, const std::string& rule) {
  return audit.overrides.contains(rule) ? audit.overrides.at(rule) : std::vector<std::string>();
}

std::string failed_check_text(const StoredViolation* violation) {
  const std::string title = to_string(failed_check_sentence(*violation));
  return fmt::format("\n{}\n{}", printable(title), indented_lines(violation->message, "  # "));
}

Json failed_check_record(const StoredViolation* violation) {
  return {{"check", violation->check},
          {"source", violation->source},
          {"severity", violation->severity},
          {"message", text_or_null(violation->message)},
          {"node", violation->node}};
}

std::string event_text(const StoredAudit& audit, const NodeHistory& history, const NodeEvent& event) {
  const StoredFiring& firing = *event.firing;
  std::string title = fmt::format("Firing {}: {}", firing.index, firing.rule);
  if (!firing.source.empty()) title += fmt::format(" ({}), round {}", firing.source, firing.round);
  const std::vector<std::string> overridden = overridden_rules(audit, firing.rule);
  if (!overridden.empty()) title += ", overriding " + list_some(overridden);
  if (audit.culprit == firing.index) title += ", THE FIRST FIRING AT FAULT";
  const std::string action = without_call_scopes(to_string(event_sentence(event, history.is_function)));
  std::string text = fmt::format("\n{}\n  {}\n", printable(title), printable(action));
  text += indented_lines(rule_description(audit, firing.rule), "  # ");
  TextRows bindings;
  for (const auto& [name, value] : firing.bindings)
    bindings.push_back({name, "= " + shortened(without_call_scopes(value), 200)});
  return text + indented_lines(flags_behind(audit, firing.rule), "    ") + format_columns(bindings, "    ");
}

/// A node that many firings rewire would bury its few other events.
std::string events_text(const StoredAudit& audit, const NodeHistory& history) {
  const std::vector<NodeEvent>& events = history.events;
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
    text += event_text(audit, history, events[i]);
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
          {"action", action_name(event.action)},
          {"node", event.node},
          {"successor", text_or_null(event.successor)},
          {"replaces", event.replaces},
          {"bindings", firing.bindings},
          {"culprit", audit.culprit == firing.index}};
}

}  // namespace

std::string history_text(const StoredAudit& audit, const std::vector<NodeHistory>& histories) {
  const auto text_of = [&](const NodeHistory& history) {
    return printable(to_string(history_headline(audit, history))) + "\n" + events_text(audit, history) +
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
                       {"is_function", history.is_function},
                       {"fate", fate_name(history.fate)},
                       {"now", text_or_null(history.now)},
                       {"events", std::move(events)},
                       {"failed_checks", mapped(history.violations, failed_check_record)}});
  }
  return json_text({{"format_version", 1}, {"histories", std::move(records)}});
}

}  // namespace graft
