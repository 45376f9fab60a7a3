#include "engine/graph/calls.h"

#include <unordered_map>

#include "engine/base/error.h"

namespace graft {
namespace {

std::vector<std::string> direct_callees(const Graph& graph, const FunctionLibrary& library) {
  std::vector<std::string> names;
  for (const NodeId id : graph.nodes()) {
    for (std::string& name : called_functions(graph.node(id), library)) {
      if (library.contains(name)) names.push_back(std::move(name));
    }
  }
  return names;
}

AttrValue with_renamed_functions(const AttrValue& value,
                                 const std::function<std::string(const std::string&)>& new_name) {
  if (value.kind() == AttrValue::Kind::list) {
    AttrValue::List items;
    for (const AttrValue& item : value.list()) items.push_back(with_renamed_functions(item, new_name));
    return items;
  }
  if (value.kind() != AttrValue::Kind::function) return value;
  FunctionRef function{new_name(value.function().name)};
  for (const auto& [key, inner] : value.function().attrs)
    function.attrs.set(key, with_renamed_functions(inner, new_name));
  return function;
}

}  // namespace

bool names_a_call(const Node& node, const FunctionLibrary& library) {
  if (node.op->origin != Op::Origin::builtin) return library.contains(node.op->name);
  return node.is("PartitionedCall") || node.is("StatefulPartitionedCall");
}

std::vector<std::string> callees_first(const Graph& graph, const FunctionLibrary& library) {
  struct Visit {
    std::string name;
    std::vector<std::string> callees;
  };
  std::vector<std::string> order;
  if (library.empty()) return order;
  std::unordered_map<std::string, bool> finished;
  std::vector<Visit> path{{"", direct_callees(graph, library)}};
  while (path.size() > 1 || !path.back().callees.empty()) {
    if (path.back().callees.empty()) {
      finished[path.back().name] = true;
      order.push_back(std::move(path.back().name));
      path.pop_back();
      continue;
    }
    const std::string callee = std::move(path.back().callees.back());
    path.back().callees.pop_back();
    const auto [state, is_new] = finished.try_emplace(callee, false);
    if (!is_new && !state->second) fail("the function '{}' is recursive", callee);
    if (is_new) path.push_back({callee, direct_callees(library.at(callee).body, library)});
  }
  return order;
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
  Attrs attrs;
  for (const auto& [key, value] : node.attrs) attrs.set(key, with_renamed_functions(value, rename));
  node.attrs = std::move(attrs);
  return changed;
}

std::string free_name(const std::string& wanted, const std::function<bool(const std::string&)>& is_taken) {
  std::string name = wanted;
  for (int suffix = 1; is_taken(name); ++suffix) name = fmt::format("{}_{}", wanted, suffix);
  return name;
}

}  // namespace graft
