#include "engine/rules/rule_index.h"

#include <algorithm>
#include <set>

#include "engine/base/text.h"

namespace graft {
namespace {

/// The id and all that it leads to, nearest first. A rule may move more than once, and even move back.
std::vector<std::string> ids_reached_from(const std::string& id, const FormerIds& former_ids) {
  std::vector<std::string> reached = {id};
  std::set<std::string> seen = {id};
  for (size_t i = 0; i < reached.size(); ++i) {
    const auto former = former_ids.find(reached[i]);
    if (former == former_ids.end()) continue;
    for (const std::string& successor : former->second) {
      if (seen.insert(successor).second) reached.push_back(successor);
    }
  }
  return reached;
}

}  // namespace

std::vector<std::string> RuleIndex::find(const std::string& name) const {
  if (former_ids.contains(name) || std::ranges::count(ids, name) > 0) return {name};
  std::vector<std::string> found;
  // A rule that moved under its old name is one rule, so an id that another leads to is no second meaning.
  std::set<std::string> covered;
  const std::string ending = "/" + name;
  const auto consider = [&](const std::string& id) {
    if (!id.ends_with(ending) || covered.contains(id)) return;
    const std::vector<std::string> reached = ids_reached_from(id, former_ids);
    std::erase_if(found, [&](const std::string& other) { return std::ranges::count(reached, other) > 0; });
    covered.insert(reached.begin(), reached.end());
    found.push_back(id);
  };
  for (const std::string& id : ids) consider(id);
  for (const auto& [id, successors] : former_ids) consider(id);
  return found;
}

std::optional<std::string> RuleIndex::find_one(const std::string& name) const {
  const std::vector<std::string> found = find(name);
  if (found.size() > 1)
    throw Error(fmt::format("several packs have a rule '{}'", name), "name one of " + list_some(found));
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::vector<std::string> RuleIndex::current_ids(const std::string& id) const {
  std::vector<std::string> reached = ids_reached_from(id, former_ids);
  std::erase_if(reached, [&](const std::string& other) {
    const auto former = former_ids.find(other);
    return former != former_ids.end() && std::ranges::count(former->second, other) == 0;
  });
  return reached;
}

std::vector<std::string> RuleIndex::spellings_like(const std::string& name) const {
  std::vector<std::string> spellings = ids;
  if (name.find('/') != std::string::npos) return spellings;
  for (std::string& id : spellings) id.erase(0, id.rfind('/') + 1);
  return spellings;
}

std::string RuleIndex::whereabouts(const std::string& id) const {
  const std::vector<std::string> successors = current_ids(id);
  if (successors.empty()) return "its pack has removed this rule";
  return fmt::format("this rule is now {}, which {} not loaded", list_some(successors),
                     successors.size() == 1 ? "is" : "are");
}

RuleIndex index_of_rules(const RuleSet& rules) {
  RuleIndex index{.former_ids = rules.former_ids};
  for (const Rule& rule : rules.rules) index.ids.push_back(rule.rewriter->id);
  for (const auto& [id, overridden] : rules.overrides) {
    for (const std::string& other : overridden) {
      std::erase(index.former_ids[other], other);
      index.former_ids[other].push_back(id);
    }
  }
  return index;
}

}  // namespace graft
