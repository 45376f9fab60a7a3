#include "engine/analysis/handles.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/analysis/buffers.h"
#include "engine/graph/calls.h"
#include "engine/graph/resources.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

Access::Kind access_kind(const Node& node, size_t slot) {
  const Op& op = *node.op;
  if (op.origin != Op::Origin::builtin) return Access::Kind::escape;
  if (op.effect == Effect::read) return Access::Kind::read;
  if (op.has(Trait::overwrites) && slot == 0) return Access::Kind::overwrite;
  const bool is_declared =
      slot < op.inputs.size() && (op.inputs[slot].type == DType::resource || op.inputs[slot].is_reference);
  return is_declared ? Access::Kind::update : Access::Kind::escape;
}

bool passes_handles_on(const Node& node) {
  return node.op->forwards_inputs || node.op->flow != Flow::none || node.op->has(Trait::aliases);
}

/// Unites the ports that a handle flows through, with the functions' own flows as their summaries.
class HandleTracer {
 public:
  HandleTracer(const Graph& graph, const FunctionLibrary& library,
               const std::map<std::string, HandleFlow>& callees, const Overwriters& overwriters)
      : graph_(graph), library_(library), callees_(callees) {
    if (overwriters.contains(&graph)) overwriters_ = overwriters.at(&graph);
  }

  HandleFlow trace(const std::map<std::string, Access>& declared_in_functions) {
    std::unordered_map<std::string, Port> by_identity;
    for (const NodeId id : graph_.nodes()) {
      const size_t before = touches_;
      visit(id);
      if (holds_state(*graph_.node(id).op)) {
        holders_.push_back(id);
        const std::optional<std::string> identity = resource_identity(graph_.node(id));
        unite({id}, identity ? by_identity.try_emplace(*identity, Port{id}).first->second : Port{id});
        if (identity && declared_in_functions.contains(*identity)) {
          const Access& inner = declared_in_functions.at(*identity);
          note({id}, {Access::Kind::escape, id, inner.actor, inner.function});
        }
      }
      if (touches_ != before) flow_.nodes.push_back(id);
    }
    return gather();
  }

 private:
  void visit(NodeId id) {
    const Node& node = graph_.node(id);
    if (const std::vector<Binding> bindings = bindings_of(graph_, id, library_); !bindings.empty()) {
      for (const Binding& binding : bindings) bind(id, binding);
      return;
    }
    const bool is_source = node.is("_Arg") || node.is("FakeParam");
    if (is_source && output_dtype(node, 0) == DType::resource) member({id});
    for (size_t slot = 0; slot < graph_.inputs(id).size(); ++slot) {
      const Port input = graph_.input(id, slot);
      const DType given = output_dtype(graph_.node(input.node), input.index);
      const DType taken = input_dtype(node, static_cast<int>(slot));
      const bool is_handle = given == DType::resource || taken == DType::resource || is_reference(taken);
      if (!is_handle && !is_reference(given) && !(taken == DType::invalid && may_be_handle(input))) continue;
      const bool hands_out_buffer = is_handle ? node.is("ReadVariableOp") : may_share_buffer(node);
      if (hands_out_buffer && id < overwriters_.size() && overwriters_[id]) {
        note(input, {Access::Kind::escape, id, overwriters_[id]});
      } else if (!is_handle && taken != DType::invalid) {
        note(input, {Access::Kind::read, id, graph_.shared_node(id)});
      } else if (passes_handles_on(node)) {
        pass_on(id, slot);
      } else if (node.is("_Retval")) {
        member(input);
      } else {
        note(input, {access_kind(node, slot), id, graph_.shared_node(id)});
      }
    }
  }

  /// A node whose op is a function declares no types.
  bool may_be_handle(Port port) const {
    const auto function = library_.find(graph_.node(port.node).op->name);
    if (function == library_.end() || port.index >= std::ssize(function->second.results)) return false;
    return input_dtype(function->second.body.node(function->second.results[port.index]), 0) ==
           DType::resource;
  }

  void pass_on(NodeId id, size_t slot) {
    const Node& node = graph_.node(id);
    const Port input = graph_.input(id, slot);
    if (node.is("IdentityN")) return unite(input, {id, static_cast<int>(slot)});
    const int ports = node.op->flow == Flow::switch_ ? *output_count(node) : 1;
    for (int port = 0; port < ports; ++port) unite(input, {id, port});
  }

