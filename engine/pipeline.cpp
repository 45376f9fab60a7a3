#include "engine/pipeline.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <iterator>

#include "engine/analysis/shapes.h"
#include "engine/audit/baseline.h"
#include "engine/audit/cost_ledger.h"
#include "engine/audit/sarif.h"
#include "engine/base/columns.h"
#include "engine/base/input_watch.h"
#include "engine/base/overwriting.h"
#include "engine/base/parallel.h"
#include "engine/base/vectors.h"
#include "engine/base/version.h"
#include "engine/definitions/output_names.h"
#include "engine/definitions/use_definitions.h"
#include "engine/freeze/cautions.h"
#include "engine/freeze/freezer.h"
#include "engine/freeze/join.h"
#include "engine/freeze/stated_values.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/searches.h"
#include "engine/io/losses.h"
#include "engine/io/model_paths.h"
#include "engine/rewrite/taking_turns.h"
#include "engine/verify/resized_join.h"
#include "engine/verify/trials/used_feeds.h"
#include "engine/verify/wider_inputs.h"

namespace graft {
namespace {

/// Times the stages of one rewrite, and tells which is under way.
class Stages {
 public:
  Stages(const RewriteOptions& options, Timings& timings) : options_(options), timings_(timings) {}

  template <typename Work>
  auto run(const char* name, const Work& work) {
    if (options_.on_progress) options_.on_progress(name);
    const Stopwatch stopwatch{timings_, name};
    return work();
  }

