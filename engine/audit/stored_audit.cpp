#include "engine/audit/audit_file.h"
#include "engine/audit/history.h"
#include "engine/base/error.h"

namespace graft {
namespace {

StoredFiring stored_firing(const StoredJson& record) {
  StoredFiring firing;
  record.at("index").get_to(firing.index);
  record.at("rule").get_to(firing.rule);
  record.at("removed").get_to(firing.removed);
  record.at("added").get_to(firing.added);
  record.at("changed").get_to(firing.changed);
  read_optional_key(record, "round", firing.round);
  read_optional_key(record, "source", firing.source);
  read_optional_key(record, "function", firing.function);
  read_optional_key(record, "successors", firing.successors);
  read_optional_key(record, "bindings", firing.bindings);
  return firing;
}

void read_violations(const StoredJson& check, std::vector<StoredViolation>& violations) {
  StoredViolation common;
  check.at("check").get_to(common.check);
  read_optional_key(check, "source", common.source);
  read_optional_key(check, "severity", common.severity);
  read_optional_key(check, "message", common.message);
  for (const StoredJson& record : check.at("violations")) {
    StoredViolation& violation = violations.emplace_back(common);
    record.at("node").get_to(violation.node);
    read_optional_key(record, "function", violation.function);
  }
}

StoredAudit stored_audit(const StoredJson& document) {
  if (!document.contains("firings") || !document["firings"].is_array())
    throw Error("this is not a whole audit: it has no firings", how_to_get_an_audit);
  StoredAudit audit;
  for (const StoredJson& firing : document["firings"]) audit.firings.push_back(stored_firing(firing));
  if (document.contains("rules")) {
    for (const StoredJson& rule : document["rules"]) {
      read_optional_key(rule, "description", audit.descriptions[rule.at("rule")]);
      read_optional_key(rule, "overrides", audit.overrides[rule.at("rule")]);
    }
  }
  if (document.contains("checks")) {
    for (const StoredJson& check : document["checks"]) read_violations(check, audit.violations);
  }
  read_optional_key(document, "options", audit.options);
  if (document.contains("untouched")) document["untouched"].get_to(audit.untouched.emplace());
  const StoredJson::json_pointer culprit("/verification/culprit/index");
  if (document.contains(culprit)) audit.culprit = document[culprit].get<int64_t>();
  return audit;
}

}  // namespace

StoredAudit read_audit(const std::filesystem::path& path) {
  StoredAudit audit;
  read_audit_file(path, [&](const StoredJson& document) { audit = stored_audit(document); });
  return audit;
}

}  // namespace graft
