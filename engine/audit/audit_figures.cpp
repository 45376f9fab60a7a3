#include "engine/audit/audit_figures.h"

#include <cctype>

#include "engine/audit/audit_file.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/signatures.h"

namespace graft {
namespace {

using AuditPart = AuditDifference::Part;

AuditFigures::Values pack_figures(const StoredJson& packs) {
  AuditFigures::Values values;
  for (const StoredJson& pack : packs) {
    values[pack.at("name")] = fmt::format("{} ({:.8})", pack.at("version").get<std::string>(),
                                          pack.at("sha256").get<std::string>());
  }
  return values;
}

/// A node may have a function's name as its op, and TensorFlow numbers functions anew in each export. The
/// name of a real op starts with a capital.
std::string without_function_number(const std::string& op) {
  const size_t last = op.find_last_not_of("0123456789");
  const bool is_numbered = last != std::string::npos && last + 1 < op.size() && op[last] == '_';
  return is_numbered && std::isupper(static_cast<unsigned char>(op[0])) == 0 ? op.substr(0, last) : op;
}

AuditFigures::Values op_figures(const std::map<std::string, int64_t>& ops) {
  std::map<std::string, int64_t> counts;
  for (const auto& [op, count] : ops) counts[without_function_number(op)] += count;
  return {counts.begin(), counts.end()};
}

std::string stored_type(const StoredJson& tensor) {
  if (tensor.at("dtype").is_null()) return "untyped";
  std::string dtype = tensor.at("dtype");
  if (tensor.at("shape").is_null()) return dtype;
  const auto dim_of = [](const StoredJson& dim) { return dim.is_null() ? unknown_dim : dim.get<int64_t>(); };
  return dtype + to_string(Shape(mapped(tensor.at("shape"), dim_of)));
}

AuditFigures::Values signature_figures(const StoredJson& signatures) {
  AuditFigures::Values values;
  for (const auto& [name, signature] : signatures.items()) {
    values[name + " method"] = signature.value("method", predict_method);
    for (const std::string role : {"input", "output"}) {
      for (const auto& [key, tensor] : signature.at(role + "s").items())
        values[fmt::format("{} {} {}", name, role, key)] = stored_type(tensor);
    }
  }
  return values;
}

void add_firing_figures(const StoredJson& rules, AuditFigures& figures) {
  AuditFigures::Values& firings = figures.parts[AuditPart::firings];
  AuditFigures::Values& steps = figures.parts[AuditPart::steps];
  for (const StoredJson& rule : rules)
    (rule.at("source").is_null() ? steps : firings)[rule.at("rule")] = rule.at("firings").get<int64_t>();
}

void add_cost_figures(const StoredJson& document, AuditPart part, const std::string& unit,
                      AuditFigures& figures) {
  for (const char* stage : {"frozen", "output"}) {
    if (document.at(stage).contains(unit)) figures.parts[part][stage] = document[stage][unit].get<int64_t>();
  }
  if (!figures.parts.contains(part)) return;
  for (const StoredJson& rule : document.at("rules"))
    figures.parts[part][rule.at("rule")] = rule.value(unit + "_change", int64_t{0});
}

void add_verdict_figures(const StoredJson& document, AuditFigures& figures) {
  AuditFigures::Values& values = figures.parts[AuditPart::verdict];
  const std::string status = document.at("verification").at("status");
  const std::string stop = document.at("stop").at("reason");
  values = {{"verification", status}, {"stop", stop}};
  if (status == "different") figures.rejection = "its verdict is 'different'";
  if (stop != "stable") figures.rejection = fmt::format("its rules stopped with '{}'", stop);
  for (const StoredJson& check : document.value("checks", StoredJson::array())) {
    if (check.at("passed")) continue;
    const std::string id = check.at("check");
    values["check " + id] = "fails at " + counted(std::ssize(check.at("violations")), "node");
    if (check.at("severity") == "error") figures.rejection = fmt::format("its check '{}' failed", id);
  }
}

AuditFigures stored_figures(const StoredJson& document) {
  if (!document.contains("rules") || !document.contains("output"))
    throw Error("this is not the audit of a rewrite: it lacks 'rules' or 'output'", how_to_get_an_audit);
  AuditFigures figures;
  figures.parts[AuditPart::packs] = pack_figures(document.at("packs"));
  figures.parts[AuditPart::ops] = op_figures(document["output"].at("ops"));
  if (document.contains("signatures"))
    figures.parts[AuditPart::signatures] = signature_figures(document["signatures"]);
  add_firing_figures(document["rules"], figures);
  add_cost_figures(document, AuditPart::flops, "flops", figures);
  add_cost_figures(document, AuditPart::bytes, "bytes", figures);
  add_verdict_figures(document, figures);
  read_optional_key(document, "former_ids", figures.former_ids);
  return figures;
}

}  // namespace

AuditFigures read_figures(const std::filesystem::path& path) {
  AuditFigures figures;
  read_audit_file(path, [&](const StoredJson& document) { figures = stored_figures(document); });
  return figures;
}

// By way of the text, so that a run compares just as its stored audit will.
AuditFigures figures_of(const Audit& audit) { return stored_figures(StoredJson::parse(summary_json(audit))); }

}  // namespace graft
