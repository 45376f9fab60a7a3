#include <memory>

#include "engine/base/atomic_file.h"
#include "engine/base/overwriting.h"
#include "engine/rewrite/driver.h"
#include "engine/rule_tests/rule_testing.h"
#include "src/command.h"
#include "src/rule_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct TestFlags {
  RuleFlags rules;
  std::vector<std::string> only;
  int64_t seed = 0;
  int64_t combinations = SearchOptions().combinations;
  bool no_search = false;
  std::filesystem::path junit;
  bool json = false;
};

ExitCode run_pack_tests(const TestFlags& flags) {
  constexpr int64_t most_combinations = 10'000'000;
  if (flags.combinations < 0 || flags.combinations > most_combinations) {
    fail("--combinations must be between 0 and {}", most_combinations);
  }
  FileAccesses files{.writes = {{"--junit", flags.junit}}};
  std::vector<TestedPack> packs;
  for (const std::string& name : flags.rules.packs) {
    packs.push_back(load_tested_pack(name, flags.rules.options(), vocabulary()));
    for (const Diagnostic& warning : packs.back().warnings) print_diagnostic(warning);
    files.add_reads(packs.back().files);
  }
  check_overwriting(files);
  const PackTestOptions options{{static_cast<uint64_t>(flags.seed), static_cast<int>(flags.combinations)},
                                !flags.no_search,
                                flags.only};
  const std::vector<PackReport> reports = test_packs(packs, options);
  if (!flags.junit.empty()) write_file(flags.junit, test_report_junit(reports));
  print_result(flags.json ? test_report_json(reports, options.search.seed) : test_report_text(reports));
  return has_failure(reports) ? ExitCode::answer_is_no : ExitCode::done;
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
                     {"--json", &flags->json, "Print JSON"}},
      .run = [flags] { return run_pack_tests(*flags); }};
  flags->rules.add_settings_to(command);
  return command;
}

const Registration test_registration(describe_test);

}  // namespace
}  // namespace graft::cli
