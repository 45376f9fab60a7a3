#include "engine/freeze/steps/inlining.h"

#include <deque>
#include <set>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/freeze/steps/inline_call.h"
#include "engine/freeze/steps/splice.h"
#include "engine/graph/calls.h"
#include "engine/graph/gradients.h"

namespace graft {
namespace {

/// In floating point, because a few nested functions can stand for more nodes than any integer counts.
struct InlinedSize {
  double nodes = 0;
  double name_bytes = 0;
};

class Inliner {
 public:
  Inliner(Model& model, Journal& journal, HeededMarks heeded)
      : model_(model), journal_(journal), heeded_(heeded), effects_(model.functions) {
    // In this order, neither measure has to look more than one call deep.
    for (const std::string& name : callees_first(model.graph, model.functions)) {
      const Graph& body = model.functions.at(name).body;
      effects_.of_function(name);
      InlinedSize& size = sizes_[name] = growth_of(body);
      size.nodes += static_cast<double>(body.size());
      for (const NodeId id : body.nodes()) size.name_bytes += static_cast<double>(body.name(id).size());
    }
  }

  void inline_into(Graph& graph, const std::string& function,
                   const std::function<bool(const std::string&)>& survives) {
    std::deque<Splice> pending = calls_in(graph);
    if (pending.empty()) return;
    charge(growth_of(graph));
    int64_t counter = 0;
    for (; !pending.empty(); pending.pop_front()) {
      Splice splice = pending.front();
      if (graph.node(splice.call).op->has(Op::Trait::batches)) continue;
      const std::optional<Callee> callee = inlinable_callee(graph, splice.call, model_.functions, heeded_);
      if (!callee) {
        leave_call(graph, function, splice.call);
        continue;
      }
      splice.survives = survives && survives(graph.name(splice.call));
      const BodyPlan& plan =
          plans_.try_emplace(callee->function->name, *callee->function, effects_).first->second;
      Step step(journal_, StepKind::inline_call, graph, function);
      for (const Splice inner : splice_body(graph, splice, *callee, plan, model_.functions, counter, &step))
        pending.push_back(inner);
      step.commit();
    }
    plans_.erase(function);
  }

  std::vector<std::string> notes() const { return {notes_.begin(), notes_.end()}; }

 private:
  void leave_call(Graph& graph, const std::string& function, NodeId id) {
    Node call = graph.node(id);
    const auto callee = model_.functions.find(callee_of(call).name);
    if (callee == model_.functions.end()) return;
    if (heeded_ == HeededMarks::none) {
      if (const std::string need = need_for_xla(call, model_.functions); !need.empty())
        notes_.insert(fmt::format("the function '{}' is not inlined: {}", callee->first, need));
    }
    // Rules see only the call's marks, so it must say what its function asks for.
    if (asks_to_stay_a_call(call.attrs) || !asks_to_stay_a_call(callee->second.attrs) ||
        call.op->origin != Op::Origin::builtin)
      return;
    Step step(journal_, StepKind::inline_call, graph, function);
    call.attrs.set("_noinline", true);
    graph.update(id, std::move(call));
    step.commit();
  }

  std::deque<Splice> calls_in(const Graph& graph) {
    std::deque<Splice> calls;
    for (const NodeId id : graph.nodes()) {
      if (call_kind(graph.node(id), model_.functions) == Op::Call::once) calls.push_back({id, false, false});
    }
    if (calls.empty()) return calls;
    const CallOrder order(graph, effects_);
    for (Splice& splice : calls)
      splice = {splice.call, order.strict[splice.call], order.awaited[splice.call]};
    return calls;
  }

  InlinedSize growth_of(const Graph& graph) {
    InlinedSize growth;
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (call_kind(node, model_.functions) != Op::Call::once) continue;
      const auto callee = sizes_.find(callee_of(node).name);
      if (callee == sizes_.end()) continue;
      const InlinedSize& size = callee->second;
      growth.nodes += size.nodes;
      growth.name_bytes += size.name_bytes + size.nodes * static_cast<double>(node.name.size() + 1);
    }
    return growth;
  }

  void charge(InlinedSize growth) {
    spent_ = {spent_.nodes + growth.nodes, spent_.name_bytes + growth.name_bytes};
    if (spent_.nodes > limits::inlined_nodes)
      unsupported("inlining its calls would give the model more than {}",
                  counted(limits::inlined_nodes, "node"));
    if (spent_.name_bytes > limits::inlined_name_bytes) {
      unsupported("calls are nested so deeply that inlining them would make more than {} of node names",
                  byte_count(limits::inlined_name_bytes));
    }
  }

  Model& model_;
  Journal& journal_;
  HeededMarks heeded_;
  std::set<std::string> notes_;
  Effects effects_;
  /// Of each function with all its calls inlined.
  std::unordered_map<std::string, InlinedSize> sizes_;
  std::unordered_map<std::string, BodyPlan> plans_;
  InlinedSize spent_;
};

}  // namespace

std::vector<std::string> inline_calls(Model& model, const std::function<bool(const std::string&)>& survives,
                                      Journal& journal, HeededMarks heeded) {
  if (model.functions.empty()) return {};
  Inliner inliner(model, journal, heeded);
  inliner.inline_into(model.graph, {}, survives);
  // A gradient is derived from the body as it is, and a call in there may have a gradient of its own.
  std::set<std::string> seen = differentiated_functions(model);
  std::deque<const Graph*> callers{&model.graph};
  for (; !callers.empty(); callers.pop_front()) {
    for (const std::string& name : direct_callees(*callers.front(), model.functions)) {
      if (!seen.insert(name).second) continue;
      Graph& body = model.functions.at(name).body;
      inliner.inline_into(body, name, nullptr);
      callers.push_back(&body);
    }
  }
  return inliner.notes();
}

bool inline_call(Graph& graph, NodeId call, const FunctionLibrary& library) {
  return inline_call(graph, call, library, HeededMarks::call_and_function, false);
}

bool inline_call(Graph& graph, NodeId call, const FunctionLibrary& library, HeededMarks heeded,
                 bool survives) {
  const std::optional<Callee> callee = inlinable_callee(graph, call, library, heeded);
  if (!callee) return false;
  Effects effects(library);
  // Being strict is always safe, and finding out whether it is needed would take a pass over the graph.
  auto counter = static_cast<int64_t>(graph.id_limit());
  const BodyPlan plan(*callee->function, effects);
  splice_body(graph, {call, true, plan.effect >= Effect::read, survives}, *callee, plan, library, counter,
              nullptr);
  return true;
}

}  // namespace graft
