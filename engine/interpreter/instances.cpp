#include "engine/interpreter/instances.h"

#include <algorithm>

#include "engine/base/error.h"

namespace graft {
namespace {

bool holds_placeholder(const Attrs& attrs);

bool holds_placeholder(const AttrValue& value) {
  switch (value.kind()) {
    case AttrValue::Kind::placeholder: return true;
    case AttrValue::Kind::function: return holds_placeholder(value.function().attrs);
    case AttrValue::Kind::list:
      return std::ranges::any_of(value.list(), [](const AttrValue& item) { return holds_placeholder(item); });
    default: return false;
  }
}

bool holds_placeholder(const Attrs& attrs) {
  return std::ranges::any_of(attrs,
                             [](const Attrs::Entry& entry) { return holds_placeholder(entry.second); });
}

Attrs filled_in(const Attrs& attrs, const FunctionRef& call);

AttrValue filled_in(const AttrValue& value, const FunctionRef& call) {
  if (!holds_placeholder(value)) return value;
  if (value.kind() == AttrValue::Kind::function) {
    return FunctionRef{value.function().name, filled_in(value.function().attrs, call)};
  }
  if (value.kind() == AttrValue::Kind::list) {
    AttrValue::List items;
    for (const AttrValue& item : value.list()) items.push_back(filled_in(item, call));
    return items;
  }
  const AttrValue* given = call.attrs.find(value.placeholder().name);
  if (given == nullptr) fail("function '{}' needs the attribute '{}'", call.name, value.placeholder().name);
  return *given;
}

Attrs filled_in(const Attrs& attrs, const FunctionRef& call) {
  Attrs filled;
  for (const auto& [name, value] : attrs) filled.set(name, filled_in(value, call));
  return filled;
}

Function instantiated(Function function, const FunctionRef& call) {
  for (const NodeId id : function.body.nodes()) {
    if (!holds_placeholder(function.body.node(id).attrs)) continue;
    Node node = function.body.node(id);
    node.attrs = filled_in(node.attrs, call);
    function.body.update(id, std::move(node));
  }
  return function;
}

}  // namespace

FunctionRef callee_of(const Node& call) {
  if (call.op->origin == Op::Origin::builtin) return call.attr("f").function();
  return {call.op->name, call.attrs};
}

std::vector<FunctionRef> branches_of(const Node& conditional) {
  if (conditional.op->name.ends_with("If")) {
    return {conditional.attr("else_branch").function(), conditional.attr("then_branch").function()};
  }
  std::vector<FunctionRef> branches;
  for (const AttrValue& branch : conditional.attr("branches").list()) branches.push_back(branch.function());
  if (branches.empty()) fail("there are no branches");
  return branches;
}

const Function& FunctionInstances::instance(const FunctionRef& reference) {
  auto entry = entries_.find(reference.name);
  if (entry == entries_.end()) {
    const auto found = library_.find(reference.name);
    if (found == library_.end()) fail("the model has no function '{}'", reference.name);
    const Graph& body = found->second.body;
    const bool has_placeholders =
        std::ranges::any_of(body.nodes(), [&](NodeId id) { return holds_placeholder(body.node(id).attrs); });
    entry = entries_.emplace(reference.name, Entry{&found->second, has_placeholders}).first;
  }
  auto& [generic, has_placeholders, instances] = entry->second;
  if (!has_placeholders) return *generic;
  for (const auto& [attrs, function] : instances) {
    if (attrs == reference.attrs) return function;
  }
  return instances.emplace_back(reference.attrs, instantiated(*generic, reference)).second;
}

}  // namespace graft
