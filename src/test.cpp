#include <memory>

#include "engine/base/standard_streams.h"
#include "engine/commands.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/load_flags.h"
#include "src/rule_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct TestFlags {
  RuleFlags rules;
  std::vector<std::string> only;
  std::vector<std::string> op_defs;
  int64_t seed = 0;
  int64_t combinations = default_search_combinations;
  bool no_search = false;
  std::filesystem::path junit;
  std::filesystem::path sarif;
  bool json = false;
};

ExitCode run_pack_tests(const TestFlags& flags) {
  const bool output_is_taken = is_standard_output(flags.junit) || is_standard_output(flags.sarif);
  if (flags.json && output_is_taken) fail("--json needs standard output to itself");
  if (flags.no_search) {
    warn_of_idle_flags({{"--combinations", flags.combinations != default_search_combinations}},
                       "with --no-search", "leave out one of the two");
  }
  const PackTestJob job{.rules = flags.rules.options(),
                        .only = flags.only,
                        .searches = !flags.no_search,
                        .seed = static_cast<uint64_t>(flags.seed),
                        .combinations = flags.combinations,
                        .junit = flags.junit,
                        .on_warning = print_diagnostic,
                        .op_defs = {flags.op_defs.begin(), flags.op_defs.end()},
                        .sarif = flags.sarif};
  const std::vector<PackReport> reports = test_packs(job);
  tell_caller([&] { return test_report_json(reports, job.seed); });
  (output_is_taken ? print_aside : print_result)(flags.json ? test_report_json(reports, job.seed)
                                                            : test_report_text(reports));
  return has_failed_test(reports) ? ExitCode::answer_is_no : ExitCode::done;
}

Command describe_test() {
  const auto flags = std::make_shared<TestFlags>();
  Command command{
      .name = "test",
      .summary = "Run a pack's tests, then hunt for counterexamples to its rules",
      .example = "graft test serving.yaml --junit report.xml",
      .parameters = {{"PACK", &flags->rules.packs, "Built-in names, files or directories", "", true},
                     {"--rule", &flags->only, "Only this rule; repeatable", "ID"},
                     {"--seed", &flags->seed, "Seeds the inputs and the search (default: 0)", "N"},
                     {"--combinations", &flags->combinations,
                      "Random combinations of changes to try on each rule (default: 100)", "N"},
                     {"--no-search", &flags->no_search, "Run the tests only"},
                     {"--junit", &flags->junit, "Also write the results as JUnit XML", "FILE"},
                     sarif_flag(flags->sarif),
                     op_defs_flag(flags->op_defs),
                     {"--json", &flags->json, "Print JSON"}},
      .run = [flags] { return run_pack_tests(*flags); }};
  flags->rules.add_settings_to(command);
  return command;
}

const Registration test_registration(describe_test);

}  // namespace
}  // namespace graft::cli
