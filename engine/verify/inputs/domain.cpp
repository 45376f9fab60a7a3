#include "engine/verify/inputs/domain.h"

#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/word_set.h"

namespace graft {
namespace {

/// What an input must be shows near it. The bound keeps a model with many inputs linear.
constexpr size_t most_traced_uses = 2000;

/// How many of a call's inputs come before the arguments of its functions.
size_t arguments_start(const Node& call) {
  static const WordSet choosers("If StatelessIf Case StatelessCase");
  return choosers.has(call.op->name) ? 1 : 0;
}

bool keeps_values_and_shape(const Node& node, uint32_t slot) {
  static const WordSet ops(
      "Cast CheckNumerics EnsureShape PlaceholderWithDefault Switch Enter Exit NextIteration Floor Round");
  return node.op->forwards_inputs || node.is("Merge") || (slot == 0 && ops.has(node.op->name));
}

bool keeps_values(const Node& node, uint32_t slot, size_t inputs) {
  static const WordSet of_first(
      "Reshape Squeeze ExpandDims Transpose Slice StridedSlice Tile BroadcastTo Unpack SplitV Pad PadV2 "
      "ReverseV2 Gather GatherV2 GatherNd Unique Max Min StringLower StringStrip StaticRegexReplace "
      "TensorListFromTensor TensorListGetItem");
  if (node.is("Pack")) return true;
  if (node.is("ConcatV2")) return slot + 1 < inputs;
  if (node.is("Select") || node.is("SelectV2") || node.is("Split") || node.is("Concat")) return slot > 0;
  return slot == 0 && of_first.has(node.op->name);
}

/// Ops past which a comparison or a use as a shape still says something of the input.
bool keeps_magnitude(const Node& node) {
  static const WordSet ops("Add AddV2 Sub Mul RealDiv FloorDiv Neg Abs Maximum Minimum Sum Mean Prod Relu");
  return ops.has(node.op->name);
}

bool is_number_tensor(const Tensor& tensor) {
  return tensor.valid() && tensor.size() > 0 && (is_integer(tensor.dtype()) || is_floating(tensor.dtype()));
}

}  // namespace

const TensorFacts& DomainFinder::facts(const Function* function, Port port) {
  std::unique_ptr<ShapeInference>& inference = inference_[function];
  if (!inference) inference = std::make_unique<ShapeInference>(model_, function);
  return inference->facts(port);
}

std::pair<const Function*, Port> DomainFinder::origin(const Trace& trace, NodeId id, size_t slot) const {
  const Trace* scope = &trace;
  Port port = graph_of(scope->function).input(id, slot);
  for (size_t steps = 0; steps < most_traced_uses; ++steps) {
    const Graph& graph = graph_of(scope->function);
    const Node& node = graph.node(port.node);
    if (node.op->forwards_inputs) {
      port = graph.input(port.node, port.index);
    } else if (node.op->flow == Flow::enter || node.op->flow == Flow::switch_) {
      port = graph.input(port.node, 0);
    } else if (node.is("_Arg") && scope->caller) {
      const Graph& outer = graph_of(scope->caller->function);
      const size_t place = node.attr("index").integer() + arguments_start(outer.node(scope->call));
      if (place >= outer.inputs(scope->call).size()) break;
      port = outer.input(scope->call, place);
      scope = scope->caller.get();
    } else {
      break;
    }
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
  if (!keeps_values_and_shape(node, use.slot)) {
    next.same_shape = false;
    if (!keeps_values(node, use.slot, graph.inputs(use.node).size())) {
      if (!keeps_magnitude(node)) return;
      const bool adds = node.is("Add") || node.is("AddV2");
      const Tensor addend = adds ? operand(trace, use.node, 1 - use.slot).value : Tensor();
      next.same_values = trace.same_values && is_number_tensor(addend) && is_integer(addend.dtype());
      if (next.same_values)
        next.offset += std::clamp<int64_t>(std::ranges::max(to_integers(addend)), 0, INT32_MAX);
    }
  }
  const bool one_port = node.op->forwards_inputs || node.is("Unique") || node.is("Merge");
  const int first = node.op->forwards_inputs ? static_cast<int>(use.slot) : 0;
  const int end = one_port ? first + 1 : std::min<int>(output_count(node).value_or(0), most_traced_uses);
  for (int port = first; port < end; ++port) {
    next.port = {use.node, port};
    pending.push_back(next);
  }
}

void DomainFinder::enter_functions(const Trace& trace, Use use, std::vector<Trace>& pending) const {
  const Node& node = graph_of(trace.function).node(use.node);
  if (node.op->has_signature() && !only_calls_functions(*node.op)) return;
  if (use.slot < arguments_start(node)) return;
  const size_t place = use.slot - arguments_start(node);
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
