#include "engine/audit/record.h"

#include <array>
#include <cmath>
#include <unordered_set>

#include "engine/base/atomic_file.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

/// The first value given for each key. `Json` itself would search all earlier keys for each new one.
Json record_of_pairs(const std::vector<std::pair<std::string, std::string>>& pairs) {
  Json::object_t object;
  object.reserve(pairs.size());
  std::unordered_set<std::string_view> keys;
  for (const auto& [key, value] : pairs) {
    if (keys.insert(key).second) object.emplace_back(key, value);
  }
  return object;
}

Json model_record(const AuditedModel& model) {
  return {{"path", text_or_null(model.path)},
          {"sha256", text_or_null(model.sha256)},
          {"nodes", model.census.nodes},
          {"functions", model.census.functions},
          {"function_nodes", model.census.function_nodes},
          {"ops", model.census.ops}};
}

Json pack_record(const PackIdentity& pack) {
  return {{"name", pack.name}, {"version", pack.version}, {"sha256", pack.sha256}};
}

Json overridden_record(const Audit& audit, const std::string& id) {
  return audit.overrides.contains(id) ? Json(audit.overrides.at(id)) : Json::array();
}

Json departure_record(const LockDeparture& departure) {
  return {{"lock", departure.lock.string()},
          {"pack", text_or_null(departure.pack)},
          {"pinned", departure.pinned ? pack_record(*departure.pinned) : Json()},
          {"message", departure.message}};
}

Json cause_record(const Violation::Cause& cause) {
  return {{"node", cause.node},
          {"action", cause.made ? "made" : "changed"},
          {"rule", cause.rule},
          {"source", text_or_null(cause.source)}};
}

Json violation_record(const Violation& violation) {
  return {{"node", violation.node},
          {"function", text_or_null(violation.function)},
          {"op", violation.op},
          {"with", violation.with},
          {"causes", mapped(violation.causes, cause_record)}};
}

Json undecided_record(const UndecidedNode& node) {
  return {{"node", node.node},
          {"function", text_or_null(node.function)},
          {"op", node.op},
          {"term", node.term},
          {"reason", node.reason}};
}

Json check_record(const Audit& audit, const CheckResult& result) {
  const Check& check = *result.check;
  return {{"check", check.id},
          {"source", check.source},
          {"description", check.description},
          {"message", text_or_null(check.message)},
          {"severity", to_string(check.severity)},
          {"overrides", overridden_record(audit, check.id)},
          {"passed", result.violations.empty()},
          {"violations", mapped(result.violations, violation_record)},
          {"undecided", mapped(result.undecided, undecided_record)}};
}

Json rule_record(const Audit& audit, const Journal::Tally& tally) {
  const Rewriter& rule = *tally.rewriter;
  return {{"rule", rule.id},
          {"source", text_or_null(rule.source)},
          {"description", rule.description},
          {"numerics", to_string(rule.numerics)},
          {"firings", tally.firings},
          {"nodes_removed", tally.nodes_removed},
          {"nodes_added", tally.nodes_added},
          {"bytes_change", tally.cost_change.bytes},
          {"flops_change", tally.cost_change.flops},
          {"refusals", tally.refusals},
          {"overrides", overridden_record(audit, rule.id)}};
}

std::vector<std::string> rules_that_never_fired(const Journal& journal) {
  std::vector<std::string> ids;
  for (const Journal::Tally& tally : journal.tallies()) {
    if (tally.firings == 0 && !tally.rewriter->source.empty()) ids.push_back(tally.rewriter->id);
  }
  return ids;
}

Json stop_record(const Stop& stop) {
  constexpr std::array reasons = {"stable", "firing_limit", "loop", "growth", "unmet_count"};
  return {{"reason", reasons[static_cast<size_t>(stop.reason)]},
          {"rounds", stop.rounds},
          {"rules", stop.rules},
          {"message", text_or_null(stop.message)}};
}

