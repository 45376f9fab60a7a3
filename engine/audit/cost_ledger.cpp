#include "engine/audit/cost_ledger.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "engine/analysis/flops.h"
#include "engine/base/parallel.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/io/model/node_def.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// Null for a function that is gone.
const Graph* graph_named(const Model& model, const std::string& function) {
  if (function.empty()) return &model.graph;
  const auto found = model.functions.find(function);
  return found != model.functions.end() ? &found->second.body : nullptr;
}

double stored_bytes(const Model& model, NodeWriter& writer, const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  const size_t length = writer.encode(node, id).size();
  const size_t tag_and_length = 1 + google::protobuf::io::CodedOutputStream::VarintSize64(length);
  const auto bytes = static_cast<double>(tag_and_length + length);
  if (!node.op->has(Trait::variable) || !model.variables.contains(node.name)) return bytes;
  return bytes + assumed_elements(node.attr("shape").shape()) *
                     static_cast<double>(element_size(node.attr("dtype").dtype()));
}

int64_t saturated(double amount) { return static_cast<int64_t>(std::clamp(amount, -9e18, 9e18)); }

}  // namespace

/// Of every graph, with the inputs' open dimensions as one, so that a Reshape to -1 keeps its size.
class CostLedger::Shapes {
 public:
  explicit Shapes(const Model& model) : model_(model), calls_(model, CallFacts::OpenDims::one) {
    // Now, while the calls are where `calls_` finds them.
    for (const auto& [name, function] : model.functions) arguments_[name] = calls_.arguments_of(function);
  }

  GraphFacts& of(const std::string& function) {
    if (function.empty()) return graphs_.try_emplace(function, model_, calls_).first->second;
    const auto arguments = [this, function] { return arguments_[function]; };
    return graphs_.try_emplace(function, model_, calls_, model_.functions.at(function), arguments)
        .first->second;
  }

  void forget(const std::string& function, const std::vector<NodeId>& nodes) {
    const auto facts = graphs_.find(function);
    if (facts == graphs_.end()) return;
    for (const NodeId id : nodes) facts->second.forget(id);
  }

 private:
  const Model& model_;
  CallFacts calls_;
  std::map<std::string, FactsList> arguments_;
  std::map<std::string, GraphFacts> graphs_;
};

CostLedger::CostLedger(const Model& model, Journal& journal) : model_(model), journal_(journal) {}

CostLedger::~CostLedger() = default;

Cost CostLedger::measure() {
  settle();
  accounts_.clear();
  shapes_.reset();
  update({}, std::nullopt);
  for (const auto& [name, function] : model_.functions) update(name, std::nullopt);
  const double flops = count_runs();
  double bytes = 0;
  for (const auto& [name, account] : accounts_) bytes += account.sum.bytes;
  return {saturated(bytes), saturated(flops)};
}

void CostLedger::settle() {
  std::vector<Journal::Touch> touches = journal_.take_touches();
  for (Journal::Touch& touch : touches) {
    // A step of the engine may add and remove functions.
    if (touch.rewriter->source.empty() || !touch.nodes) shapes_.reset();
    if (touch.nodes) sort_and_deduplicate(*touch.nodes);
    if (shapes_) shapes_->forget(touch.function, *touch.nodes);
  }
  const Journal::Touch* changer_of_calls = nullptr;
  for (const Journal::Touch& touch : touches | std::views::reverse) {
    charge(touch, update(touch.function, touch.nodes));
    if (calls_changed_ && changer_of_calls == nullptr) changer_of_calls = &touch;
  }
  if (changer_of_calls != nullptr) charge(*changer_of_calls, {.flops = count_runs()});
}

CostLedger::Amount CostLedger::update(const std::string& function,
                                      const std::optional<std::vector<NodeId>>& nodes) {
  static const Graph nothing;
  const Graph* found = graph_named(model_, function);
  const Graph& graph = found != nullptr ? *found : nothing;
  Account& account = accounts_[function];
  account.nodes.resize(std::max(account.nodes.size(), graph.id_limit()));
  const Amount before = account.sum;
  NodeWriter writer(graph, [&](Port port) { return graph.name(port); });
  GraphFacts* facts = nullptr;
  const auto find_facts = [&]() -> GraphFacts& {
    if (!shapes_) shapes_ = std::make_unique<Shapes>(model_);
    if (facts == nullptr) facts = &shapes_->of(function);
    return *facts;
  };
  std::vector<NodeId> ids = nodes ? *nodes : std::vector<NodeId>(account.nodes.size());
  if (!nodes) std::iota(ids.begin(), ids.end(), 0);
  std::erase_if(ids, [&](NodeId id) { return id >= account.nodes.size(); });
  std::vector<double> bytes;
  std::vector<double> flops;
  const auto measure_bytes = [&] {
    bytes = mapped(
        ids, [&](NodeId id) { return graph.contains(id) ? stored_bytes(model_, writer, graph, id) : 0; });
  };
  const auto count_flops = [&] {
    flops = mapped(ids, [&](NodeId id) { return graph.contains(id) ? flops_of(graph, id, find_facts) : 0; });
  };
  constexpr size_t fewest_shared = 128;
  in_parallel(count_flops, measure_bytes, ids.size() >= fewest_shared);
  for (size_t i = 0; i < ids.size(); ++i) {
    const Entry now{{bytes[i], flops[i]},
                    graph.contains(ids[i]) && !model_.functions.empty() &&
                        !called_functions(graph.node(ids[i]), model_.functions).empty()};
    const Entry was = std::exchange(account.nodes[ids[i]], now);
    account.sum.bytes += now.bytes - was.bytes;
    account.sum.flops += now.flops - was.flops;
    calls_changed_ = calls_changed_ || now.calls || was.calls;
  }
  return {account.sum.bytes - before.bytes, (account.sum.flops - before.flops) * account.runs};
}

double CostLedger::count_runs() {
  calls_changed_ = false;
  std::map<std::string, double> runs = {{"", 1}};
  std::vector<std::string> callers = callers_first(model_.graph, model_.functions);
  callers.insert(callers.begin(), "");
  for (const std::string& caller : callers) {
    const std::vector<Entry>& entries = accounts_[caller].nodes;
    const Graph& graph = *graph_named(model_, caller);
    for (NodeId id = 0; id < entries.size(); ++id) {
      if (!entries[id].calls || !graph.contains(id)) continue;
      for (const std::string& callee : called_functions(graph.node(id), model_.functions))
        runs[callee] += runs[caller];
    }
  }
  double change = 0;
  for (auto& [name, account] : accounts_)
    change += (runs[name] - std::exchange(account.runs, runs[name])) * account.sum.flops;
  return change;
}

void CostLedger::charge(const Journal::Touch& touch, Amount change) {
  Cost& cost = journal_.tally(touch.rewriter).cost_change;
  cost.bytes = saturated(static_cast<double>(cost.bytes) + change.bytes);
  cost.flops = saturated(static_cast<double>(cost.flops) + change.flops);
}

}  // namespace graft
