#include <memory>

#include "engine/commands.h"
#include "engine/packs/pack.h"
#include "engine/rewrite/driver.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/freeze_flags.h"
#include "src/load_flags.h"
#include "src/rule_flags.h"
#include "src/signature_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct ExplainFlags {
  std::filesystem::path model;
  std::string rule;
  std::string node;
  bool json = false;
  RuleFlags rules;
  LoadFlags load;
  FreezeFlags freeze;
  SignatureFlags signatures;
};

ExitCode run_explain(const ExplainFlags& flags) {
  const Model model = flags.load.load(flags.model);
  const LoadedPacks packs = load_packs(flags.rules.options(), vocabulary());
  for (const Diagnostic& warning : packs.rules.warnings) print_diagnostic(warning);
  packs.require_running(flags.rule);
  const RuleExplanation explanation = explain_rule(model, packs.rules, flags.rule, flags.node,
                                                   flags.signatures.added_to(flags.freeze.options()));
  tell_caller([&] { return explanation_json(explanation); });
  print_result(flags.json ? explanation_json(explanation) : explanation_text(explanation));
  return ExitCode::done;
}

Command describe_explain() {
  const auto flags = std::make_shared<ExplainFlags>();
  Command command{
      .name = "explain",
      .summary = "Say why a rule or a check did or did not fire at a node",
      .example = "graft explain saved_model/ --rules serving.yaml --rule fuse-dense --node model/dense/Relu",
      .parameters = {{"MODEL", &flags->model, "A SavedModel, a GraphDef or a MetaGraph", "", true},
                     {"--rule", &flags->rule, "The id of a rule or a check, with or without its pack", "ID",
                      true},
                     {"--node", &flags->node, "The node that the pattern's last statement should match",
                      "NAME", true},
                     {"--json", &flags->json, "Print JSON"}},
      .run = [flags] { return run_explain(*flags); }};
  flags->rules.add_to(command);
  flags->load.add_to(command);
  flags->freeze.add_to(command);
  flags->signatures.add_to(command);
  return command;
}

const Registration explain_registration(describe_explain);

}  // namespace
}  // namespace graft::cli
