#include "engine/rewrite/driver.h"
#include "engine/rule_tests/counterexamples.h"
#include "engine/rule_tests/rule_testing.h"
#include "tests/support/testing.h"

namespace graft {
namespace {

using testing::Has;

TestedPack wrong_pack(const std::string& name) {
  return load_tested_pack(testing::source_path("tests/data/wrong-rules/" + name + ".yaml"), {}, vocabulary());
}

RuleTestOutcome search_outcome(const std::string& rule, uint64_t seed = 0) {
  const TestedPack pack = wrong_pack(rule);
  return test_packs({&pack, 1}, {.search = {.seed = seed}})[0].outcomes.back();
}

TEST_CASE("every wrong rule passes its own tests, and is refuted by the search") {
  int refuted = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(testing::source_path("tests/data/wrong-rules"))) {
    const TestedPack pack = wrong_pack(file.path().stem());
    const std::vector<PackReport> reports = test_packs({&pack, 1}, {});
    for (const RuleTestOutcome& outcome : reports[0].outcomes) {
      INFO(outcome.rule, ", ", outcome.name, ": ", outcome.message, "\n", outcome.details);
      if (outcome.name == search_outcome_name) {
        CHECK(outcome.culprit);
        ++refuted;
      } else {
        CHECK(outcome.status == RuleTestOutcome::Status::passed);
      }
    }
  }
  CHECK(refuted >= 30);
}

TEST_CASE("a counterexample is shrunk to what matters") {
  CHECK(search_outcome("root-of-square").details == Has{"expected 1.0, got -1.0"});
  const std::string reproducer = search_outcome("scale-into-matmul").culprit.value().reproducer;
  CHECK(reproducer == Has{"transpose_b=true"});
  CHECK(reproducer == Has{"shape=[2, 2]"});
}

TEST_CASE("the search follows its seed") {
  CHECK(search_outcome("norm-mean-added", 5).details == search_outcome("norm-mean-added", 5).details);
}

}  // namespace
}  // namespace graft
