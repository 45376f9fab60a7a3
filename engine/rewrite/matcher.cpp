#include "engine/rewrite/matcher.h"

#include <algorithm>
#include <boost/graph/filtered_graph.hpp>
#include <boost/range/iterator_range.hpp>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/boost_graph.h"
#include "engine/graph/numbering.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/pattern_numbers.h"

namespace graft {
namespace {

struct CarriesData {
  bool operator()(Edge edge) const { return edge.carries_data(); }
};

/// The graph as patterns see it: control edges do not affect a match.
using DataFlow = boost::filtered_graph<Graph, CarriesData>;

/// The edges into the goal's node, from the first that the goal stands for. They come in the order of slots.
DataFlow::in_edge_iterator edges_of(const Match::Input& goal, const DataFlow& flow) {
  auto edge = in_edges(goal.node, flow).first;
  for (size_t slot = 0; slot < goal.slot; ++slot) ++edge;
  return edge;
}

Port tensor_on(Edge edge, const Graph& graph) { return graph.input(edge.to, edge.slot); }

/// By rising id.
std::vector<NodeId> consumers_of_node(const Graph& graph, NodeId producer) {
  std::vector<NodeId> consumers;
  const DataFlow flow(graph, {});
  for (const Edge edge : boost::make_iterator_range(out_edges(producer, flow))) consumers.push_back(edge.to);
  sort_and_deduplicate(consumers);
  return consumers;
}

bool may_be_side_node(const Graph& graph, const NodePattern& wanted, NodeId producer, NodeId id) {
  return graph.contains(id) &&
         (wanted.ops.empty() || std::ranges::count(wanted.ops, graph.node(id).op) > 0) &&
         std::ranges::any_of(graph.inputs(id), [&](Port input) { return input.node == producer; });
}

std::string op_choices(const NodePattern& pattern) { return join(mapped(pattern.ops, &Op::name), " or "); }

bool is_rest(const InputPattern& input) { return input.kind == InputPattern::Kind::rest; }

bool may_swap_inputs(const Graph& graph, NodeId id) {
  return commutes(graph.node(id), graph.inputs(id).size()) && graph.input(id, 0) != graph.input(id, 1);
}

/// How many tensors a bracketed list stands for, or -1 where the op has no list there.
int64_t list_width(const std::vector<InputPattern>& inputs, size_t place, const Node& node) {
  const bool follows_rest = std::any_of(inputs.begin(), inputs.begin() + static_cast<int>(place), is_rest);
  const std::vector<ArgDef>& arguments = node.op->inputs;
  const size_t argument = follows_rest ? arguments.size() - (inputs.size() - place) : place;
  if (argument >= arguments.size() || !arguments[argument].is_list()) return -1;
  return argument_length(node, arguments[argument]);
}

}  // namespace

Matcher::Matcher(Workspace& workspace, const Rule& rule, Accept accept, Obstacle* obstacle)
    : workspace_(workspace),
      graph_(workspace.graph()),
      rule_(rule),
      accept_(std::move(accept)),
      obstacle_(obstacle) {
  match_.bindings.resize(rule.names.size());
}

template <typename Describe>
bool Matcher::stopped(const SourceSpan& span, const Describe& describe) {
  if (obstacle_ == nullptr) return false;
  std::vector<std::pair<SourceSpan, NodeId>> matched;
  for (size_t i = match_.nodes.size(); i-- > 0;) {
    if (match_.nodes[i] != no_node) matched.emplace_back(match_.pattern->nodes[i].span, match_.nodes[i]);
  }
  const int progress = static_cast<int>(matched.size() + goals_met_);
  if (progress > obstacle_->progress) *obstacle_ = {progress, describe(), span, std::move(matched)};
  return false;
}

bool Matcher::match_at(NodeId root) {
  return std::ranges::any_of(rule_.alternatives, [&](const Pattern& pattern) {
    match_.pattern = &pattern;
    match_.nodes.assign(pattern.nodes.size(), no_node);
    match_.may_broadcast = false;
    unbind_to(0);
    goals_.clear();
    goals_met_ = 0;
    return match_node(pattern.nodes.size() - 1, root, 0);
  });
}

bool Matcher::solve(size_t next) {
  goals_met_ = next;
  if (next == goals_.size()) return match_side_nodes(next);
  const Goal goal = goals_[next];
  const InputPattern& wanted = *goal.pattern;
  if (wanted.kind == InputPattern::Kind::rest) return match_rest(goal, next + 1);
  const Port input = tensor_on(*edges_of(goal, DataFlow(graph_, {})), graph_);
  switch (wanted.kind) {
    case InputPattern::Kind::node: return match_producer(wanted, input, next + 1);
    case InputPattern::Kind::number: return match_number(wanted, input, next + 1);
    default: return fits_constness(wanted, input) && match_name(wanted, input, next + 1);
  }
}

bool Matcher::match_node(size_t index, NodeId id, size_t next) {
  const NodePattern& wanted = match_.pattern->nodes[index];
  const Node& node = graph_.node(id);
  if (wanted.ops.empty() ? workspace_.is_interface(id) : std::ranges::count(wanted.ops, node.op) == 0) {
    return stopped(wanted.span, [&] {
      if (wanted.ops.empty()) return fmt::format("'{}' is part of its function's interface", node.name);
      return fmt::format("'{}' is {}, not {}", node.name, node.op->name, op_choices(wanted));
    });
  }
  const size_t bound_before = match_.bound.size();
  match_.nodes[index] = id;
  const bool attrs_fit = std::ranges::all_of(wanted.attrs, [&](const AttrPattern& attr) {
    const AttrValue* value = node.find_attr(attr.name);
    if (value != nullptr && match_attr(attr.value, to_value(*value))) return true;
    return stopped(attr.value.span, [&] {
      if (value == nullptr) return fmt::format("'{}' has no attribute '{}'", node.name, attr.name);
      return fmt::format("attribute '{}' of '{}' is {}", attr.name, node.name, to_string(*value));
    });
  });
  if (attrs_fit && bind(wanted.slot, Value::NodeRef{id}, wanted.span) && match_inputs(wanted, id, next))
    return true;
  match_.nodes[index] = no_node;
  unbind_to(bound_before);
  return false;
}

bool Matcher::match_inputs(const NodePattern& wanted, NodeId id, size_t next) {
  const size_t first = goals_.size();
  const size_t count = graph_.inputs(id).size();
  if (!add_goals(wanted.inputs, id, 0, count)) {
    goals_.resize(first);
    return stopped(wanted.span, [&] {
      return fmt::format("'{}' has {}, which the pattern's do not fit", graph_.name(id),
                         counted(static_cast<int64_t>(count), "input"));
    });
  }
  if (solve(next)) return true;
  if (goals_.size() == first + 2 && goals_[first].count == 1 && goals_[first + 1].count == 1 &&
      may_swap_inputs(graph_, id)) {
    std::swap(goals_[first].slot, goals_[first + 1].slot);
    if (solve(next)) return true;
  }
  goals_.resize(first);
  return false;
}

bool Matcher::add_goals(const std::vector<InputPattern>& inputs, NodeId id, size_t first, size_t count) {
  const auto width_at = [&](size_t place) -> int64_t {
    if (inputs[place].kind == InputPattern::Kind::list) return list_width(inputs, place, graph_.node(id));
    return is_rest(inputs[place]) ? 0 : 1;
  };
  auto spare = static_cast<int64_t>(count);
  for (size_t place = 0; place < inputs.size(); ++place) {
    if (width_at(place) < 0) return false;
    spare -= width_at(place);
  }
  if (spare < 0 || (spare > 0 && std::ranges::none_of(inputs, is_rest))) return false;
  for (size_t place = 0, slot = first; place < inputs.size(); ++place) {
    const InputPattern& input = inputs[place];
    const auto width = static_cast<size_t>(is_rest(input) ? spare : width_at(place));
    if (input.kind != InputPattern::Kind::list) {
      goals_.push_back({&input, id, slot, width});
    } else if (!add_goals(input.items, id, slot, width)) {
      return false;
    }
    slot += width;
  }
  return true;
}

bool Matcher::match_producer(const InputPattern& wanted, Port port, size_t next) {
  const NodeId already = match_.nodes[wanted.node];
  if (already != no_node && already != port.node) {
    return stopped(wanted.span, [&] {
      return fmt::format("this input is '{}', not '{}'", graph_.name(port), graph_.name(already));
    });
  }
  if (port.index != wanted.port) {
    return stopped(wanted.span, [&] {
      return fmt::format("this input is output {} of '{}', not output {}", port.index, graph_.name(port.node),
                         wanted.port);
    });
  }
  const std::vector<const Op*>& ops = match_.pattern->nodes[wanted.node].ops;
  const Op* op = graph_.node(port.node).op;
  // A fed Placeholder is still what it says. Any other fed node hides what computes it.
  if ((ops.empty() || std::ranges::count(ops, op) > 0) && op->name != "Placeholder" &&
      workspace_.is_fed(port.node)) {
    return stopped(wanted.span, [&] {
      return fmt::format("'{}' is an input or is kept, so it may be fed any value", graph_.name(port));
    });
  }
  return already != no_node ? solve(next) : match_node(wanted.node, port.node, next);
}

bool Matcher::match_number(const InputPattern& wanted, Port port, size_t next) {
  const Constant* constant = workspace_.constant(port);
  const bool is_listed = wanted.values.valid();
  if (constant == nullptr || !fits_numbers(wanted, *constant)) {
    return stopped(wanted.span, [&] {
      if (is_listed) return fmt::format("'{}' is not the constant {}", graph_.name(port), wanted.span.text());
      return fmt::format("'{}' is not a constant filled with {}", graph_.name(port), wanted.number);
    });
  }
  const bool before =
      std::exchange(match_.may_broadcast, match_.may_broadcast || (!is_listed && !constant->dims().empty()));
  if (solve(next)) return true;
  match_.may_broadcast = before;
  return false;
}

bool Matcher::fits_constness(const InputPattern& wanted, Port input) {
  return !wanted.constant || workspace_.constant_node(input) || stopped(wanted.span, [&] {
    if (workspace_.is_fed(input.node))
      return fmt::format("'{}' may be fed, so it is no constant", graph_.name(input));
    return fmt::format("'{}' is {}, not a constant", graph_.name(input), graph_.node(input.node).op->name);
  });
}

bool Matcher::match_name(const InputPattern& wanted, Value value, size_t next) {
  const size_t bound_before = match_.bound.size();
  if (bind(wanted.slot, std::move(value), wanted.span) && solve(next)) return true;
  unbind_to(bound_before);
  return false;
}

bool Matcher::match_rest(const Goal& goal, size_t next) {
  const InputPattern& wanted = *goal.pattern;
  if (wanted.slot == no_slot && !wanted.constant) return solve(next);
  const DataFlow flow(graph_, {});
  Value::List inputs;
  inputs.reserve(goal.count);
  for (auto edge = edges_of(goal, flow); inputs.size() < goal.count; ++edge) {
    if (!fits_constness(wanted, tensor_on(*edge, graph_))) return false;
    inputs.emplace_back(tensor_on(*edge, graph_));
  }
  return match_name(wanted, std::move(inputs), next);
}

NodeId Matcher::matched_producer(const std::vector<InputPattern>& inputs) const {
  for (const InputPattern& input : inputs) {
    NodeId found = matched_producer(input.items);
    if (input.kind == InputPattern::Kind::node) {
      found = match_.nodes[input.node];
    } else if (std::ranges::count(match_.bound, input.slot) > 0) {
      const Value& value = match_.bindings[input.slot];
      const Value& first = value.is<Value::List>() && !value.list().empty() ? value.list()[0] : value;
      found = first.port().value_or(Port()).node;
    }
    if (found != no_node) return found;
  }
  return no_node;
}

bool Matcher::match_side_nodes(size_t next) {
  if (std::ranges::count(match_.nodes, no_node) == 0) return accept_(match_);
  for (size_t index = 0; index < match_.nodes.size(); ++index) {
    const NodePattern& wanted = match_.pattern->nodes[index];
    const NodeId producer = match_.nodes[index] == no_node ? matched_producer(wanted.inputs) : no_node;
    if (producer == no_node) continue;
    if (match_among_consumers(index, producer, next)) return true;
    return stopped(wanted.span,
                   [&] { return fmt::format("'{}' has no other consumer", graph_.name(producer)); });
  }
  return false;
}

bool Matcher::match_among_consumers(size_t index, NodeId producer, size_t next) {
  const auto matches = [&](NodeId id) {
    return std::ranges::count(match_.nodes, id) == 0 && match_node(index, id, next);
  };
  // An obstacle may be a consumer of the wrong op.
  constexpr size_t most_listed_anew = 16;
  if (obstacle_ != nullptr || graph_.uses(producer).size() <= most_listed_anew)
    return std::ranges::any_of(consumers_of_node(graph_, producer), matches);
  const NodePattern& wanted = match_.pattern->nodes[index];
  const auto is_unfit = [&](NodeId id) { return !may_be_side_node(graph_, wanted, producer, id); };
  const auto [known, is_new] = side_nodes_[producer].try_emplace(&wanted);
  std::set<NodeId>& candidates = known->second;
  if (is_new) {
    std::ranges::remove_copy_if(consumers_of_node(graph_, producer),
                                std::inserter(candidates, candidates.end()), is_unfit);
  }
  for (auto id = candidates.begin(); id != candidates.end();) {
    if (is_unfit(*id)) {
      id = candidates.erase(id);
    } else if (matches(*id)) {
      return true;
    } else {
      ++id;
    }
  }
  return false;
}

void Matcher::note(const Changes& changes) {
  if (side_nodes_.empty()) return;
  const auto offer = [&](NodeId id) {
    for (const Port input : graph_.inputs(id)) {
      const auto known = side_nodes_.find(input.node);
      if (known == side_nodes_.end()) continue;
      for (auto& [wanted, candidates] : known->second) candidates.insert(id);
    }
  };
  std::ranges::for_each(changes.added, offer);
  std::ranges::for_each(changes.updated, offer, &Changes::Former::id);
  std::ranges::for_each(changes.rewired, offer);
}

bool Matcher::match_attr(const Term& wanted, const Value& value) {
  if (wanted.kind == Term::Kind::name) return bind(wanted.slot, value, wanted.span);
  if (wanted.kind != Term::Kind::list || value.is<Tensor>()) {
    return are_alike(Evaluator(workspace_, match_.bindings).evaluate(wanted), value);
  }
  const Value::List* items = value.get<Value::List>();
  if (items == nullptr) return false;
  const auto is_spread = [](const Term& term) { return term.kind == Term::Kind::spread; };
  const auto spreads = std::ranges::count_if(wanted.operands, is_spread);
  const auto spare = std::ssize(*items) - (std::ssize(wanted.operands) - spreads);
  if (spare < 0 || (spare > 0 && spreads == 0)) return false;
  auto item = items->begin();
  return std::ranges::all_of(wanted.operands, [&](const Term& term) {
    if (!is_spread(term)) return match_attr(term, *item++);
    item += spare;
    return match_attr(term.operands[0], Value::List(item - spare, item));
  });
}

bool Matcher::bind(Slot slot, Value value, const SourceSpan& span) {
  if (slot == no_slot) return true;
  if (std::ranges::count(match_.bound, slot) == 0) {
    match_.bindings[slot] = std::move(value);
    match_.bound.push_back(slot);
    return true;
  }
  return are_alike(match_.bindings[slot], value) || stopped(span, [&] {
           return fmt::format("'{}' is {} here, but {} elsewhere in the pattern", rule_.names[slot],
                              describe(value, graph_), describe(match_.bindings[slot], graph_));
         });
}

void Matcher::unbind_to(size_t count) {
  for (; match_.bound.size() > count; match_.bound.pop_back()) match_.bindings[match_.bound.back()] = Value();
}

}  // namespace graft