  void bind(NodeId id, const Binding& binding) {
    const Function& function = *binding.function;
    const HandleFlow& inside = callees_.at(function.name);
    std::unordered_map<size_t, Port> outside;
    const auto join = [&](Port inner, Port outer) {
      const std::optional<size_t> group = inside.find(inner);
      if (!group) return false;
      const auto [first, is_new] = outside.try_emplace(*group, outer);
      unite(outer, first->second);
      if (is_new) inherit(id, outer, function, inside.groups[*group]);
      return true;
    };
    for (size_t i = 0; i < function.arguments.size(); ++i) {
      const Port input = graph_.input(id, first_argument(graph_.node(id)) + i);
      if (join({function.arguments[i]}, input)) {
        if (graph_.node(id).op->call == Op::Call::while_) unite(input, {id, static_cast<int>(i)});
      } else if (output_dtype(graph_.node(input.node), input.index) == DType::resource) {
        note(input, {Access::Kind::escape, id, graph_.shared_node(id)});
      }
    }
    for (size_t i = 0; binding.gives_outputs && i < function.results.size(); ++i)
      join(function.body.input(function.results[i], 0), {id, static_cast<int>(i)});
  }

  /// One access of each kind tells all that callers need, and keeps deep call trees linear.
  void inherit(NodeId call, Port port, const Function& function, const HandleGroup& group) {
    std::set<Access::Kind> kinds;
    for (const Access& access : group.accesses) {
      if (kinds.insert(access.kind).second)
        note(port,
             {access.kind, call, access.actor, access.function.empty() ? function.name : access.function});
    }
    if (!group.holders.empty())
      note(port,
           {Access::Kind::escape, call, function.body.shared_node(group.holders.front()), function.name});
  }

  size_t member(Port port) {
    ++touches_;
    const auto [place, is_new] = flow_.group_of.try_emplace(port, parents_.size());
    if (!is_new) return place->second;
    parents_.push_back(place->second);
    const Node& producer = graph_.node(port.node);
    const bool is_followed = holds_state(*producer.op) || passes_handles_on(producer) ||
                             producer.is("_Arg") || producer.is("FakeParam") ||
                             !bindings_of(graph_, port.node, library_).empty();
    if (!is_followed)
      accesses_.emplace_back(place->second,
                             Access{Access::Kind::escape, port.node, graph_.shared_node(port.node)});
    return place->second;
  }

  size_t root(size_t index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  void unite(Port a, Port b) {
    const size_t first = root(member(a));
    const size_t second = root(member(b));
    parents_[std::max(first, second)] = std::min(first, second);
  }

  void note(Port port, Access access) {
    const size_t index = member(port);
    accesses_.emplace_back(index, std::move(access));
  }

  HandleFlow gather() {
    std::vector<size_t> numbers(parents_.size());
    for (size_t index = 0; index < parents_.size(); ++index) {
      // A root is the first member of its group, so it is numbered before the others.
      numbers[index] = root(index) == index ? flow_.groups.size() : numbers[root(index)];
      if (root(index) == index) flow_.groups.emplace_back();
    }
    for (auto& [port, index] : flow_.group_of) index = numbers[index];
    for (const NodeId id : holders_) flow_.groups[flow_.group_of.at({id})].holders.push_back(id);
    for (auto& [index, access] : accesses_)
      flow_.groups[numbers[index]].accesses.push_back(std::move(access));
    return std::move(flow_);
  }

  const Graph& graph_;
  const FunctionLibrary& library_;
  const std::map<std::string, HandleFlow>& callees_;
  /// By id: what writes into the node's buffer, which may be a variable's own.
  std::span<const std::shared_ptr<const Node>> overwriters_;
  /// Until `gather`, its `group_of` gives places in `parents_`.
  HandleFlow flow_;
  std::vector<size_t> parents_;
  std::vector<NodeId> holders_;
  std::vector<std::pair<size_t, Access>> accesses_;
  size_t touches_ = 0;
};

}  // namespace

std::string describe_actor(const Access& access) {
  const std::string place =
      access.function.empty() ? "" : fmt::format(" in the function '{}'", access.function);
  return fmt::format("'{}' ({}){}", access.actor->name, access.actor->op->name, place);
}

std::optional<size_t> HandleFlow::find(Port port) const {
  const auto found = group_of.find(port);
  return found == group_of.end() ? std::nullopt : std::optional(found->second);
}

ModelHandles::ModelHandles(const Model& model) : order(callees_first(model.graph, model.functions)) {
  const Overwriters overwriters = find_overwriters(model);
  std::map<std::string, Access> declared;
  for (const std::string& name : order) {
    const Graph& body = model.functions.at(name).body;
    const HandleFlow& flow = functions[name] =
        HandleTracer(body, model.functions, functions, overwriters).trace({});
    for (const HandleGroup& group : flow.groups) {
      for (const NodeId id : group.holders) {
        if (const auto identity = resource_identity(body.node(id)))
          declared.emplace(*identity, Access{Access::Kind::escape, id, body.shared_node(id), name});
      }
    }
  }
  main = HandleTracer(model.graph, model.functions, functions, overwriters).trace(declared);
}

}  // namespace graft
