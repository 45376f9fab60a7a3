#include "tests/rewrite/rewriting.h"

#include "engine/base/text.h"
#include "engine/graph/validate.h"
#include "engine/packs/load_rules.h"

namespace graft::testing {

RuleSet one_rule(std::string_view keys) {
  std::string yaml = "pack: test\nversion: 1.0.0\nrules:\n  - id: rule\n";
  for (const std::string& line : split(keys, '\n')) yaml += "    " + line + "\n";
  return parse_rules(yaml, vocabulary());
}

RuleSet built_in(const std::string& pack) { return load_rules({.packs = {pack}}, vocabulary()); }

std::string Rewritten::refusals() const {
  std::vector<std::string> reasons;
  for (const Journal::Tally& tally : journal.tallies()) {
    for (const auto& [reason, count] : tally.refusals) reasons.push_back(reason);
  }
  return join(reasons, ",");
}

std::ostream& operator<<(std::ostream& out, const Rewritten& rewritten) {
  return out << graph(rewritten.model);
}

Rewritten rewritten(Model model, const RuleSet& rules) {
  Rewritten result{std::move(model)};
  result.stop = apply_until_stable(result.model, rules, result.journal);
  validate(result.model);
  return result;
}

Rewritten rewritten(std::string text, std::string_view rule_keys) {
  return rewritten(model_of(std::move(text)), one_rule(rule_keys));
}

Rewritten rewritten(std::string text) {
  static const RuleSet rules = built_in("default");
  return rewritten(model_of(std::move(text)), rules);
}

}  // namespace graft::testing
