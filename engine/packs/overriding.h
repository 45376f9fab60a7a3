#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/packs/import_graph.h"

namespace graft {

/// A rule or a check, with its pack.
struct PackedRule {
  size_t pack;
  const WrittenRule* written;
  /// As "pack/rule".
  std::string id;
};

/// The rules and checks of the packs, in order.
std::vector<PackedRule> rules_of_packs(const ImportGraph& graph, std::span<const size_t> packs);

/// What the `overrides` of a run's packs mean. A rule that overrides an override stands in the place of both.
/// Where two override one rule, a pack wins over the packs that it imports.
class Overriding {
 public:
  explicit Overriding(const ImportGraph& graph);

  /// For finding a name: in it, a rule and an override that has the same short id are not two meanings.
  RuleIndex index_of(std::span<const size_t> packs) const;
  /// The rules of these packs that would run in the place of this one.
  std::vector<std::string> stand_ins(const std::string& id, std::span<const size_t> packs) const;

  /// Moves each override to its place, and takes out the rules that are overridden or disabled. The mistakes
  /// of an override are reported only here, so that disabling it gets a user past them.
  Overrides apply(std::vector<PackedRule>& rules, const std::set<std::string>& disabled,
                  Problems& problems) const;

 private:
  struct Override {
    PackedRule rule;
    /// The ids that it names, current or former.
    std::set<std::string> named{};
    /// The current ids of those, and of all that they override.
    std::set<std::string> targets{};
    std::vector<Diagnostic> diagnostics{};
  };

  void add_target(const Word& name, Override& override) const;
  [[noreturn]] void refuse_target(const Word& name, const PackedRule& rule, const RuleIndex& imported) const;
  bool imports(size_t pack, size_t other) const;
  void check_rivals(const std::string& target, std::span<const Override* const> rivals,
                    Problems& problems) const;

  const ImportGraph& graph_;
  RuleIndex all_;
  std::map<std::string, const WrittenRule*> written_;
  std::map<std::string, Override> overrides_;
};

}  // namespace graft
