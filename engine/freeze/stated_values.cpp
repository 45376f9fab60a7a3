#include "engine/freeze/stated_values.h"

#include <algorithm>

#include "engine/analysis/handles.h"
#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/kept_variables.h"
#include "engine/freeze/reshape_input.h"
#include "engine/freeze/steps/inlining.h"
#include "engine/freeze/steps/prune.h"
#include "engine/freeze/steps/specialize.h"
#include "engine/freeze/value_plan.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

void check_stated_once(const ValueTargets& targets, const std::vector<PlannedValue>& values) {
  std::map<ValueTarget, const PlannedValue*> seen;
  for (const PlannedValue& planned : values) {
    const auto [first, is_new] = seen.try_emplace(planned.target, &planned);
    if (is_new) continue;
    fail("'{}' is given a value twice: by {} and by {}",
         targets.graph_of(planned.target).name(planned.target.port),
         statement_of(first->second->kind, first->second->name), statement_of(planned.kind, planned.name));
  }
}

void note_bindings(Freezing& work, const ValueTargets& targets, const std::vector<PlannedValue>& bindings) {
  constexpr int64_t most_shown = 4;
  std::vector<std::string> stated;
  for (const BoundValue& binding : work.options.bindings) {
    const auto is_needed = [&](const PlannedValue& planned) {
      return planned.name == binding.name && targets.is_needed(planned.target);
    };
    const Tensor& value = std::ranges::find(bindings, binding.name, &PlannedValue::name)->value;
    stated.push_back(
        fmt::format("'{}' to {}{}", binding.name,
                    value.size() > most_shown ? describe_type(value) : format_values(value, most_shown),
                    std::ranges::any_of(bindings, is_needed) ? "" : " (no output depends on it)"));
  }
  if (!stated.empty()) work.notes.push_back("bound " + join(stated, ", "));
}

void set_saved_value(Freezing& work, const std::vector<NodeId>& aliases, const PlannedValue& planned) {
  Firing firing{.rewriter = rewriter_of(planned.kind)};
  for (const NodeId id : aliases) {
    const std::string& name = firing.changed.emplace_back(work.model.graph.name(id));
    SavedTensor& saved = work.model.variables[name];
    if (saved.key.empty()) saved.key = name;
    saved.read = [value = planned.value] { return value; };
  }
  work.journal.record(std::move(firing));
}

void set_constant_value(Freezing& work, const PlannedValue& planned) {
  const auto& [function, port] = planned.target;
  Graph& graph = function.empty() ? work.model.graph : work.model.functions.at(function).body;
  Step step(work.journal, StepKind::weights, graph, function);
  graph.set_attr(port.node, "value", planned.value);
  step.commit();
}

/// An initializer that set one of these variables would silently undo the value that it was given.
void drop_initial_values(Freezing& work, const std::vector<const PlannedValue*>& variables) {
  if (variables.empty() || work.model.boundary.initializers.empty()) return;
  Graph& graph = work.model.graph;
  const std::vector<bool> initializes = ancestors(graph, initializer_roots(work));
  const std::vector<bool> serves = ancestors(graph, serving_roots(work));
  const auto is_run = [&](Use use) { return initializes[use.node] || serves[use.node]; };
  const ModelHandles handles(work.model);
  for (const PlannedValue* planned : variables) {
    const HandleGroup& group = handles.main.groups[*handles.main.find(planned->target.port)];
    Step step(work.journal, planned->kind, graph);
    for (const Access& access : group.accesses) {
      if (access.kind != Access::Kind::overwrite || !initializes[access.node]) continue;
      const bool is_direct = access.function.empty() && !graph.inputs(access.node).empty() &&
                             graph.input(access.node, 0) == planned->target.port;
      if (!is_direct || serves[access.node] || std::ranges::any_of(graph.uses(access.node), is_run)) {
        throw Error(fmt::format("{}: an initializer would set the variable again, at {}",
                                statement_of(planned->kind, planned->name), describe_actor(access)),
                    "give the value to the tensor that is assigned there, with --bind");
      }
      // A reference that the assignment hands on is the variable's own.
      graph.redirect({access.node}, planned->target.port);
      graph.update(access.node, make_node(graph.name(access.node), "NoOp"));
      graph.set_inputs(access.node, {});
    }
    step.commit();
  }
}