Json timings_record(const Timings& timings) {
  const auto to_the_microsecond = [](const auto& durations) {
    Json record = Json::object();
    for (const auto& [name, seconds] : durations) record[name] = std::round(seconds * 1e6) / 1e6;
    return record;
  };
  return {{"stages", to_the_microsecond(timings.stages)}, {"rules", to_the_microsecond(timings.rules)}};
}

Json difference_record(const std::optional<Difference>& difference) {
  if (!difference) return nullptr;
  return {{"output", difference->output},
          {"element", difference->element ? Json(*difference->element) : Json()},
          {"expected", difference->expected},
          {"actual", difference->actual},
          {"trial", difference->trial}};
}

Json culprit_record(const std::optional<Culprit>& culprit) {
  if (!culprit) return nullptr;
  return {{"index", culprit->index},
          {"rule", culprit->rule},
          {"source", text_or_null(culprit->source)},
          {"function", text_or_null(culprit->function)},
          {"nodes", culprit->nodes},
          {"before", culprit->before},
          {"after", culprit->after},
          {"difference", difference_record(culprit->difference)},
          {"reproducer", text_or_null(culprit->reproducer)}};
}

Json output_check_record(const OutputCheck& check) {
  const auto number_or_null = [](const std::optional<double>& number) {
    return number ? Json(*number) : Json();
  };
  return {{"output", check.output},
          {"signature", text_or_null(check.signature)},
          {"checked", check.checked},
          {"reason", text_or_null(check.reason)},
          {"max_error", check.max_error},
          {"relative_max_error", number_or_null(check.relative_max_error)},
          {"relative_mean_error", number_or_null(check.relative_mean_error)}};
}

Json basis_record(const Basis& basis) {
  return {{"nodes", basis.nodes},
          {"same_nodes", basis.same_nodes},
          {"inputs", basis.inputs},
          {"tolerance", text_or_null(basis.tolerance)},
          {"steered_runs", basis.steered_runs},
          {"decisions_seen", basis.decisions_seen},
          {"decisions_limited", basis.decisions_limited},
          {"decisions_unseen", basis.decisions_unseen},
          {"stand_ins", basis.stand_ins},
          {"definitions", basis.definitions}};
}

Json verdict_record(const Verdict& verdict) {
  return {{"status", to_string(verdict.status)},
          {"reasons", verdict.reasons},
          {"seed", verdict.seed},
          {"trials", verdict.trials},
          {"max_error", verdict.max_error},
          {"max_error_output", text_or_null(verdict.max_error_output)},
          {"outputs", mapped(verdict.outputs, output_check_record)},
          {"difference", difference_record(verdict.difference)},
          {"first_divergence", difference_record(verdict.first_divergence)},
          {"culprit", culprit_record(verdict.culprit)},
          {"firings_checked", verdict.firings_checked},
          {"firings_unchecked", verdict.firings_unchecked},
          {"basis", basis_record(verdict.basis)}};
}

Json baseline_record(const std::optional<BaselineComparison>& baseline) {
  if (!baseline) return nullptr;
  Json record = {{"path", baseline->path}};
  record.update(diff_record(baseline->diff));
  return record;
}

/// Key by key, since nested braces cost several times as much, and firings are many.
Json firing_record(const Firing& firing, size_t index) {
  constexpr size_t keys = 10;
  Json::object_t record;
  record.reserve(keys);
  record.emplace_back("index", index);
  record.emplace_back("round", firing.round);
  record.emplace_back("rule", firing.rewriter->id);
  record.emplace_back("source", text_or_null(firing.rewriter->source));
  record.emplace_back("function", text_or_null(firing.function));
  record.emplace_back("removed", firing.removed);
  record.emplace_back("added", firing.added);
  record.emplace_back("changed", firing.changed);
  record.emplace_back("successors", record_of_pairs(firing.successors));
  record.emplace_back("bindings",
                      firing.evidence ? record_of_pairs(firing.evidence->bindings) : Json::object());
  return record;
}

