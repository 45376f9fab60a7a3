#include "engine/commands.h"

#include <algorithm>

#include "engine/audit/sarif.h"
#include "engine/base/atomic_file.h"
#include "engine/base/overwriting.h"
#include "engine/base/text.h"
#include "engine/definitions/read_definitions.h"
#include "engine/inspect/inspect.h"
#include "engine/io/model/saved_model_outline.h"
#include "engine/packs/pack_names.h"
#include "engine/pipeline.h"
#include "engine/rewrite/explain.h"
#include "engine/rewrite/explain_check.h"
#include "engine/rewrite/find.h"
#include "engine/rewrite/taking_turns.h"
#include "engine/rule_tests/rule_testing.h"
#include "engine/rules/rule_check.h"
#include "engine/rules/rule_index.h"

namespace graft {
namespace {

std::string inspect_loaded(const Model& model, const TagSets& tag_sets, const InspectModelOptions& options) {
  if (options.node.empty() && !options.function.empty()) fail("--function needs --node");
  const Rendering rendering = options.as_json ? Rendering::json : Rendering::text;
  return options.node.empty() ? describe_model(model, tag_sets, rendering)
                              : describe_node(model, options.node, options.function, rendering);
}

/// The checks that the name stands for; none if it is a rule's.
std::vector<std::shared_ptr<const Check>> checks_named(const RuleSet& rules, const std::string& name) {
  RuleIndex index = index_of_rules(rules);
  for (const auto& check : rules.checks) index.ids.push_back(check->id);
  const std::optional<std::string> id = index.find_one(name);
  const std::string nearest = id ? "" : did_you_mean(name, index.spellings_like(name));
  if (!nearest.empty()) throw Error(fmt::format("the packs have no rule '{}'", name), nearest);
  const std::vector<std::string> current = id ? index.current_ids(*id) : std::vector<std::string>();
  std::vector<std::shared_ptr<const Check>> checks = rules.checks;
  std::erase_if(checks, [&](const auto& check) { return std::ranges::count(current, check->id) == 0; });
  return checks;
}

/// Of a check that was split, a part that fails if any does.
RuleExplanation explain_checks(StartedModel started, const RuleSet& rules,
                               std::span<const std::shared_ptr<const Check>> checks, const std::string& node,
                               const FreezeOptions& freezing) {
  Journal journal;
  Model& model = started.model;
  apply_until_stable(model, rules, journal, {.when_stable = freezing_on(started.freezer)});
  finish(model, freezing, journal);
  RuleExplanation explanation;
  for (const auto& check : checks) {
    explanation = explain_check(model, journal, check, node);
    if (explanation.outcome == RuleExplanation::Outcome::fired) break;
  }
  return explanation;
}

Rule parse_search_with(const Definitions& definitions, const std::string& pattern,
                       const FindPatternOptions& options) {
  OpScope scope;
  add_defined_ops(definitions, scope);
  const PackNames names = options.names ? *options.names : PackNames();
  Problems problems;
  return parse_search_in({vocabulary(), names.params, names.subpatterns, names.custom_ops, problems}, pattern,
                         options.conditions, options.group_by);
}

std::vector<PackReport> run_test_job(const PackTestJob& job, FileAccesses files, SarifLog& log) {
  constexpr int64_t most_combinations = 10'000'000;
  if (job.combinations < 0 || job.combinations > most_combinations)
    fail("--combinations must be between 0 and {}", most_combinations);
  std::ranges::for_each(job.op_defs, load_op_defs);
  std::vector<TestedPack> packs;
  for (const std::string& name : job.rules.packs) {
    const TestedPack& pack = packs.emplace_back(load_tested_pack(name, job.rules, vocabulary()));
    if (job.on_warning) std::ranges::for_each(pack.warnings, job.on_warning);
    std::ranges::copy(pack.warnings, std::back_inserter(log.notices));
    files.add_reads(pack.files);
  }
  log.check_overwriting(files);
  std::vector<PackReport> reports =
      test_packs(packs, {{job.seed, static_cast<int>(job.combinations)}, job.searches, job.only});
  if (!job.junit.empty()) write_file(job.junit, test_report_junit(reports));
  log.add_failed_tests(reports);
  return reports;
}

}  // namespace

std::vector<PatternMatch> find_pattern(Model model, const std::string& pattern,
                                       const FindPatternOptions& options) {
  if (options.as_loaded && options.rules) fail("--as-loaded and --rules exclude each other");
  const Definitions definitions = options.rules ? options.rules->definitions : Definitions();
  const Rule search = parse_search_with(definitions, pattern, options);
  use_definitions(model, definitions);
  if (options.rules) {
    if (options.on_warning) std::ranges::for_each(options.rules->warnings, options.on_warning);
    StartedModel started = start_for_looking(model, *options.rules, options.freezing);
    model = std::move(started.model);
    Journal unread(Journal::Detail::counts);
    const Stop stop =
        apply_until_stable(model, *options.rules, unread, {.when_stable = freezing_on(started.freezer)});
    if (stop.reason != Stop::Reason::stable && options.on_warning)
      options.on_warning({.message = stop.message, .severity = Diagnostic::Severity::warning});
  } else if (!options.as_loaded) {
    model = as_rules_see_it(model, options.freezing);
  }
  return find_matches(model, search);
}

RuleExplanation explain_rule(const Model& model, const RuleSet& rules, const std::string& rule_id,
                             const std::string& node, const FreezeOptions& freezing) {
  const std::vector<std::shared_ptr<const Check>> checks = checks_named(rules, rule_id);
  Model defined = model;
  use_definitions(defined, rules.definitions);
  StartedModel started = start_for_looking(defined, rules, freezing);
  RuleExplanation explanation =
      checks.empty() ? explain(started.model, rules, rule_id, node, freezing_on(started.freezer))
                     : explain_checks(std::move(started), rules, checks, node, freezing);
  if (const auto overridden = rules.overrides.find(explanation.rule); overridden != rules.overrides.end()) {
    explanation.note = fmt::format("{} overrides {}{}{}", explanation.rule, list_some(overridden->second),
                                   explanation.note.empty() ? "" : "; ", explanation.note);
  }
  return explanation;
}

std::vector<PackReport> test_packs(const PackTestJob& job) {
  FileAccesses named{.writes = {{"--junit", job.junit}}};
  named.add_reads(job.op_defs);
  std::vector<PackReport> reports;
  with_sarif(job.sarif, job.rules, named, [&](SarifLog& log) { reports = run_test_job(job, named, log); });
  return reports;
}

std::string inspect_model(const Model& model, const InspectModelOptions& options) {
  return inspect_loaded(model, model.kind == Model::Kind::saved_model ? TagSets{model.tags} : TagSets(),
                        options);
}

std::string inspect_model(const std::filesystem::path& path, const InspectModelOptions& options,
                          LoadOptions loading) {
  loading.unused_functions = loading.unused_functions || !options.function.empty();
  const Model model = load_model(path, loading);
  const bool lists_tags = model.kind == Model::Kind::saved_model && options.node.empty();
  return inspect_loaded(model, lists_tags ? saved_model_tag_sets(path) : TagSets(), options);
}

}  // namespace graft
