#include "engine/rewrite/find.h"

#include <algorithm>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/notation/graph_notation.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/groups.h"

namespace graft {
namespace {

PatternMatch describe_match(Workspace& workspace, const Rule& search, const Match& match) {
  const Graph& graph = workspace.graph();
  PatternMatch found{workspace.function_name(), graph.name(match.root()), {}, {}};
  for (const NodeId id : match.nodes) {
    std::string line = node_notation(graph, id);
    if (std::ranges::count(found.nodes, line) == 0) found.nodes.push_back(std::move(line));
  }
  for (const Slot slot : match.bound)
    found.bindings.emplace_back(search.names[slot], describe(match.bindings[slot], graph));
  return found;
}

void search_graph(Workspace workspace, const Rule& search, std::vector<PatternMatch>& found) {
  const std::vector<NodeId> roots = workspace.start_afresh();
  const auto take = [&](const Match& match) { found.push_back(describe_match(workspace, search, match)); };
  if (!search.group) return search_at(workspace, search, roots, take);
  for (const Group& group : GroupFinder(workspace, search).groups_among(roots)) {
    const int number = found.empty() ? 1 : found.back().group + 1;
    for (const Match& match : group) {
      take(match);
      found.back().group = number;
    }
  }
}

/// The innermost term that makes this one unknown. Those in a comprehension have no value outside it.
const Term* unknown_part(Evaluator& evaluator, const Term& term) {
  if (term.kind == Term::Kind::comprehension || term.kind == Term::Kind::choice) return &term;
  for (const Term& operand : term.operands) {
    if (operand.kind != Term::Kind::spread && evaluator.evaluate(operand).is_unknown())
      return unknown_part(evaluator, operand);
  }
  return &term;
}

/// For a match whose conditions do not all hold. Nothing if one is false, whatever its place among them.
std::optional<OpenCondition> open_condition(Workspace& workspace, const Rule& search, const Match& match) {
  std::optional<OpenCondition> open;
  for (const Term& condition : search.conditions) {
    Evaluator evaluator(workspace, match.bindings);
    try {
      const std::optional<bool> truth = truth_of(evaluator.evaluate(condition));
      if (truth == false) return std::nullopt;
      if (!truth && !open) open = {match.root(), unknown_part(evaluator, condition), "is not known"};
    } catch (const Refusal& refusal) {
      if (!open) open = {match.root(), &condition, "cannot be evaluated: " + refusal.message};
    } catch (const Error&) {
      // The open condition may be the guard without which this one makes no sense.
      if (!open) throw;
    }
  }
  return open;
}

}  // namespace

void search_at(Workspace& workspace, const Rule& search, std::span<const NodeId> roots,
               const std::function<void(const Match&)>& take, std::vector<OpenCondition>* open) {
  const auto holds = [&](const Match& match) {
    try {
      return unmet_condition(workspace, search, match) == nullptr;
    } catch (const Refusal&) {
      return false;
    }
  };
  std::optional<OpenCondition> first_open;
  Matcher matcher(workspace, search, [&](const Match& match) {
    if (holds(match)) {
      take(match);
      return true;
    }
    if (open != nullptr && !first_open) first_open = open_condition(workspace, search, match);
    return false;
  });
  for (const NodeId id : roots) {
    first_open.reset();
    if (!matcher.match_at(id) && first_open) open->push_back(*first_open);
  }
}

std::vector<PatternMatch> find_matches(Model& model, const Rule& search) {
  Effects effects(model);
  std::vector<PatternMatch> found;
  const auto shared = std::make_shared<Workspace::Shared>();
  search_graph(Workspace(model, effects, nullptr, shared), search, found);
  for (auto& [name, function] : model.functions)
    search_graph(Workspace(model, effects, &function, shared), search, found);
  return found;
}

std::string pattern_matches_text(const std::vector<PatternMatch>& found) {
  std::string text;
  int group = 0;
  for (const PatternMatch& match : found) {
    if (std::exchange(group, match.group) != match.group)
      text += fmt::format("{}Group {}:\n", text.empty() ? "" : "\n", group);
    text += printable(match.root + (match.function.empty() ? "" : " in function " + match.function)) + "\n";
    for (const std::string& line : match.nodes) text += "  " + printable(line) + "\n";
  }
  return text + fmt::format("{} {}{}\n", with_separators(std::ssize(found)),
                            found.size() == 1 ? "match" : "matches",
                            group > 0 ? " in " + counted(group, "group") : "");
}

std::string pattern_matches_json(const std::vector<PatternMatch>& found) {
  Json matches = Json::array();
  for (const PatternMatch& match : found) {
    Json bindings = Json::object();
    for (const auto& [name, value] : match.bindings) bindings[name] = value;
    matches.push_back({{"root", match.root},
                       {"function", text_or_null(match.function)},
                       {"nodes", match.nodes},
                       {"bindings", bindings}});
    if (match.group > 0) matches.back()["group"] = match.group;
  }
  return json_text({{"format_version", 1}, {"count", found.size()}, {"matches", matches}});
}

}  // namespace graft