/// The tensor's own shape was not fully known, but the nodes that read it may know more.
void check_readers_take(const Freezing& work, const BoundNodes::Narrowed& bound) {
  const Graph& graph = work.model.graph;
  const Constant* value = graph.contains(bound.constant) ? constant_of(graph.node(bound.constant)) : nullptr;
  if (value == nullptr) return;
  Model fed = work.model;
  fed.graph.update(bound.constant, make_placeholder(graph.name(bound.constant), value->dtype(), bound.shape));
  in_context(statement_of(StepKind::bind, bound.name),
             [&] { reshape_inputs(fed, {{bound.constant, value->dims()}}, all_roots(work)); });
}

void check_nothing_writes(const HandleGroup& group, const std::string& name) {
  for (const Access& access : group.accesses) {
    if (access.kind == Access::Kind::read) continue;
    throw Error(
        fmt::format("{}: the variable is no constant, since {} {} it", statement_of(StepKind::bind, name),
                    describe_actor(access), access.kind == Access::Kind::escape ? "may write" : "writes"),
        "to set only the value that it starts with, use --weights");
  }
}

/// Whatever `--no-freeze` and `--keep-variables` say of the others.
void freeze_bound_variables(Freezing& work, const std::map<NodeId, std::string>& bound) {
  const Graph& graph = work.model.graph;
  const auto is_bound = [&](NodeId id) { return bound.contains(id); };
  const ModelHandles handles(work.model);
  const KeptVariables kept(work.model, work.options);
  std::map<NodeId, Tensor> values;
  ValueTypes types;
  for (size_t index = 0; index < handles.main.groups.size(); ++index) {
    const HandleGroup& group = handles.main.groups[index];
    const auto holder = std::ranges::find_if(group.holders, is_bound);
    if (holder == group.holders.end()) continue;
    check_nothing_writes(group, bound.at(*holder));
    if (const auto other = std::ranges::find_if_not(group.holders, is_bound); other != group.holders.end()) {
      if (work.options.freeze_variables && !kept.has_any(group.holders)) continue;
      fail("{}: one tensor holds either it or '{}', which stays a variable",
           statement_of(StepKind::bind, bound.at(*holder)), graph.name(*other));
    }
    for (const NodeId id : group.holders) {
      const Tensor& value = values[id] = work.model.variables.extract(graph.name(id)).mapped().read();
      ValueType& type = types.try_emplace(index, ValueType{value.dtype(), value.dims()}).first->second;
      type.shape = type.shape.relax(value.dims());
    }
  }
  if (!values.empty()) replace_handles(work.model, handles, types, values, work.journal);
}

}  // namespace

std::string statement_of(StepKind kind, const std::string& name) {
  return fmt::format("--{} '{}'", kind == StepKind::bind ? "bind" : "weights", name);
}

std::vector<std::string> stated_nodes(const Freezing& work) {
  const FreezeOptions& options = work.options;
  if (options.bindings.empty() && options.weights.empty()) return {};
  const ValueTargets targets(work);
  std::vector<std::string> names = keys_of(options.weights);
  for (const BoundValue& binding : options.bindings) {
    if (targets.inputs_keyed(binding.name).empty()) names.push_back(binding.name);
  }
  std::erase_if(names, [&](const std::string& name) { return targets.is_alias(name); });
  return mapped(names, [](const std::string& name) { return parse_tensor_name(name).node; });
}

