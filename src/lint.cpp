#include <memory>

#include "engine/audit/sarif.h"
#include "engine/base/standard_streams.h"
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
  std::filesystem::path sarif;
  bool json = false;
};

LintReport lint_and_print(const LintFlags& flags, const RuleOptions& rules) {
  for (const std::string& path : flags.op_defs) load_op_defs(path);
  LintReport report = lint_packs(rules, vocabulary());
  tell_caller([&] { return report.json(); });
  if (flags.json) {
    print_result(report.json());
  } else {
    for (const Diagnostic& diagnostic : report.diagnostics) print_diagnostic(diagnostic);
    if (!quiet()) (is_standard_output(flags.sarif) ? print_aside : print_result)(report.summary() + "\n");
  }
  return report;
}

ExitCode run_lint(const LintFlags& flags) {
  if (flags.json && is_standard_output(flags.sarif)) fail("--json needs standard output to itself");
  const RuleOptions rules = flags.rules.options();
  FileAccesses files;
  for (const std::string& path : flags.op_defs) files.reads.push_back({path});
  LintReport report;
  with_sarif(flags.sarif, rules, files, [&](SarifLog& log) {
    report = lint_and_print(flags, rules);
    for (size_t i = 0; i < report.diagnostics.size(); ++i)
      log.add_pack_problem(report.diagnostics[i], report.named_packs[i]);
    files.add_reads(report.files);
    if (report.error_count() == 0) log.check_overwriting(files);
  });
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
                     sarif_flag(flags->sarif),
                     {"--json", &flags->json, "Print the problems as JSON"}},
      .run = [flags] { return run_lint(*flags); }};
  flags->rules.add_settings_to(command);
  return command;
}

const Registration lint_registration(describe_lint);

}  // namespace
}  // namespace graft::cli
