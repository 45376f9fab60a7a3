#include "engine/graph/calls.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

using CallGraph = boost::adjacency_list<>;

/// Reads a function's calls only once the search reaches it, since most of a SavedModel's are never reached.
class CalleeSearch : public boost::default_dfs_visitor {
 public:
  CalleeSearch(const FunctionLibrary& library, std::vector<std::string>& order, bool allows_recursion = false)
      : library_(library),
        order_(order),
        allows_recursion_(allows_recursion),
        calls_(library.size() + 1),
        colors_(library.size() + 1) {}

  void run(const std::vector<std::string>& roots) {
    add_calls(0, roots);
    boost::depth_first_visit<CallGraph, CalleeSearch&>(calls_, 0, *this, colors_.data());
  }

  void discover_vertex(size_t function, const CallGraph& /*calls*/) {
    if (function == 0) return;
    path_.push_back(names_[function]);
    add_calls(function, direct_callees(library_.at(path_.back()).body, library_));
  }

  void finish_vertex(size_t function, const CallGraph& /*calls*/) {
    if (function == 0) return;
    order_.push_back(std::move(path_.back()));
    path_.pop_back();
  }

  void back_edge(CallGraph::edge_descriptor call, const CallGraph& calls) {
    if (allows_recursion_) return;
    const std::string& name = names_[target(call, calls)];
    fail("the function '{0}' is recursive: {1} -> {0}", name,
         join({std::ranges::find(path_, name), path_.end()}, " -> "));
  }

 private:
  void add_calls(size_t caller, const std::vector<std::string>& callees) {
    for (auto name = callees.rbegin(); name != callees.rend(); ++name) {
      if (!library_.contains(*name)) continue;
      const auto [vertex, is_new] = vertices_.try_emplace(*name, names_.size());
      if (is_new) names_.push_back(*name);
      add_edge(caller, vertex->second, calls_);
    }
  }

  const FunctionLibrary& library_;
  std::vector<std::string>& order_;
  bool allows_recursion_;
  /// Vertex 0 is the caller of the roots.
  CallGraph calls_;
  std::vector<boost::default_color_type> colors_;
  std::vector<std::string> names_{""};
  std::unordered_map<std::string, size_t> vertices_;
  std::vector<std::string> path_;
};

/// Applies `change` to every value that is no list, innermost first.
Attrs with_values_changed(const Attrs& attrs, const std::function<AttrValue(AttrValue)>& change) {
  const std::function<AttrValue(const AttrValue&)> changed = [&](const AttrValue& value) -> AttrValue {
    if (value.kind() == AttrValue::Kind::function)
      return change(FunctionRef{value.function().name, with_values_changed(value.function().attrs, change)});
    if (value.kind() == AttrValue::Kind::list) return mapped(value.list(), changed);
    return change(value);
  };
  Attrs result;
  for (const auto& [name, value] : attrs) result.set(name, changed(value));
  return result;
}

bool holds_placeholder(const AttrValue& value) {
  if (value.kind() == AttrValue::Kind::list) return std::ranges::any_of(value.list(), holds_placeholder);
  if (value.kind() != AttrValue::Kind::function) return value.kind() == AttrValue::Kind::placeholder;
  return std::ranges::any_of(value.function().attrs, holds_placeholder, &Attrs::Entry::second);
}

}  // namespace

Op::Call call_kind(const Node& node, const FunctionLibrary& library) {
  if (node.op->origin == Op::Origin::builtin) return node.op->call;
  return library.contains(node.op->name) ? Op::Call::once : Op::Call::none;
}

FunctionRef callee_of(const Node& call) {
  if (call.op->origin == Op::Origin::builtin) return call.attr("f").function();
  return {call.op->name, call.attrs};
}

std::vector<FunctionRef> branches_of(const Node& conditional) {
  if (conditional.op->call == Op::Call::if_) {
    return {conditional.attr("else_branch").function(), conditional.attr("then_branch").function()};
  }
  std::vector<FunctionRef> branches = mapped(conditional.attr("branches").list(), &AttrValue::function);
  if (branches.empty()) fail("there are no branches");
  return branches;
}

