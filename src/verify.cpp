#include <algorithm>
#include <iterator>
#include <memory>

#include "engine/audit/audit.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/stated_values.h"
#include "engine/io/model_paths.h"
#include "engine/verify/compare_models.h"
#include "engine/verify/trials/used_feeds.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/definition_flags.h"
#include "src/load_flags.h"
#include "src/progress.h"
#include "src/terminal.h"
#include "src/value_flags.h"
#include "src/verify_flags.h"

namespace graft::cli {
namespace {

struct CompareFlags {
  std::filesystem::path a;
  std::filesystem::path b;
  CompareModelsOptions match;
  LoadFlags load;
  ValueFlags values;
  DefinitionFlags definitions;
  VerifyFlags verify{.mode = "require", .feeds = {}, .rtol = {}, .atol = {}, .budget = {}};
  bool json = false;
};

std::vector<std::string> comma_separated_names(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    for (const std::string& name : split(list, ',')) names.emplace_back(trimmed(name));
  }
  return names;
}

void check_feeds_spare_inputs(const CompareFlags& flags, const Model& a, const Model& b,
                              const RuleSet& rules) {
  check_feeds_destination(flags.verify.save_feeds);
  FileAccesses files{.reads = {{flags.verify.feeds}}, .writes = {{"--save-feeds", flags.verify.save_feeds}}};
  files.add_reads(flags.values.files());
  files.add_reads(rules.files);
  for (const Model* model : {&a, &b}) add_model_reads(files, *model, flags.load.options());
  check_overwriting(files);
}

ExitCode run_verify(const CompareFlags& flags) {
  VerifyOptions options = flags.verify.options();
  CompareModelsOptions match = flags.match;
  match.outputs = comma_separated_names(match.outputs);
  match.inputs = comma_separated_names(match.inputs);
  const auto name_in_a = [](const std::string& names) { return names.substr(0, names.find('=')); };
  Model a = flags.load.load(flags.a);
  LoadOptions load_b = flags.load.options();
  load_b.checkpoint.clear();
  load_b.tags.reset();
  Model b = load_model(flags.b, load_b);
  const RuleSet rules = flags.definitions.load();
  UsedFeeds used_feeds;
  if (!flags.verify.save_feeds.empty()) {
    check_feeds_spare_inputs(flags, a, b, rules);
    options.used_feeds = &used_feeds;
  }
  FreezeOptions stated{.signature = match.signature,
                       .outputs = mapped(match.outputs, name_in_a),
                       .initializers = match.initializers,
                       .bindings = flags.values.read_bindings(),
                       .weights = flags.values.read_weights()};
  // A GraphDef is run with the initializers that the other model names.
  if (a.kind == Model::Kind::graph_def)
    std::ranges::copy(b.boundary.initializers, std::back_inserter(stated.initializers));
  std::vector<ReferenceSetup::Value> values;
  a = with_stated_values(std::move(a), stated, &values);
  drop_bound_feeds(options.feeds, stated);
  match.definitions = rules.definitions;
  const Verdict verdict = [&] {
    Progress progress;
    options.on_progress = [&](const std::string& activity) { progress.show(activity); };
    return compare_models(std::move(a), std::move(b), match, options);
  }();
  used_feeds.original.values = std::move(values);
  if (options.used_feeds != nullptr) save_feeds(used_feeds, flags.verify.save_feeds);
  tell_caller([&] { return verdict_json(verdict); });
  print_result(flags.json ? verdict_json(verdict) : render(verdict));
  if (verdict.status == Verdict::Status::different) return ExitCode::answer_is_no;
  const bool falls_short =
      verdict.status != Verdict::Status::equivalent && options.mode == VerifyOptions::Mode::require;
  return falls_short ? ExitCode::not_fully_checked : ExitCode::done;
}

Command describe_verify() {
  const auto flags = std::make_shared<CompareFlags>();
  Command command{
      .name = "verify",
      .summary = "Check that two models compute the same; exit 1 if they do not, 3 if it cannot be told",
      .example = "graft verify saved_model/ optimized.pb",
      .parameters = {{"A", &flags->a,
                      "The reference, to which --tags, --checkpoint, --bind and --weights apply", "", true},
                     {"B", &flags->b, "The model to hold against it", "", true},
                     {"--signature", &flags->match.signature,
                      "The signature to compare (default: all that both have)", "NAME"},
                     {"--outputs", &flags->match.outputs,
                      "What to compare; NAME_IN_A=NAME_IN_B where the names differ", "A,B"},
                     {"--inputs", &flags->match.inputs,
                      "Tensors to feed; NAME_IN_A=NAME_IN_B where the names differ", "A,B"},
                     {"--init", &flags->match.initializers, "A node to run first; repeatable", "NODE"},
                     {.names = "--verify",
                      .target = &flags->verify.mode,
                      .help = "With 'auto', exit 0 also when the check is incomplete (default: require)",
                      .value_name = "MODE",
                      .choices = {"auto", "require"}},
                     {"--json", &flags->json, "Print JSON"}},
      .run = [flags] { return run_verify(*flags); }};
  flags->verify.add_to(command);
  flags->load.add_to(command);
  flags->values.add_to(command);
  flags->definitions.add_to(command);
  return command;
}

const Registration verify_registration(describe_verify);

}  // namespace
}  // namespace graft::cli
