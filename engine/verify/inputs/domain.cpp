#include "engine/verify/inputs/domain.h"

#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/graph/calls.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

/// What an input must be shows near it. The bound keeps a model with many inputs linear.
constexpr size_t most_traced_uses = 2000;

/// Whether the input is one from which the op takes the values of its result: it has the result's type.
bool is_operand(const Node& node, uint32_t slot) {
  if (node.op->outputs.empty()) return false;
  const std::string& type = node.op->outputs[0].type_attr;
  if (type.empty() || std::ranges::count(node.op->inputs, type, &ArgDef::type_attr) == 0) return slot == 0;
  return argument_at(node, slot).type_attr == type;
}

}  // namespace

void Domain::add_interests_of(const Domain& other) {
  thresholds.insert(thresholds.end(), other.thresholds.begin(), other.thresholds.end());
  keys.insert(keys.end(), other.keys.begin(), other.keys.end());
  for (const ExampleFeature& feature : other.features) {
    if (std::ranges::count(features, feature.key, &ExampleFeature::key) == 0) features.push_back(feature);
  }
}

const TensorFacts& DomainFinder::facts(const Function* function, Port port) {
  return shapes_.of(function).facts(port);
}

std::pair<const Function*, Port> DomainFinder::origin(const Trace& trace, NodeId id, size_t slot) const {
  const Trace* scope = &trace;
  Port port = graph_of(scope->function).input(id, slot);
  for (size_t steps = 0;;) {
    const Graph& graph = graph_of(scope->function);
    port = forwarded_source(graph, port, [&](NodeId at) {
      const Op& op = *graph.node(at).op;
      return ++steps < most_traced_uses &&
             (op.forwards_inputs || op.flow == Flow::enter || op.flow == Flow::switch_);
    });
    const Node& node = graph.node(port.node);
    if (!node.is("_Arg") || !scope->caller) break;
    const Graph& outer = graph_of(scope->caller->function);
    const size_t place = node.attr("index").integer() + first_argument(outer.node(scope->call));
    if (place >= outer.inputs(scope->call).size()) break;
    port = outer.input(scope->call, place);
    scope = scope->caller.get();
  }
  return {scope->function, port};
}

const TensorFacts& DomainFinder::operand(const Trace& trace, NodeId id, size_t slot) {
  static const TensorFacts nothing;
  if (slot >= graph_of(trace.function).inputs(id).size()) return nothing;
  const auto [function, port] = origin(trace, id, slot);
  return facts(function, port);
}

Domain DomainFinder::follow(const Trace& start) {
  Domain domain;
  std::vector<Trace> pending{start};
  std::set<std::pair<const Function*, Port>> seen;
  size_t uses = 0;
  for (size_t next = 0; next < pending.size(); ++next) {
    const Trace trace = pending[next];
    if (!seen.emplace(trace.function, trace.port).second) continue;
    const Graph& graph = graph_of(trace.function);
    for (const Use use : graph.uses(trace.port.node)) {
      if (++uses > most_traced_uses) return domain;
      if (graph.source(use) != trace.port) continue;
      try {
        note_bounds(trace, use, domain);
        note_values(trace, use, domain);
        if (trace.same_shape) note_shape(trace, use, domain);
        pass_on(trace, use, pending);
      } catch (const Error&) {
        // A malformed consumer tells us nothing; running it will say what is wrong.
        continue;
      }
    }
  }
  return domain;
}

void DomainFinder::pass_on(const Trace& trace, Use use, std::vector<Trace>& pending) {
  const Graph& graph = graph_of(trace.function);
  const Node& node = graph.node(use.node);
  Trace next = trace;
  if (node.is("_Retval") && trace.caller) {
    next.function = trace.caller->function;
    next.port = {trace.call, static_cast<int>(node.attr("index").integer())};
    next.call = trace.caller->call;
    next.caller = trace.caller->caller;
    pending.push_back(next);
    return;
  }
  enter_functions(trace, use, pending);
  const auto passes = [&](Trait trait) { return node.op->has(trait) && is_operand(node, use.slot); };
  if (!node.op->forwards_inputs && !passes(Trait::keeps_values)) {
    next.same_shape = false;
    if (!passes(Trait::moves_values)) {
      if (!node.op->has(Trait::keeps_magnitude)) return;
      const bool adds = node.op->has(Trait::adds);
      const Tensor addend = adds ? operand(trace, use.node, 1 - use.slot).value : Tensor();
      next.same_values = trace.same_values && addend.size() > 0 && is_integer(addend.dtype());
      if (next.same_values)
        next.offset += std::clamp<int64_t>(std::ranges::max(to_integers(addend)), 0, INT32_MAX);
    }
  }
  const bool one_port = node.op->forwards_inputs || node.is("Unique") || node.op->flow == Flow::merge;
  const int first = node.op->forwards_inputs ? static_cast<int>(use.slot) : 0;
  const int end = one_port ? first + 1 : std::min<int>(output_count(node).value_or(0), most_traced_uses);
  for (int port = first; port < end; ++port) {
    next.port = {use.node, port};
    pending.push_back(next);
  }
}

void DomainFinder::enter_functions(const Trace& trace, Use use, std::vector<Trace>& pending) const {
  const Node& node = graph_of(trace.function).node(use.node);
  if (node.op->has_signature() && node.op->call == Op::Call::none) return;
  if (use.slot < first_argument(node)) return;
  const size_t place = use.slot - first_argument(node);
  for (const std::string& name : called_functions(node, model_.functions)) {
    const auto called = model_.functions.find(name);
    if (called == model_.functions.end() || place >= called->second.arguments.size()) continue;
    Trace inner = trace;
    inner.function = &called->second;
    inner.port = {called->second.arguments[place], 0};
    inner.caller = std::make_shared<const Trace>(trace);
    inner.call = use.node;
    pending.push_back(inner);
  }
}

}  // namespace graft
