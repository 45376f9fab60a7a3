#include <memory>

#include "engine/io/load.h"
#include "engine/packs/catalogue.h"
#include "engine/rewrite/driver.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/rule_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct LintFlags {
  RuleFlags rules;
  std::vector<std::string> op_defs;
  bool json = false;
};

ExitCode run_lint(const LintFlags& flags) {
  for (const std::string& path : flags.op_defs) load_op_defs(path);
  const LintReport report = lint_packs(flags.rules.options(), vocabulary());
  tell_caller([&] { return report.json(); });
  if (flags.json) {
    print_result(report.json());
  } else {
    for (const Diagnostic& diagnostic : report.diagnostics) print_diagnostic(diagnostic);
    if (!quiet()) print_result(report.summary() + "\n");
  }
  return report.error_count() == 0 ? ExitCode::done : ExitCode::bad_input;
}

Command describe_lint() {
  const auto flags = std::make_shared<LintFlags>();
  Command command{
      .name = "lint",
      .summary = "Check packs of rules, with no model",
      .example = "graft lint serving.yaml",
      .parameters = {{"PACK", &flags->rules.packs, "Built-in names, files, directories or URL@REV", "", true},
                     {"--op-defs", &flags->op_defs,
                      "A text OpList with the signatures of custom ops; repeatable", "FILE"},
                     {"--json", &flags->json, "Print the problems as JSON"}},
      .run = [flags] { return run_lint(*flags); }};
  flags->rules.add_settings_to(command);
  return command;
}

const Registration lint_registration(describe_lint);

}  // namespace
}  // namespace graft::cli
