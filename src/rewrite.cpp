#include <memory>

#include "engine/base/standard_streams.h"
#include "engine/io/model/assets.h"
#include "engine/pipeline.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/freeze_flags.h"
#include "src/load_flags.h"
#include "src/progress.h"
#include "src/rule_flags.h"
#include "src/signature_flags.h"
#include "src/terminal.h"
#include "src/verify_flags.h"

namespace graft::cli {
namespace {

struct RewriteFlags {
  std::filesystem::path model;
  std::filesystem::path out;
  std::string format;
  std::filesystem::path config;
  std::vector<std::string> imports;
  std::vector<std::string> input_map;
  std::filesystem::path audit;
  std::filesystem::path report;
  std::filesystem::path baseline;
  std::filesystem::path sarif;
  bool add_shapes = false;
  bool record_origins = false;
  bool dry_run = false;
  bool json = false;
  bool profile = false;
  RuleFlags rules;
  LoadFlags load;
  FreezeFlags freeze;
  SignatureFlags signatures;
  VerifyFlags verify;
};

RewriteJob job_of(const RewriteFlags& flags) {
  RewriteJob job{.model = flags.model,
                 .loading = flags.load.options(),
                 .rules = flags.rules.options(),
                 .rewriting = {.freezing = flags.signatures.added_to(flags.freeze.options()),
                               .verification = flags.verify.options(),
                               .add_shapes = flags.add_shapes,
                               .record_origins = flags.record_origins},
                 .input_map = all_pairs(all_items(flags.input_map), "--input-map READ=INSTEAD"),
                 .out = flags.out,
                 .dry_run = flags.dry_run,
                 .audit = flags.audit,
                 .report = flags.report,
                 .wants_digests = flags.json,
                 .on_warning = print_diagnostic,
                 .other_inputs = {flags.config, flags.verify.feeds},
                 .save_feeds = flags.verify.save_feeds};
  std::ranges::move(flags.freeze.values.files(), std::back_inserter(job.other_inputs));
  for (auto& [prefix, path] : all_pairs(flags.imports, "--import PREFIX=MODEL"))
    job.imports.emplace_back(prefix, path);
  job.baseline = flags.baseline;
  job.sarif = flags.sarif;
  if (!flags.format.empty()) job.format = parse_format(flags.format);
  return job;
}

void report_checks(const Audit& audit) {
  for (const CheckResult& result : audit.checks) {
    if (!result.undecided.empty() && !quiet()) {
      print_diagnostic(undecided_diagnostic(result));
      print_aside(undecided_text(result));
    }
    if (result.violations.empty() || (quiet() && !result.rejects())) continue;
    print_diagnostic(check_diagnostic(result));
    print_aside(violations_text(result));
  }
}

void report_baseline(const Audit& audit) {
  if (!audit.baseline || !audit.baseline->diff.fails_baseline()) return;
  print_diagnostic({.message = "the rewrite differs from the baseline " + audit.baseline->path,
                    .hint = "if that is meant, make this run's --audit the new baseline"});
  print_aside(diff_text(audit.baseline->diff));
}

ExitCode report_status(const Outcome& outcome) {
  const Audit& audit = outcome.audit;
  const Verdict& verdict = audit.verdict;
  const std::string reasons = join(verdict.reasons, "; ");
  if (outcome.status == Outcome::Status::not_fully_checked) {
    print_diagnostic({.message = "the result could not be fully checked: " + reasons,
                      .hint = "give --feeds, or accept a partial check with --verify auto"});
    return ExitCode::not_fully_checked;
  }
  if (outcome.status == Outcome::Status::accepted) return ExitCode::done;
  if (audit.stop.reason != Stop::Reason::stable) {
    print_diagnostic({audit.stop.message});
  } else if (verdict.culprit) {
    print_diagnostic({fmt::format("the results differ; the first rule at fault is {} ({})",
                                  verdict.culprit->rule, verdict.culprit->source)});
  } else if (verdict.status == Verdict::Status::different) {
    print_diagnostic(
        {"the results differ: " + (verdict.difference ? to_string(*verdict.difference) : reasons)});
  }
  return ExitCode::answer_is_no;
}

/// The caller judges a copy, so that the result reaches `out` in the usual way or not at all.
Review review_by_caller(Outcome& outcome, Format format, const RewriteJob& job) {
  const std::filesystem::path draft = caller_directory() / (format == Format::saved_model  ? "draft"
                                                            : format == Format::text_graph ? "draft.pbtxt"
                                                                                           : "draft.pb");
  save_model(outcome.model, draft, format);
  write_audit(outcome.audit, caller_directory() / "answer.json");
  Review review = ask_caller(job.model, draft, job.save_feeds);
  outcome.audit.notes.push_back(review.message);
  if (review.code == ExitCode::answer_is_no) outcome.status = Outcome::Status::rejected;
  if (review.code == ExitCode::not_fully_checked) outcome.status = Outcome::Status::not_fully_checked;
  return review;
}

/// A GraphDef names its assets where they lie, and those of a model from memory last only for the call.
void check_assets_last(const Model& result, Format format) {
  if (format == Format::saved_model) return;
  for (const auto& [name, path] : used_asset_files(result, true)) {
    if (!path.string().starts_with(caller_directory().string() + "/")) continue;
    throw Error(fmt::format("a GraphDef cannot carry the file {} of a model in memory", name.string()),
                "give a directory as `out`, for a SavedModel; or save the model, and give graft the path");
  }
}

/// The caller gets the whole audit, and the result itself when that has no other place.
Outcome rewrite_for_caller(RewriteJob job, Review& review) {
  const bool hands_over = job.out.empty() && !job.dry_run && job.format != Format::saved_model;
  const bool keeps_result = !job.dry_run;
  job.dry_run = job.dry_run || hands_over;
  job.wants_firings = true;
  if (caller_reviews()) {
    if (job.rewriting.verification.mode == VerifyOptions::Mode::off)
      throw Error("tensorflow=True takes its inputs from graft's own check", "leave out verify=\"off\"");
    if (job.save_feeds.empty()) job.save_feeds = caller_directory() / "feeds";
  }
  job.review = [&](Outcome& outcome, Format format) {
    if (keeps_result) check_assets_last(outcome.model, format);
    if (caller_reviews()) review = review_by_caller(outcome, format, job);
  };
  Outcome outcome = rewrite_files(job);
  write_audit(outcome.audit, caller_directory() / "answer.json");
  if (hands_over && outcome.status == Outcome::Status::accepted)
    save_model(outcome.model, caller_directory() / "result.pb", Format::binary_graph);
  return outcome;
}

ExitCode run_rewrite(const RewriteFlags& flags, const std::vector<Parameter>& parameters) {
  RewriteJob job = job_of(flags);
  job.flags = given_flags(parameters);
  // The record is the same wherever it is written, and `output` names the model's place.
  for (const char* flag : {"audit", "report", "sarif", "out", "save-feeds"}) job.flags.erase(flag);
  const bool output_is_taken = (is_standard_output(flags.out) && !flags.dry_run) ||
                               is_standard_output(flags.audit) || is_standard_output(flags.report) ||
                               is_standard_output(flags.sarif);
  if (flags.json && output_is_taken) fail("--json needs standard output to itself");
  // Never freed: taking a large graph apart node by node would only delay the exit.
  static const Outcome* outcome = nullptr;
  Review review;
  {
    Progress progress;
    job.rewriting.on_progress = [&](std::string_view activity) { progress.show(activity); };
    outcome = new Outcome(caller_directory().empty() ? rewrite_files(job) : rewrite_for_caller(job, review));
  }
  if (flags.json) {
    print_result(summary_json(outcome->audit));
  } else if (!quiet()) {
    (output_is_taken ? print_aside : print_result)(summary_text(outcome->audit));
  }
  if (flags.profile) print_aside(profile_text(outcome->audit.timings));
  report_checks(outcome->audit);
  report_baseline(outcome->audit);
  if (review.code == ExitCode::done) return report_status(*outcome);
  print_diagnostic({review.message});
  return review.code;
}

Command describe_rewrite() {
  const auto flags = std::make_shared<RewriteFlags>();
  Command command{
      .name = "rewrite",
      .summary = "Freeze a model, apply rules until nothing changes, check the numbers, and write it",
      .example = "graft rewrite saved_model/ -o graph.pb --rules inference --audit audit.json",
      .parameters = {
          {"MODEL", &flags->model, "A SavedModel, a GraphDef or a MetaGraph", "", true},
          {"-o,--out", &flags->out, "Ends in .pb or .pbtxt; or else a SavedModel directory", "PATH"},
          {"--format",
           &flags->format,
           "Overrides the ending of --out",
           "FORMAT",
           false,
           {"pb", "pbtxt", "saved_model"}},
          {"--config", &flags->config, "A YAML file with any of these flags; the command line wins",
           "FILE"}}};
  flags->rules.add_to(command);
  flags->load.add_to(command);
  flags->freeze.add_to(command);
  flags->signatures.add_to(command);
  command.parameters.insert(
      command.parameters.end(),
      {{.names = "--import",
        .target = &flags->imports,
        .help = "Join in another model, its names under a prefix; repeatable",
        .value_name = "PREFIX=MODEL",
        .kind = ValueKind::named_path},
       {"--input-map", &flags->input_map,
        "With --import: the readers of one tensor read the other; repeatable", "READ=INSTEAD"},
       {"--add-shapes", &flags->add_shapes, "Write inferred shapes into _output_shapes"},
       {"--record-origins", &flags->record_origins,
        "List in original_node_names the nodes that a new one stands for"}});
  flags->verify.add_mode_to(command);
  flags->verify.add_to(command);
  command.parameters.insert(
      command.parameters.end(),
      {{"--audit", &flags->audit, "Write every firing and the verdict as JSON", "FILE.json"},
       {"--report", &flags->report, "Write the same as one HTML page", "FILE.html"},
       sarif_flag(flags->sarif),
       {.names = "--baseline",
        .target = &flags->baseline,
        .help = "An earlier audit: exit 1, and write no model, if firings, ops or signatures differ",
        .value_name = "FILE.json",
        .refuses_empty_path = true},
       {"--dry-run", &flags->dry_run, "Do everything but write the model"},
       {"--json", &flags->json, "Print the summary as JSON"},
       {"--profile", &flags->profile, "Print the time taken by each stage and rule"}});
  command.run = [flags, parameters = command.parameters] { return run_rewrite(*flags, parameters); };
  return command;
}

const Registration rewrite_registration(describe_rewrite);

}  // namespace
}  // namespace graft::cli
