#include <set>

#include "engine/base/text.h"
#include "engine/rewrite/driver.h"
#include "engine/rule_tests/pattern_walk.h"
#include "engine/rule_tests/rule_testing.h"
#include "tests/support/testing.h"

namespace graft {
namespace {

std::vector<RuleTestOutcome> untested_outcomes(const std::string& name, const SearchOptions& options = {}) {
  const TestedPack pack =
      load_tested_pack(testing::source_path("tests/data/untested-rules/" + name + ".yaml"), {}, vocabulary());
  return test_packs({&pack, 1}, {.search = options})[0].outcomes;
}

bool fires_on_a_built_graph(const Rule& rule) {
  constexpr int64_t most_work = 240'000;
  RuleSet rules;
  rules.rules = {rule};
  PatternWalk walk(rule, 0);
  while (std::optional<Model> model = walk.next(most_work)) {
    Journal journal;
    apply_until_stable(*model, rules, journal, {.firing_limit = 1});
    if (journal.firing_count() > 0) return true;
  }
  return false;
}

TEST_CASE("wrong rules without tests are refuted on graphs built from their patterns") {
  const std::vector<RuleTestOutcome> outcomes = untested_outcomes("wrong");
  CHECK(outcomes.size() >= 45);
  std::vector<std::string> survivors;
  for (const RuleTestOutcome& outcome : outcomes) {
    if (!outcome.culprit) survivors.push_back(outcome.rule);
  }
  // The search is random, and a few of the rules are wrong only for one setting in hundreds.
  INFO(join(survivors, ", "));
  CHECK(survivors.size() <= 2);
}

TEST_CASE("the same rules with the missing condition fire, and are not refuted" *
          doctest::test_suite("slow")) {
  for (const RuleTestOutcome& outcome : untested_outcomes("mended", {.combinations = 20})) {
    INFO(outcome.rule, ": ", outcome.message, "\n", outcome.details);
    CHECK(outcome.status == RuleTestOutcome::Status::passed);
  }
}

TEST_CASE("built-in rules fire on graphs built from their patterns alone" * doctest::test_suite("slow")) {
  // These ask for a name, a device, a control edge, a second node outside the pattern, or other parameters.
  const std::set<std::string> beyond_patterns = {
      "cleanup/strip-call-control-nodes", "cleanup/drop-control-edges", "cleanup/merge-duplicates",
      "compat/add-default-attrs", "compress-weights/store-as-int8", "strip-devices/clear-device",
      "strip-training/fix-learning-phase", "strip-training/drop-fed-dropout",
      // This asks for a loop.
      "compat/use-while",
      // These ask for a variable.
      "strip-training/use-moving-statistics-fused", "strip-training/use-moving-statistics",
      "strip-training/drop-idle-update"};
  for (const char* name : {"algebra", "batch-norm", "cleanup", "compat", "compress-weights", "conditions",
                           "constfold", "convolutions", "fast-gelu", "fuse-cpu", "shapes", "strip-debug",
                           "strip-devices", "strip-training"}) {
    for (const TestedRule& tested : load_tested_pack(name, {}, vocabulary()).rules) {
      if (beyond_patterns.contains(tested.rule.rewriter->id)) continue;
      INFO(tested.rule.rewriter->id);
      CHECK(fires_on_a_built_graph(tested.rule));
    }
  }
}

}  // namespace
}  // namespace graft