std::vector<Binding> bindings_of(const Graph& graph, NodeId id, const FunctionLibrary& library) {
  const Node& node = graph.node(id);
  if (call_kind(node, library) == Op::Call::none) return {};
  const bool is_direct = node.op->call == Op::Call::none;
  const bool is_single = is_direct || node.op->call == Op::Call::once;
  std::vector<Binding> bindings;
  for (const std::string& name : is_single ? std::vector{callee_of(node).name} : referenced_functions(node)) {
    const auto found = library.find(name);
    if (found == library.end() ||
        first_argument(node) + found->second.arguments.size() != graph.inputs(id).size())
      return {};
    const bool gives_outputs = node.op->call != Op::Call::while_ || name == node.attr("body").function().name;
    if (gives_outputs && !is_direct && output_count(node) != std::ssize(found->second.results)) return {};
    bindings.push_back({&found->second, gives_outputs});
  }
  return bindings;
}

std::vector<std::string> direct_callees(const Graph& graph, const FunctionLibrary& library) {
  std::vector<std::string> names;
  for (const NodeId id : graph.nodes()) {
    for (std::string& name : called_functions(graph.node(id), library)) {
      if (library.contains(name)) names.push_back(std::move(name));
    }
  }
  return names;
}

std::vector<std::string> callees_first(const std::vector<std::string>& names,
                                       const FunctionLibrary& library) {
  std::vector<std::string> order;
  if (!names.empty()) CalleeSearch(library, order).run(names);
  return order;
}

std::vector<std::string> callees_first(const Graph& graph, const FunctionLibrary& library) {
  return library.empty() ? std::vector<std::string>()
                         : callees_first(direct_callees(graph, library), library);
}

std::vector<std::string> callers_first(const Graph& graph, const FunctionLibrary& library) {
  std::vector<std::string> order;
  CalleeSearch(library, order, true).run(direct_callees(graph, library));
  std::ranges::reverse(order);
  return order;
}

std::set<std::string> with_callees(const std::vector<std::string>& names, const FunctionLibrary& library) {
  // CalleeSearch would take time for each function of the library, however few are reached.
  std::set<std::string> all;
  for (std::vector<std::string> pending = names; !pending.empty();) {
    const auto function = library.find(pending.back());
    pending.pop_back();
    if (function != library.end() && all.insert(function->first).second)
      std::ranges::move(direct_callees(function->second.body, library), std::back_inserter(pending));
  }
  return all;
}

std::set<std::string> functions_run_by(const Graph& graph, const std::vector<bool>& marks,
                                       const FunctionLibrary& library) {
  std::vector<std::string> callees;
  for (const NodeId id : graph.nodes()) {
    if (marks[id]) std::ranges::move(called_functions(graph.node(id), library), std::back_inserter(callees));
  }
  return with_callees(callees, library);
}

std::vector<NodeId> doubled_controls(const Graph& graph, NodeId id, const FunctionLibrary& library) {
  const auto runs_functions = [&](NodeId end) {
    return call_kind(graph.node(end), library) != Op::Call::none;
  };
  std::vector<NodeId> doubled;
  if (graph.control_inputs(id).empty()) return doubled;
  for (const Port input : graph.inputs(id)) {
    if ((runs_functions(id) || runs_functions(input.node)) && graph.has_control(input.node, id))
      doubled.push_back(input.node);
  }
  sort_and_deduplicate(doubled);
  return doubled;
}

bool has_placeholders(const Node& node) {
  return std::ranges::any_of(node.attrs, holds_placeholder, &Attrs::Entry::second);
}

Node instantiated(Node node, const FunctionRef& call) {
  if (!has_placeholders(node)) return node;
  node.attrs = with_values_changed(node.attrs, [&](AttrValue value) {
    if (value.kind() != AttrValue::Kind::placeholder) return value;
    const AttrValue* given = call.attrs.find(value.placeholder().name);
    if (given == nullptr) fail("function '{}' needs the attribute '{}'", call.name, value.placeholder().name);
    return *given;
  });
  return node;
}

bool rename_callees(Node& node, const FunctionLibrary& library,
                    const std::function<std::string(const std::string&)>& new_name) {
  bool changed = false;
  const auto rename = [&](const std::string& name) {
    std::string renamed = library.contains(name) ? new_name(name) : name;
    changed = changed || renamed != name;
    return renamed;
  };
  if (node.op->origin != Op::Origin::builtin) node.op = &op_named(rename(node.op->name));
  node.attrs = with_values_changed(node.attrs, [&](AttrValue value) -> AttrValue {
    if (value.kind() != AttrValue::Kind::function) return value;
    return FunctionRef{rename(value.function().name), value.function().attrs};
  });
  return changed;
}

std::string free_name(const std::string& wanted, const std::function<bool(const std::string&)>& is_taken) {
  std::string name = wanted;
  for (int suffix = 1; is_taken(name); ++suffix) name = fmt::format("{}_{}", wanted, suffix);
  return name;
}

}  // namespace graft
