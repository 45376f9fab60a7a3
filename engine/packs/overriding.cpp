#include "engine/packs/overriding.h"

#include <algorithm>

#include "engine/base/text.h"

namespace graft {

std::vector<PackedRule> rules_of_packs(const ImportGraph& graph, std::span<const size_t> packs) {
  std::vector<PackedRule> rules;
  for (const size_t pack : packs) {
    for (const WrittenRule& rule : graph.file(pack).rules)
      rules.push_back({pack, &rule, graph.file(pack).full_id(rule.id)});
  }
  return rules;
}

Overriding::Overriding(const ImportGraph& graph) : graph_(graph) {
  const std::vector<size_t> packs = graph.in_order(graph.roots());
  all_ = graph.rule_index(packs);
  const std::vector<PackedRule> rules = rules_of_packs(graph, packs);
  for (const PackedRule& rule : rules) written_.emplace(rule.id, rule.written);
  // Imports come first, so what a target overrides is known by then.
  for (const PackedRule& rule : rules) {
    if (rule.written->overrides.empty()) continue;
    Override override{rule};
    for (const Word& name : rule.written->overrides) {
      try {
        add_target(name, override);
      } catch (const Error& error) {
        override.diagnostics.push_back(placed_at(name.span, error)[0]);
      }
    }
    overrides_.emplace(rule.id, std::move(override));
  }
}

void Overriding::add_target(const Word& name, Override& override) const {
  const PackedRule& rule = override.rule;
  std::vector<size_t> reach = graph_.in_order({&rule.pack, 1});
  reach.pop_back();
  const RuleIndex imported = index_of(reach);
  const std::optional<std::string> named = imported.find_one(name.text);
  // An import that could not be read has been reported, and may well have the rule.
  if (!named && graph_.packs()[rule.pack].imports.size() < graph_.file(rule.pack).imports.size()) return;
  if (!named) refuse_target(name, rule, imported);
  override.named.insert(*named);
  std::vector<std::string> ids = all_.current_ids(*named);
  std::erase_if(ids, [&](const std::string& id) { return id == rule.id || !written_.contains(id); });
  if (ids.empty()) {
    override.diagnostics.push_back(
        {fmt::format("there is nothing to override in '{}': {}", *named, all_.whereabouts(*named)), name.span,
         "this one runs in its own place; take out 'overrides'", Diagnostic::Severity::warning});
  }
  for (const std::string& id : ids) {
    const WrittenRule& target = *written_.at(id);
    if (target.is_check != rule.written->is_check) {
      throw Error(
          fmt::format("'{}' is a {}, which a {} cannot override", id, target.noun(), rule.written->noun()),
          "to leave it out, use 'disable' in the import");
    }
    override.targets.insert(id);
    if (const auto inner = overrides_.find(id); inner != overrides_.end())
      override.targets.insert(inner->second.targets.begin(), inner->second.targets.end());
  }
}

void Overriding::refuse_target(const Word& name, const PackedRule& rule, const RuleIndex& imported) const {
  const std::string message =
      fmt::format("the imports have no {} '{}' to override", rule.written->noun(), name.text);
  const std::string nearest = did_you_mean(name.text, imported.spellings_like(name.text));
  if (!graph_.rule_index({&rule.pack, 1}).find(name.text).empty() && nearest.empty())
    throw Error(message, "a pack cannot override what is its own; name one of an import");
  if (!nearest.empty()) throw Error(message, nearest);
  const std::string pack = name.text.substr(0, name.text.rfind('/'));
  const auto is_of_pack = [&](const std::string& id) { return id.starts_with(pack + "/"); };
  if (imported.ids.empty() || (pack != name.text && std::ranges::none_of(imported.ids, is_of_pack)))
    throw Error(message, "add its pack to this pack's 'imports'");
  throw Error(message, "they have " + list_some(imported.ids));
}

RuleIndex Overriding::index_of(std::span<const size_t> packs) const {
  RuleIndex index = graph_.rule_index(packs);
  for (const auto& [id, override] : overrides_) {
    if (std::ranges::count(packs, override.rule.pack) == 0) continue;
    for (const std::string& target : override.targets) index.former_ids[target].push_back(id);
  }
  return index;
}

std::vector<std::string> Overriding::stand_ins(const std::string& id, std::span<const size_t> packs) const {
  std::vector<std::string> found;
  for (const auto& [own_id, override] : overrides_) {
    if (override.targets.contains(id) && std::ranges::count(packs, override.rule.pack) > 0)
      found.push_back(own_id);
  }
  return found;
}

bool Overriding::imports(size_t pack, size_t other) const {
  return pack != other && std::ranges::count(graph_.in_order({&pack, 1}), other) > 0;
}

void Overriding::check_rivals(const std::string& target, std::span<const Override* const> rivals,
                              Problems& problems) const {
  for (const Override* later : rivals.subspan(1)) {
    const PackedRule& first = rivals[0]->rule;
    const auto is_shared = [&](const std::string& id) { return later->named.contains(id); };
    const bool is_one_pack = first.pack == later->rule.pack;
    // A pack that overrode two rules keeps working when their owner merges them.
    if (is_one_pack && std::ranges::none_of(rivals[0]->named, is_shared)) continue;
    problems.error(later->rule.written->overrides[0].span,
                   fmt::format("both '{}' and '{}' override '{}'", first.id, later->rule.id, target),
                   is_one_pack ? "only one can take its place"
                               : "disable one of the two, or override it again in a pack that imports both");
  }
}

Overrides Overriding::apply(std::vector<PackedRule>& rules, const std::set<std::string>& disabled,
                            Problems& problems) const {
  std::map<std::string, size_t> places;
  std::map<std::string, std::vector<const Override*>> rivals_for;
  for (const PackedRule& rule : rules) {
    places.emplace(rule.id, places.size());
    const auto override = overrides_.find(rule.id);
    if (override == overrides_.end() || disabled.contains(rule.id)) continue;
    for (const Diagnostic& problem : override->second.diagnostics) {
      const bool is_error = problem.severity == Diagnostic::Severity::error;
      (problems.*(is_error ? &Problems::error : &Problems::warning))(problem.span, problem.message,
                                                                     problem.hint);
    }
    for (const std::string& target : override->second.targets)
      rivals_for[target].push_back(&override->second);
  }

  std::map<std::string, std::set<std::string>> displaced_by;
  for (const auto& [target, rivals] : rivals_for) {
    for (const Override* one : rivals) {
      displaced_by[one->rule.id].insert(target);
      for (const Override* other : rivals) {
        if (imports(one->rule.pack, other->rule.pack)) displaced_by[one->rule.id].insert(other->rule.id);
      }
    }
  }
  std::set<std::string> displaced;
  for (const auto& [id, others] : displaced_by) displaced.insert(others.begin(), others.end());
  for (auto& [target, rivals] : rivals_for) {
    std::erase_if(rivals, [&](const Override* rival) { return displaced.contains(rival->rule.id); });
    if (rivals.size() > 1) check_rivals(target, rivals, problems);
  }

  Overrides in_force;
  for (const auto& [id, others] : displaced_by) {
    if (displaced.contains(id)) continue;
    in_force[id].assign(others.begin(), others.end());
    for (const std::string& other : others) {
      if (places.contains(other)) places[id] = std::min(places[id], places[other]);
    }
  }
  std::erase_if(rules, [&](const PackedRule& rule) {
    return disabled.contains(rule.id) || displaced.contains(rule.id);
  });
  std::ranges::stable_sort(rules, {}, [&](const PackedRule& rule) { return places.at(rule.id); });
  return in_force;
}

}  // namespace graft
