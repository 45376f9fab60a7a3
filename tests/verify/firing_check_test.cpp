#include "engine/verify/firing_check.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "engine/base/vectors.h"
#include "engine/pipeline.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"
#include "tests/verify/verdicts.h"

namespace graft {
namespace {

/// Of a sound rule and a wrong one, with sides that recur and sides that do not.
Journal mixed_firings() {
  std::string graph = "h0 = Placeholder(dtype=float32, shape=[?, 3])";
  for (int i = 0; i < 24; ++i)
    graph += fmt::format("; h{} = Sin(h{} {} {}.5)", i + 1, i, i % 5 == 0 ? '-' : '/', i % 9);
  const std::string rules =
      testing::rule_text("sound", "y = x / c", "y = x * Reciprocal(c)", "numerics: rounding") +
      testing::rule_text("wrong", "y = x - c", "y = x + c");
  RewriteOptions options{.keep_firings = true};
  options.verification.mode = VerifyOptions::Mode::off;
  return rewrite(testing::model_of(graph), parse_rules("rules:\n" + rules, vocabulary()), options)
      .audit.journal;
}

std::string outcome_of(const FiringResult& result) {
  return fmt::format("{}, {}, {}, {}", result.obstacle, result.fault != nullptr, result.is_exact,
                     result.steered_runs);
}

TEST_CASE("firings that are checked together fare as in turn, wherever the budget runs out") {
  const Journal journal = mixed_firings();
  std::vector<const Firing*> firings;
  for (const Firing& firing : journal.firings()) {
    if (firing.round > 0) firings.push_back(&firing);
  }
  REQUIRE(firings.size() == 24);
  const FunctionLibrary library;
  std::set<std::vector<std::string>> seen;
  for (int step = 0; step < 13; ++step) {
    const VerifyOptions options{.budget = 1e-6 * std::pow(3, step)};
    Effort in_turn(options);
    Effort together(options);
    FiringChecker checker(library, nullptr, {.effort = &in_turn});
    const auto expected =
        mapped(firings, [&](const Firing* each) { return outcome_of(checker.check(*each)); });
    CHECK(mapped(FiringChecker(library, nullptr, {.effort = &together}).check_all(firings), outcome_of) ==
          expected);
    CHECK(together.spent() == in_turn.spent());
    seen.insert(expected);
  }
  CHECK(seen.size() > 3);
}

}  // namespace
}  // namespace graft
