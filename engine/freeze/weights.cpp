#include <algorithm>

#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/value_plan.h"
#include "engine/io/checkpoint/partitions.h"
#include "engine/io/checkpoint/saved_state.h"
#include "engine/io/checkpoint/slice.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

PlannedValue plan_weight(const ValueTargets& targets, const std::string& name, const ValueTarget& target,
                         const Tensor& value) {
  const Node& node = targets.node_of(target);
  if (const Constant* constant = constant_of(node))
    return {StepKind::weights, name, target, fitted_value(value, constant->dtype(), constant->dims())};
  if (!targets.is_variable(target)) {
    throw Error(fmt::format("'{}' ({}) is neither a constant nor a variable of the main graph", node.name,
                            node.op->name),
                "to make any tensor a constant, use --bind");
  }
  const DType dtype = without_reference(node.attr("dtype").dtype());
  return {StepKind::weights, name, target, fitted_value(value, dtype, declared_shape(node))};
}

/// The parts lie side by side, so the whole ends where the last of them does.
Dims whole_of_parts(const Graph& graph, const std::map<NodeId, std::string>& parts) {
  Dims whole;
  for (const auto& [id, extents] : parts) {
    const std::vector<std::string> axes = split(extents, ':');
    whole.resize(axes.size());
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const int64_t start = std::strtoll(axes[axis].c_str(), nullptr, 10);
      whole[axis] =
          std::max(whole[axis], start + declared_shape(graph.node(id)).dim(static_cast<int64_t>(axis)));
    }
  }
  return whole;
}

Tensor part_of_whole(const Tensor& whole, const std::string& extents) {
  const std::string dims = join(mapped(whole.dims(), [](int64_t dim) { return std::to_string(dim); }), " ");
  const Slice slice = parse_slice(dims + " " + extents);
  Tensor part = Tensor::uninitialized(whole.dtype(), slice.lengths);
  for_each_shared_run(Slice::all_of(whole.dims()), slice, [&](int64_t from, int64_t to, int64_t count) {
    copy_elements(whole, from, part, to, count);
  });
  return part;
}

[[noreturn]] void fail_on_unknown_weight(const ValueTargets& targets, const std::string& name) {
  const auto holds_value = [](const Node& node) { return constant_of(node) != nullptr; };
  std::string hint = targets.nearest(name, holds_value);
  if (name.starts_with("arr_"))
    hint = "name the arrays: numpy.savez(FILE, **{v.name: v.numpy() for v in ...})";
  if (hint.empty() && !targets.variables().empty()) {
    const auto name_of = [&](NodeId id) { return targets.node_of({{}, {id}}).name; };
    hint = "the variables are " + list_some(mapped(targets.variables(), name_of));
  }
  throw Error("no variable or constant has that name", hint);
}

/// Shapes alone cannot tell along which axis equal parts were cut.
void refuse_unsliced_whole(const Model& model, const std::string& name) {
  const Partitions partitions(model);
  std::vector<std::string> parts;
  for (const NodeId id : variable_nodes_of(model.graph)) {
    if (partitions.whole_name(model.graph.name(id)) == parse_tensor_name(name).node)
      parts.push_back(model.graph.name(id));
  }
  if (parts.empty()) return;
  std::ranges::sort(parts);
  throw Error("it is partitioned, but no checkpoint has its parts as slices of that name",
              "give an array for each part: " + list_some(parts));
}

void add_planned_weights(const Freezing& work, const ValueTargets& targets, const std::string& name,
                         const Tensor& value, std::vector<PlannedValue>& planned) {
  const std::map<NodeId, std::string> parts = targets.parts_of(name);
  if (parts.empty()) {
    const std::optional<ValueTarget> target = targets.find(name);
    if (!target || !(targets.is_variable(*target) || constant_of(targets.node_of(*target)) != nullptr))
      refuse_unsliced_whole(work.model, name);
    if (!target) fail_on_unknown_weight(targets, name);
    return planned.push_back(plan_weight(targets, name, *target, value));
  }
  const Tensor whole = fitted_value(value, DType::invalid, whole_of_parts(work.model.graph, parts));
  for (const auto& [id, extents] : parts)
    planned.push_back(plan_weight(targets, name, {{}, {id}}, part_of_whole(whole, extents)));
}

}  // namespace

std::vector<PlannedValue> plan_weights(const Freezing& work, const ValueTargets& targets) {
  constexpr size_t most_problems = 5;
  std::vector<PlannedValue> planned;
  std::vector<Diagnostic> problems;
  for (const auto& [name, value] : work.options.weights) {
    if (problems.size() == most_problems) {
      problems.push_back({"--weights: the rest of the arrays were not looked at"});
      break;
    }
    try {
      add_planned_weights(work, targets, name, value, planned);
    } catch (const Error& error) {
      problems.push_back(error.within(statement_of(StepKind::weights, name)).diagnostics().front());
    }
  }
  if (!problems.empty()) throw Error(std::move(problems));
  return planned;
}

void note_weights(Freezing& work, const ValueTargets& targets, const std::vector<PlannedValue>& weights) {
  std::set<NodeId> given;
  std::vector<std::string> idle;
  int64_t constants = 0;
  for (const PlannedValue& planned : weights) {
    if (targets.is_variable(planned.target)) given.insert(planned.target.port.node);
    if (planned.kind != StepKind::weights) continue;
    constants += targets.is_variable(planned.target) ? 0 : 1;
    if (!targets.is_needed(planned.target)) idle.push_back(planned.name);
  }
  const int64_t variables = std::ranges::count(weights, StepKind::weights, &PlannedValue::kind) - constants;
  if (variables + constants == 0) return;
  std::vector<std::string> others;
  for (const NodeId id : targets.variables()) {
    if (!given.contains(id) && targets.is_needed({{}, {id}})) others.push_back(work.model.graph.name(id));
  }
  if (std::ssize(idle) == variables + constants) {
    throw Error(fmt::format("--weights would change nothing: no output depends on {}", list_some(idle, 4)),
                others.empty() ? "" : "the outputs need " + list_some(others));
  }
  std::vector<std::string> changed;
  if (variables > 0) changed.push_back(counted(variables, "variable"));
  if (constants > 0) changed.push_back(counted(constants, "constant"));
  std::string& note = work.notes.emplace_back("--weights gives new values to " + join(changed, " and "));
  if (!others.empty() && variables > 0) note += ", but none to " + list_some(others, 4);
  if (!idle.empty()) note += "; no output depends on " + list_some(idle, 4);
}

}  // namespace graft
