#include "engine/audit/diff.h"

#include <algorithm>
#include <set>

#include "engine/audit/model_facts.h"
#include "engine/base/vectors.h"
#include "engine/notation/graph_notation.h"

namespace graft {
namespace {

/// One node, with the graph that gives its edges their names.
struct DiffSide {
  const Graph& graph;
  NodeId id;

  const Node& node() const { return graph.node(id); }

  std::vector<std::pair<std::string_view, int>> inputs() const {
    return mapped(graph.inputs(id), [&](Port input) {
      return std::pair(std::string_view(graph.name(input.node)), input.index);
    });
  }

  std::set<std::string_view> control_inputs() const {
    std::set<std::string_view> names;
    for (const NodeId control : graph.control_inputs(id)) names.insert(graph.name(control));
    return names;
  }
};

std::vector<std::string> differing_attrs(const Node& a, const Node& b, const DiffOptions& options) {
  if (a.attrs == b.attrs) return {};
  std::set<std::string> names;
  for (const Node* node : {&a, &b}) {
    for (const auto& [name, value] : node->attrs) {
      if (std::ranges::count(options.ignored_attrs, name) > 0) continue;
      const AttrValue* in_a = a.find_attr(name);
      const AttrValue* in_b = b.find_attr(name);
      if (in_a == nullptr || in_b == nullptr || *in_a != *in_b) names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> differing_aspects(const DiffSide& a, const DiffSide& b, const DiffOptions& options) {
  if (a.node().op != b.node().op) return {"op"};
  std::vector<std::string> aspects = differing_attrs(a.node(), b.node(), options);
  if (a.inputs() != b.inputs()) aspects.emplace_back("inputs");
  if (a.control_inputs() != b.control_inputs()) aspects.emplace_back("control inputs");
  if (a.node().device != b.node().device) aspects.emplace_back("device");
  return aspects;
}

DiffEntry changed_entry(const DiffSide& a, const DiffSide& b, std::vector<std::string> aspects) {
  // An attribute such as T is left unsaid, unless it is all that differs.
  const PrintOptions print{.all_attrs = node_notation(a.graph, a.id) == node_notation(b.graph, b.id)};
  return {a.node().name, node_notation(a.graph, a.id, print), node_notation(b.graph, b.id, print),
          std::move(aspects)};
}

/// By name, so that neither file's order shows and the nodes of a scope stay together.
std::vector<DiffEntry> diff_graphs(const Graph& before, const Graph& after, const DiffOptions& options) {
  std::vector<DiffEntry> entries;
  for (const NodeId id : before.nodes()) {
    const std::optional<NodeId> other = after.find(before.name(id));
    if (!other) {
      entries.push_back({before.name(id), node_notation(before, id)});
    } else if (auto aspects = differing_aspects({before, id}, {after, *other}, options); !aspects.empty()) {
      entries.push_back(changed_entry({before, id}, {after, *other}, std::move(aspects)));
    }
  }
  for (const NodeId id : after.nodes()) {
    if (!before.find(after.name(id))) entries.push_back({after.name(id), {}, node_notation(after, id)});
  }
  std::ranges::sort(entries, {}, &DiffEntry::name);
  return entries;
}

template <typename Map>
std::set<std::string> keys_of_both(const Map& a, const Map& b) {
  std::set<std::string> keys;
  for (const Map* map : {&a, &b}) {
    for (const auto& [key, value] : *map) keys.insert(key);
  }
  return keys;
}

std::vector<DiffEntry> diff_facts(const NamedFacts& before, const NamedFacts& after) {
  std::vector<DiffEntry> entries;
  for (const std::string& name : keys_of_both(before, after)) {
    const auto line = [&](const NamedFacts& facts) {
      return facts.contains(name) ? name + ": " + facts.at(name) : "";
    };
    if (line(before) != line(after)) entries.push_back({name, line(before), line(after)});
  }
  return entries;
}

std::vector<DiffEntry> diff_functions(const std::string& name, const Model& before, const Model& after,
                                      const DiffOptions& options) {
  const Graph no_body;
  const auto body = [&](const Model& model) -> const Graph& {
    return model.functions.contains(name) ? model.functions.at(name).body : no_body;
  };
  const auto facts = [&](const Model& model) {
    NamedFacts all =
        model.functions.contains(name) ? facts_of_function(model.functions.at(name)) : NamedFacts();
    for (const std::string& attr : options.ignored_attrs) all.erase("attribute " + attr);
    return all;
  };
  std::vector<DiffEntry> entries = diff_facts(facts(before), facts(after));
  std::ranges::move(diff_graphs(body(before), body(after), options), std::back_inserter(entries));
  return entries;
}

}  // namespace

ModelDiff diff_models(const Model& before, const Model& after, const DiffOptions& options) {
  using Kind = DiffSection::Kind;
  ModelDiff diff;
  diff.push_back({Kind::graph, {}, diff_graphs(before.graph, after.graph, options)});
  for (const std::string& name : keys_of_both(before.functions, after.functions))
    diff.push_back({Kind::function, name, diff_functions(name, before, after, options)});
  diff.push_back({Kind::model, {}, diff_facts(facts_of_model(before), facts_of_model(after))});
  std::erase_if(diff, [](const DiffSection& section) { return section.entries.empty(); });
  return diff;
}

}  // namespace graft