 private:
  struct Stopwatch {
    Timings& timings;
    const char* name;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    ~Stopwatch() {
      timings.stages.emplace_back(
          name, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  };

  const RewriteOptions& options_;
  Timings& timings_;
};

bool is_verified(const RewriteOptions& options) {
  return options.verification.mode != VerifyOptions::Mode::off;
}

Audit begin_audit(const RewriteOptions& options) {
  const bool keeps_firings = options.keep_firings || is_verified(options);
  return {.graft_version = std::string(version()),
          .journal = Journal(keeps_firings ? Journal::Detail::firings : Journal::Detail::counts)};
}

Stop apply_rules(Model& model, const RuleSet& rules, Freezer& freezer, CostLedger& costs,
                 const RewriteOptions& options, Audit& audit) {
  const auto on_pass = [&](const Rule& rule, int round, double seconds) {
    costs.settle();
    audit.timings.rules[rule.rewriter->id] += seconds;
    constexpr double worth_showing = 0.01;
    if (options.on_progress && seconds > worth_showing) {
      options.on_progress(fmt::format("rules, round {}: {} firings", round, audit.journal.firing_count()));
    }
  };
  const auto when_stable = [&, go_on = freezing_on(freezer)](Model& stable, Journal& journal) {
    const bool goes_on = go_on(stable, journal);
    costs.settle();
    return goes_on;
  };
  return apply_until_stable(
      model, rules, audit.journal,
      {.record_origins = options.record_origins, .on_pass = on_pass, .when_stable = when_stable});
}

Outcome::Status status_of(const Audit& audit, const VerifyOptions& options) {
  if (audit.stop.reason != Stop::Reason::stable || audit.verdict.status == Verdict::Status::different ||
      std::ranges::any_of(audit.checks, &CheckResult::rejects) ||
      (audit.baseline && audit.baseline->diff.fails_baseline())) {
    return Outcome::Status::rejected;
  }
  const bool falls_short =
      options.mode == VerifyOptions::Mode::require && audit.verdict.status != Verdict::Status::equivalent;
  return falls_short ? Outcome::Status::not_fully_checked : Outcome::Status::accepted;
}

bool has_imports(const Journal& journal) {
  return std::ranges::count(journal.tallies(), rewriter_of(StepKind::import), &Journal::Tally::rewriter) > 0;
}

void forget_removed_inputs(UsedFeeds& feeds, const Model& result) {
  for (EntryPoint& entry : feeds.entry_points) {
    for (Counterpart& input : entry.inputs) {
      if (!find_node_of(result.graph, input.result)) input.result.clear();
    }
  }
}

/// What a job adds to a rewrite's audit.
struct AuditExtras {
  bool has_signatures = false;
  const Baseline* baseline = nullptr;
};

Outcome rewrite_into(Audit audit, Model loaded, const RuleSet& rules, const RewriteOptions& options,
                     AuditExtras extras) {
  Stages stages(options, audit.timings);
  Journal& journal = audit.journal;
  use_definitions(loaded, rules.definitions);
  const OutputNames output_names = output_names_in(loaded);
  FreezeOptions freezing = options.freezing;
  freezing.keep_reference = is_verified(options);
  Freezer freezer = freezer_for(rules, freezing);
  Frozen frozen = stages.run("freeze", [&] { return freezer.start(std::move(loaded), journal); });
  std::ranges::move(check_resized_inputs(frozen), std::back_inserter(frozen.notes));
  audit.frozen_nodes = static_cast<int64_t>(frozen.model.graph.size());
  Model model = is_verified(options) ? Model(frozen.model) : std::move(frozen.model);
  CostLedger costs(model, journal);
  audit.frozen_cost = stages.run("cost", [&] { return costs.measure(); });

  audit.stop = stages.run("rules", [&] { return apply_rules(model, rules, freezer, costs, options, audit); });
  audit.notes = frozen.notes;
  const auto note = [&](std::vector<std::string> notes) {
    std::ranges::move(notes, std::back_inserter(audit.notes));
  };
  stages.run("finish", [&] {
    if (audit.stop.reason == Stop::Reason::stable) note(freezer.conclude(model, journal));
    finish(model, freezing, journal);
    give_output_names(model, output_names);
    if (options.add_shapes) add_output_shapes(model);
  });
  if (audit.stop.reason == Stop::Reason::stable) {
    stages.run("check", [&] {
      if (has_imports(journal)) check_no_removed_ops(model);
      note(check_wider_inputs(model, frozen));
      note(cautions_about(model));
      audit.checks = run_checks(model, rules.checks, journal);
    });
  }
  if (is_verified(options) && audit.stop.reason == Stop::Reason::stable) {
    const Replay replay = [&](int64_t firings) {
      Model earlier = frozen.model;
      Journal unread(Journal::Detail::counts);
      apply_until_stable(earlier, rules, unread,
                         {.firing_limit = firings, .when_stable = freezing_on(freezer)});
      return earlier;
    };
    VerifyOptions verifying = options.verification;
    drop_bound_feeds(verifying.feeds, freezing);
    if (!verifying.on_progress) verifying.on_progress = options.on_progress;
    audit.verdict = stages.run("verify", [&] { return verify(frozen, model, journal, replay, verifying); });
  } else if (is_verified(options)) {
    audit.verdict = {.status = Verdict::Status::unverified, .reasons = {"the rules did not end well"}};
  }
  // Last, so that the verifier could feed both models the same inputs.
  if (audit.stop.reason == Stop::Reason::stable) note(freezer.settle_unread_inputs(model, journal));
  if (options.verification.used_feeds != nullptr)
    forget_removed_inputs(*options.verification.used_feeds, model);

  const auto describe_signatures = [&] {
    if (extras.has_signatures) audit.signatures = audited_signatures(model);
  };
  in_parallel([&] { audit.output_cost = costs.measure(); }, describe_signatures, extras.has_signatures);
  audit.packs = rules.packs;
  audit.overrides = rules.overrides;
  audit.lock_departures = rules.lock_departures;
  audit.former_ids = rules.former_ids;
  audit.boundary = model.boundary;
  audit.output.census = take_census(model);
  if (options.keep_firings) list_result_nodes(model, audit);
  if (extras.baseline != nullptr) extras.baseline->compare(audit);
  const Outcome::Status status = status_of(audit, options.verification);
  return {status, std::move(model), std::move(audit)};
}

/// Before any work, so that no failure comes after the model has been written.
void check_job(const RewriteJob& job, Format format) {
  if (job.out.empty() && !job.dry_run) throw Error("no place for the result", "give -o PATH, or --dry-run");
  if (!job.dry_run) check_destination(job.out, format);
  for (const std::filesystem::path& path : {job.audit, job.report}) {
    if (!path.empty()) check_destination(path, Format::text_graph);
  }
  if (job.imports.empty() && !job.input_map.empty()) fail("--input-map needs --import");
  if (covers_path(job.audit, job.baseline)) {
    throw Error("--audit would overwrite the baseline, so that a run that failed would pass the next time",
                "write the audit to another file, and copy it over the baseline to accept a change");
  }
  if (job.save_feeds.empty()) return;
  if (!is_verified(job.rewriting))
    throw Error("--save-feeds has nothing to save with --verify off", "use --verify auto, or leave it out");
  if (format == Format::saved_model && covers_path(job.out, job.save_feeds))
    fail("--save-feeds {} must lie outside the SavedModel that -o writes", job.save_feeds.string());
  check_feeds_destination(job.save_feeds);
}

/// Those that are known before any is read.
FileAccesses named_files_of(const RewriteJob& job) {
  using Content = FileAccesses::Content;
  FileAccesses files{.reads = {{job.model, Content::graph}, {job.baseline}},
                     .writes = {{"--audit", job.audit}, {"--report", job.report}}};
  files.add_reads(job.other_inputs);
  if (!job.out.empty() && job.format.value_or(format_of(job.out)) != Format::saved_model)
    files.writes.insert(files.writes.begin(), {"-o", job.out, Content::graph});
  return files;
}

FileAccesses files_of(const RewriteJob& job, Format format, const RuleSet& rules, const Model& model,
                      const std::vector<Model>& imported) {
  FileAccesses files;
  files.add_reads(job.other_inputs);
  files.reads.push_back({job.baseline});
  files.add_reads(rules.files);
  add_model_reads(files, model, job.loading);
  for (const Model& other : imported) add_model_reads(files, other, {});
  if (!job.out.empty()) add_model_writes(files, model, job.out, format);
  files.writes.insert(files.writes.end(), {{"--audit", job.audit}, {"--report", job.report}});
  files.writes.push_back({"--save-feeds", job.save_feeds});
  return files;
}

std::future<std::string> digest_in_background(const Model& model) {
  Model sources;
  sources.files = model.files;
  sources.assets = model.assets;
  return std::async(std::launch::async, [sources = std::move(sources)] { return source_digest(sources); });
}

void join_imports(Model& model, std::vector<Model> imported, const RewriteJob& job,
                  const FreezeOptions& freezing, Journal& journal) {
  for (size_t i = 0; i < imported.size(); ++i) {
    // The map may name any of the graphs, so it waits until all are there.
    const bool is_last = i + 1 == imported.size();
    const std::optional<ResizedJoin> resized =
        import_model(model, std::move(imported[i]), job.imports[i].first,
                     is_last ? job.input_map : decltype(job.input_map)(), journal);
    if (resized)
      std::ranges::move(check_resized_join(*resized, model, freezing), std::back_inserter(model.notes));
  }
}

/// Reads both at once, with the outcome of reading the rules first.
std::pair<RuleSet, Model> read_inputs(const RewriteJob& job, Timings& timings) {
  for (const std::filesystem::path& path : job.loading.op_defs) load_op_defs(path);
  RuleSet rules;
  // Done by whichever thread waits for it first.
  const std::shared_future<void> reading_rules = std::async(std::launch::deferred, [&] {
    rules = Stages({}, timings).run("packs", [&] { return load_rules(job.rules, vocabulary()); });
  });
  // A stream may never end.
  if (is_stream(job.model)) reading_rules.get();
  LoadOptions loading = job.loading;
  loading.before_teaching = [&] { reading_rules.wait(); };
  Timings of_model;
  std::packaged_task<Model()> read_model([&] {
    return Stages(job.rewriting, of_model).run("load", [&] { return load_model(job.model, loading); });
  });
  // The model on this thread, which watches its files and reports progress.
  in_parallel([&] { read_model(); }, [reading_rules] { reading_rules.get(); });
  timings.stages.push_back(of_model.stages.front());
  if (job.on_warning) std::ranges::for_each(rules.warnings, job.on_warning);
  return {std::move(rules), read_model.get_future().get()};
}

Outcome run_rewrite_job(const RewriteJob& job, SarifLog& log) {
  const Format format = job.format.value_or(job.out.empty() ? Format::binary_graph : format_of(job.out));
  check_job(job, format);
  const auto baseline = job.baseline.empty() ? std::nullopt : std::optional(Baseline(job.baseline));
  if (job.on_warning && !job.format) {
    if (const std::optional<Diagnostic> warning = misleading_model_ending(job.out)) job.on_warning(*warning);
  }
  RewriteOptions options = job.rewriting;
  options.freezing.for_saved_model = format == Format::saved_model;
  options.keep_firings = job.wants_firings || !job.audit.empty() || !job.report.empty();
  const bool wants_digests = job.wants_digests || options.keep_firings;
  UsedFeeds used_feeds;
  if (!job.save_feeds.empty() && options.verification.used_feeds == nullptr)
    options.verification.used_feeds = &used_feeds;

  Audit begun = begin_audit(options);
  auto [rules, loaded] = read_inputs(job, begun.timings);
  std::vector<Model> imported =
      mapped(job.imports, [](const auto& entry) { return load_model(entry.second); });
  log.check_overwriting(files_of(job, format, rules, loaded, imported));
  const Original original(loaded, job.loading);
  const std::vector<Original> imported_originals =
      mapped(imported, [](const Model& other) { return Original(other, {}); });
  if (!options.freezing.freeze_variables && loaded.variables.empty() && loaded.tables.empty() &&
      imported.empty())
    loaded.notes.emplace_back("--no-freeze has no effect, since no variable has a saved value; leave it out");
  begun.input = {.path = job.model.string(), .census = take_census(loaded)};
  std::future<std::string> input_digest;
  if (wants_digests) input_digest = digest_in_background(loaded);
  join_imports(loaded, std::move(imported), job, options.freezing, begun.journal);
  begun.options = job.flags;
  begun.output.path = job.out.string();

  Outcome outcome = rewrite_into(std::move(begun), std::move(loaded), rules, options,
                                 {wants_digests || baseline, baseline ? &*baseline : nullptr});
  Audit& audit = outcome.audit;
  if (!job.sarif.empty()) log.add_faults(audit, rules);
  if (!job.save_feeds.empty()) save_feeds(*options.verification.used_feeds, job.save_feeds);
  if (job.review && outcome.status == Outcome::Status::accepted) job.review(outcome, format);
  audit.output_written = outcome.status == Outcome::Status::accepted && !job.dry_run;
  if (outcome.status == Outcome::Status::accepted && !job.out.empty()) {
    const auto replaced = std::ranges::find_if(
        imported_originals, [&](const Original& other) { return is_in_place(other, job.out, format); });
    std::ranges::move(notes_on_saving(replaced != imported_originals.end() ? *replaced : original,
                                      outcome.model, job.out, format),
                      std::back_inserter(audit.notes));
  }
  Stages writing(options, audit.timings);
  if (wants_digests) {
    writing.run("digest", [&] {
      audit.output.sha256 = saved_digest(outcome.model, format);
      audit.input.sha256 = input_digest.get();
    });
  }
  if (audit.output_written) writing.run("write", [&] { save_model(outcome.model, job.out, format); });
  if (!job.audit.empty()) write_audit(audit, job.audit);
  if (!job.report.empty()) write_report(audit, job.report);
  return outcome;
}

}  // namespace

Outcome rewrite(Model model, const RuleSet& rules, const RewriteOptions& options) {
  Audit audit = begin_audit(options);
  audit.input.census = take_census(model);
  return rewrite_into(std::move(audit), std::move(model), rules, options, {options.keep_firings});
}

Outcome rewrite_files(const RewriteJob& job) {
  Outcome outcome;
  watch_inputs([&] {
    with_sarif(job.sarif, job.rules, named_files_of(job),
               [&](SarifLog& log) { outcome = run_rewrite_job(job, log); });
    check_watched_inputs();
  });
  return outcome;
}

Model as_rules_see_it(const Model& model, FreezeOptions options) {
  return start_for_looking(model, {}, std::move(options)).model;
}

std::string profile_text(const Timings& timings) {
  constexpr size_t most_rules = 20;
  const auto row = [](const std::string& name, double seconds) {
    return std::vector{name, fmt::format("{:.3f}", seconds)};
  };
  TextRows rows = {{"Stage", "Seconds"}};
  for (const auto& [name, seconds] : timings.stages) rows.push_back(row(name, seconds));
  std::vector<std::pair<std::string, double>> rules(timings.rules.begin(), timings.rules.end());
  std::ranges::stable_sort(rules, std::greater(), [](const auto& entry) { return entry.second; });
  if (!rules.empty()) rows.insert(rows.end(), {{"", ""}, {"Rule", "Seconds"}});
  for (const auto& [id, seconds] : std::span(rules).first(std::min(rules.size(), most_rules)))
    rows.push_back(row(id, seconds));
  return format_columns(rows, "", "lr");
}

}  // namespace graft