BoundNodes state_values(Freezing& work, const std::map<std::string, Signature>& loaded) {
  if (work.options.bindings.empty() && work.options.weights.empty()) return {};
  const ValueTargets targets(work);
  std::vector<PlannedValue> values = plan_bindings(work, targets, loaded);
  note_bindings(work, targets, values);
  std::ranges::move(plan_weights(work, targets), std::back_inserter(values));
  check_stated_once(targets, values);
  note_weights(work, targets, values);
  work.setup.values = mapped(values, [&](const PlannedValue& planned) {
    const ValueTarget& target = planned.target;
    return ReferenceSetup::Value{target.function, targets.graph_of(target).name(target.port), planned.value};
  });

  BoundNodes bound;
  std::vector<const PlannedValue*> variables;
  for (const PlannedValue& planned : values) {
    const bool is_binding = planned.kind == StepKind::bind;
    if (targets.is_variable(planned.target)) {
      const std::vector<NodeId>& aliases = targets.aliases_of(planned.target.port.node);
      set_saved_value(work, aliases, planned);
      variables.push_back(&planned);
      bound.valued.insert(variable_identity(targets.node_of(planned.target)));
      for (const NodeId id : aliases) {
        if (!is_binding) continue;
        bound.variables[id] = planned.name;
        drop_bound_input(work, work.model.graph.name(id));
      }
    } else if (is_binding) {
      const NodeId constant = bind_tensor(work, planned);
      if (planned.target.function.empty() && !planned.shape.is_fully_known())
        bound.narrowed.push_back({constant, planned.shape, planned.name});
    } else {
      set_constant_value(work, planned);
    }
  }
  drop_initial_values(work, variables);
  return bound;
}

void settle_bindings(Freezing& work, const BoundNodes& bound) {
  for (const BoundNodes::Narrowed& narrowed : bound.narrowed) check_readers_take(work, narrowed);
  if (!bound.variables.empty()) freeze_bound_variables(work, bound.variables);
}

Model with_stated_values(Model model, FreezeOptions options, std::vector<ReferenceSetup::Value>* stated) {
  if (options.bindings.empty() && options.weights.empty()) return model;
  options.for_saved_model = true;
  // These are said of two models, and may be of the other alone.
  if (model.signatures.empty()) options.signature.clear();
  std::erase_if(options.initializers,
                [&](const std::string& name) { return !find_node_of(model.graph, name); });
  const std::vector<std::string> own_initializers = model.boundary.initializers;
  Journal unread(Journal::Detail::counts);
  Freezing work{model, options, unread};
  share_saved_values(model);
  choose_entries(work);
  const std::vector<std::string> names = mentioned_nodes(work);
  if (find_nodes_of(model.graph, names).size() < names.size()) {
    const auto is_mentioned = [&](const std::string& call) { return std::ranges::count(names, call) > 0; };
    inline_calls(model, is_mentioned, unread);
  }
  check_names(work);
  const Graph& graph = model.graph;
  std::vector<NodeId> ends = nodes_where(
      graph, [&](NodeId id) { return !graph.has_consumers(id) || graph.node(id).is("Placeholder"); });
  state_values(work, {});
  if (stated != nullptr) *stated = std::move(work.setup.values);
  // What only computed a bound tensor would be taken for an output.
  if (model.signatures.empty()) {
    std::ranges::copy(all_roots(work), std::back_inserter(ends));
    prune_graph(model, ends, unread);
    drop_stale_references(model, unread);
  }
  model.boundary.initializers = own_initializers;
  return model;
}

void drop_bound_feeds(std::map<std::string, Tensor>& feeds, const FreezeOptions& options) {
  for (const BoundValue& binding : options.bindings) {
    const TensorName bound = parse_tensor_name(binding.name);
    const auto takes_name = [&](const auto& rename) { return rename.second == bound.node; };
    if (std::ranges::any_of(options.key_renames, takes_name)) continue;
    std::erase_if(feeds, [&](const auto& feed) { return parse_tensor_name(feed.first) == bound; });
  }
}

}  // namespace graft