void write_firings(const std::vector<Firing>& firings, AtomicFile& file) {
  constexpr size_t lines_at_once = 1 << 12;
  constexpr int64_t line_size = 1 << 9;
  for (size_t start = 0; start < firings.size(); start += lines_at_once) {
    std::vector<std::string> lines(std::min(lines_at_once, firings.size() - start));
    parallel_stretches(std::ssize(lines), line_size, [&](int64_t first, int64_t end) {
      for (int64_t i = first; i < end; ++i)
        lines[i] = json_line(firing_record(firings[start + i], start + i));
    });
    file.write(start == 0 ? "\n    " : ",\n    ");
    file.write(join(lines, ",\n    "));
  }
}

}  // namespace

Json summary_record(const Audit& audit) {
  Json output = model_record(audit.output);
  output["bytes"] = audit.output_cost.bytes;
  output["flops"] = audit.output_cost.flops;
  output["written"] = audit.output_written;
  const Boundary& boundary = audit.boundary;
  return {{"format_version", audit_format_version},
          {"graft_version", audit.graft_version},
          {"options", audit.options},
          {"input", model_record(audit.input)},
          {"frozen",
           {{"nodes", audit.frozen_nodes},
            {"bytes", audit.frozen_cost.bytes},
            {"flops", audit.frozen_cost.flops}}},
          {"output", output},
          {"boundary",
           {{"inputs", boundary.inputs},
            {"outputs", boundary.outputs},
            {"initializers", boundary.initializers},
            {"kept", boundary.kept}}},
          {"signatures", signatures_record(audit.signatures)},
          {"notes", audit.notes},
          {"packs", mapped(audit.packs, pack_record)},
          {"lock_departures", mapped(audit.lock_departures, departure_record)},
          {"rules", mapped(audit.journal.tallies(),
                           [&](const Journal::Tally& tally) { return rule_record(audit, tally); })},
          {"never_fired", rules_that_never_fired(audit.journal)},
          {"former_ids", audit.former_ids},
          {"stop", stop_record(audit.stop)},
          {"checks",
           mapped(audit.checks, [&](const CheckResult& result) { return check_record(audit, result); })},
          {"verification", verdict_record(audit.verdict)},
          {"baseline", baseline_record(audit.baseline)},
          {"timings", timings_record(audit.timings)}};
}

Json untouched_record(const Audit& audit) {
  std::map<std::string_view, std::unordered_set<std::string_view>> touched;
  for (const Firing& firing : audit.journal.firings()) {
    touched[firing.function].insert(firing.added.begin(), firing.added.end());
    touched[firing.function].insert(firing.changed.begin(), firing.changed.end());
  }
  const auto untouched = [&](std::string_view function, std::vector<std::string> names) {
    std::erase_if(names, [&](const std::string& name) { return touched[function].contains(name); });
    return names;
  };
  std::map<std::string, std::vector<std::string>> in_functions;
  for (const auto& [function, names] : audit.result_function_nodes)
    in_functions[function] = untouched(function, names);
  return {{"untouched", untouched("", audit.result_nodes)}, {"untouched_in_functions", in_functions}};
}

std::string summary_json(const Audit& audit) { return json_text(summary_record(audit)); }

std::string verdict_json(const Verdict& verdict) {
  Json record = {{"format_version", audit_format_version}};
  record.update(verdict_record(verdict));
  return json_text(record);
}

void write_audit(const Audit& audit, const std::filesystem::path& path) {
  AtomicFile file(path);
  const std::string summary = summary_json(audit);
  // The firings go in before the closing brace, one a line, so that grep and diff work on them.
  file.write(std::string_view(summary).substr(0, summary.rfind("\n}")));
  const Json untouched = untouched_record(audit);
  for (const auto& [key, names] : untouched.items()) file.write(",\n  \"" + key + "\": " + json_line(names));
  file.write(",\n  \"firings\": [");
  write_firings(audit.journal.firings(), file);
  file.write("\n  ]\n}\n");
  file.commit();
}

}  // namespace graft
