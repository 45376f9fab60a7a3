#include "tests/verify/verdicts.h"

#include <fmt/format.h>

#include "engine/packs/load_rules.h"
#include "engine/rewrite/driver.h"
#include "tests/support/notation.h"

namespace graft::testing {

std::string compared(const std::string& a, const std::string& b, const CompareModelsOptions& match,
                     const VerifyOptions& options) {
  const std::string input = "x = Placeholder(dtype=float32, shape=[?, 3])\n";
  return render(compare_models(model_of(input + a), model_of(input + b), match, options));
}

std::string rule_text(std::string_view id, std::string_view match, std::string_view replace,
                      std::string_view more) {
  return fmt::format("  - id: {}\n    description: For a test.\n    match: {}\n    replace: {}\n    {}\n", id,
                     match, replace, more);
}

std::string pack_text(const std::string& rules) {
  return "pack: mine\nversion: 1.0.0\ndescription: For a test.\nimports: [default]\n" +
         (rules.empty() ? "" : "rules:\n" + rules);
}

Verdict verdict_on(Model model, const std::string& rules, FreezeOptions freezing,
                   const VerifyOptions& options) {
  const RuleSet set = parse_rules(pack_text(rules), vocabulary());
  Journal journal;
  if (freezing.outputs.empty()) freezing.outputs = model.boundary.outputs;
  const Frozen frozen = freeze(std::move(model), freezing, journal);
  Model result = frozen.model;
  apply_until_stable(result, set, journal);
  const Replay replay = [&](int64_t firings) {
    Model earlier = frozen.model;
    Journal unread;
    apply_until_stable(earlier, set, unread, {.firing_limit = firings});
    return earlier;
  };
  return verify(frozen, result, journal, replay, options);
}

Verdict verdict_on(const std::string& graph, const std::string& rules, const FreezeOptions& freezing) {
  return verdict_on(model_of("x = Placeholder(dtype=float32, shape=[?, 3])\n" + graph), rules, freezing);
}

}  // namespace graft::testing
