#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "engine/rewrite/rule_families.h"
#include "engine/rewrite/worklist.h"

// Spares a rule the roots at which it is sure to fail, with work that its family (rule_families.h) shares.
// The outline is matched once, each reading is taken once for each match, and a rule's test runs once for
// each distinct value that was read. Of matches that have read alike, a rule looks at one.
//
// Screening decides nothing else. From the first root that it cannot rule out, be it for an error or a
// refusal, the rule runs as if it were alone. Matches and readings are made no sooner than the rule would
// make them, and are kept only while the model stays as it is.

namespace graft {

class OutlineMatches;
class TextClasses;

class Screening {
 public:
  /// The rules must outlive it.
  explicit Screening(std::span<const Rule> rules);
  ~Screening();
  Screening(const Screening&) = delete;
  Screening& operator=(const Screening&) = delete;

  bool has_family(size_t rule_index) const { return families_by_rule_[rule_index] != nullptr; }
  /// For a rule that has a family: the first root of the pass at which it may do anything.
  std::optional<NodeId> first_candidate(size_t rule_index, Worklist& worklist, Worklist::Pass pass);
  /// Must be called whenever any graph of the model, or what is known of one, may have changed.
  void forget();

 private:
  std::optional<NodeId> search(size_t rule_index, OutlineMatches& matches, Workspace& workspace);

  std::vector<RuleFamily> families_;
  std::vector<RuleFamily*> families_by_rule_;
  std::map<const Reading*, TextClasses> text_classes_;
  std::map<std::tuple<const RuleFamily*, const Worklist*, Worklist::Pass>, OutlineMatches> matches_;
};

}  // namespace graft
