#include "engine/verify/untaken_branches.h"

#include <algorithm>
#include <set>

#include "engine/base/hash.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"
#include "engine/verify/trials/idle_nodes.h"
#include "engine/verify/trials/structure.h"

namespace graft {
namespace {

/// By id. The conditional around an assertion gives a value too, but others only wait for it.
std::vector<bool> values_that_are_read(const Graph& graph, std::span<const NodeId> outputs) {
  std::vector<bool> is_read(graph.id_limit());
  for (const NodeId id : outputs) is_read[id] = true;
  const std::vector<NodeId> order = topological_order(graph);
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    is_read[*id] = is_read[*id] || std::ranges::any_of(graph.uses(*id), [&](Use use) {
                     return !graph.node(use.node).op->forwards_inputs || is_read[use.node];
                   });
  }
  return is_read;
}

/// The branches that no input can take, because constants choose the other, as after `--bind`.
class ClosedBranches {
 public:
  ClosedBranches(const Graph& graph, const std::string& function, const Coverage& coverage)
      : graph_(graph),
        function_(function),
        coverage_(coverage),
        is_fixed_(graph.id_limit()),
        is_dead_(graph.id_limit()) {
    for (const NodeId id : topological_order(graph)) {
      const Op& op = *graph.node(id).op;
      const std::vector<Port> inputs = graph.input_ports(id);
      const bool is_pure = op.effect == Effect::none && op.flow == Flow::none &&
                           !op.has(Trait::placeholder) && !inputs.empty();
      is_fixed_[id] =
          graph.node(id).is("Const") ||
          (is_pure && std::ranges::all_of(inputs, [&](Port input) -> bool { return is_fixed_[input.node]; }));
      const auto is_closed = [&](Port input) { return closes(input); };
      is_dead_[id] = op.flow == Flow::merge
                         ? std::ranges::all_of(inputs, is_closed)
                         : op.flow != Flow::trigger &&
                               (std::ranges::any_of(inputs, is_closed) ||
                                std::ranges::any_of(graph.control_inputs(id),
                                                    [&](NodeId other) -> bool { return is_dead_[other]; }));
    }
  }

  bool holds(NodeId id) const { return is_dead_[id]; }
  /// Whether the tensor can never have a value.
  bool closes(Port port) const {
    return is_dead_[port.node] ||
           (graph_.node(port.node).op->flow == Flow::switch_ && graph_.inputs(port.node).size() == 2 &&
            is_fixed_[graph_.input(port.node, 1).node] && output_count(graph_.node(port.node)) == 2 &&
            coverage_.gave(function_, {port.node, 1 - port.index}));
  }
  /// Whether it is an If or a Case that has run the only branch that it can.
  bool is_decided(NodeId id) const {
    return first_argument(graph_.node(id)) > 0 && is_fixed_[graph_.input(id, 0).node] &&
           coverage_.ran(function_, id);
  }

 private:
  const Graph& graph_;
  const std::string& function_;
  const Coverage& coverage_;
  std::vector<bool> is_fixed_;
  std::vector<bool> is_dead_;
};

/// One of the two models, and what of it no trial tried.
class ComparedModel {
 public:
  ComparedModel(const ModelPair& pair, std::string Counterpart::* side, const Coverage& coverage)
      : model_(pair.model(side)),
        coverage_(coverage),
        numbers_(numbers_of(pair, side)),
        idle_(idle_nodes(model_, coverage)) {
    for (const std::string& name : callees_first(model_.graph, model_.functions)) {
      if (!untried_nodes(model_.functions.at(name).body, name).empty()) unfinished_.insert(name);
    }
    untried = untried_nodes(model_.graph, "");
  }

  /// The nodes named in `agreed` gave the same values in both models, on the branches that were taken.
  Numbering number(const std::set<std::string>& agreed) {
    return numbers_.number([&](NodeId id, const Numbering& earlier) -> std::vector<uint64_t> {
      const std::string& name = model_.graph.name(id);
      if (!agreed.contains(name)) return {};
      return {hash_bytes(name, untaken_part(id, earlier))};
    });
  }

  /// Of the main graph.
  std::vector<NodeId> untried;

 private:
  /// Those that never ran, and those at which a branch ends that was never taken.
  std::vector<NodeId> untried_nodes(const Graph& graph, const std::string& function) const {
    std::vector<NodeId> ids = graph.nodes();
    const std::vector<bool> is_read =
        values_that_are_read(graph, function.empty() ? pinned_nodes(model_).all : std::vector<NodeId>());
    const ClosedBranches closed(graph, function, coverage_);
    std::erase_if(ids, [&](NodeId id) {
      const Node& node = graph.node(id);
      if (closed.holds(id)) return true;
      if (idle_.contains({function, id})) return node.is("Const");
      const auto never_came = [&](Port input) {
        return !coverage_.gave(function, input) && !closed.closes(input);
      };
      if (node.op->flow == Flow::merge)
        return !is_read[id] || std::ranges::none_of(graph.inputs(id), never_came);
      return std::ranges::none_of(called_functions(node, model_.functions), [&](const std::string& callee) {
        if (closed.is_decided(id) && !coverage_.entered(callee)) return false;
        return unfinished_.contains(callee) || (is_read[id] && !coverage_.entered(callee));
      });
    });
    return ids;
  }

  uint64_t untaken_part(NodeId id, const Numbering& earlier) {
    const Graph& graph = model_.graph;
    if (std::ranges::count(untried, id) == 0) return 0;
    if (first_argument(graph.node(id)) > 0) {
      return numbers_.conditional(graph, id, earlier, [&](const std::string& branch) {
        return !coverage_.entered(branch) || unfinished_.contains(branch);
      });
    }
    if (graph.node(id).op->flow != Flow::merge) return numbers_.operation(graph.node(id));
    uint64_t sum = 0;
    for (const Port input : graph.inputs(id)) sum += coverage_.gave("", input) ? 0 : earlier.of(input);
    return sum;
  }

  const Model& model_;
  const Coverage& coverage_;
  ModelNumbers numbers_;
  NodePlaces idle_;
  /// The functions that have untried nodes.
  std::set<std::string> unfinished_;
};

/// The nodes that ran in both models under one name, and that an untried node reads or is. The search goes on
/// past conditions, which agree in every trial just because the branch is never taken.
std::vector<NodeId> shared_sources(const ModelPair& pair, const TrialReport& report,
                                   const std::vector<NodeId>& untried) {
  const Graph& graph = pair.reference.graph;
  const auto is_untried = [&](NodeId id) { return std::ranges::binary_search(untried, id); };
  std::vector<NodeId> shared = graph.nodes();
  std::erase_if(shared, [&](NodeId id) {
    const Node& node = graph.node(id);
    const std::optional<NodeId> other = pair.candidate.graph.find(node.name);
    const bool ends_branch = node.op->flow == Flow::merge || first_argument(node) > 0;
    const bool computes = node.op->flow == Flow::none && !node.op->forwards_inputs &&
                          !graph.inputs(id).empty() && !is_untried(id);
    return !(ends_branch || computes) || !other || !report.reference_coverage.gave("", {id}) ||
           !report.candidate_coverage.gave("", {*other}) ||
           output_count(node) != output_count(pair.candidate.graph.node(*other));
  });
  std::vector<NodeId> stops = shared;
  std::erase_if(stops, [&](NodeId id) { return is_untried(id) || !is_floating(graph.dtype({id})); });
  const std::vector<bool> is_source = ancestors(graph, untried, stops);
  std::erase_if(shared, [&](NodeId id) { return !is_source[id]; });
  return shared;
}

/// Those of the nodes whose outputs agree, and vary, when the trials fetch them too.
std::set<std::string> agreeing_nodes(ModelPair pair, const std::vector<NodeId>& nodes, const RunTrials& run) {
  const Graph& graph = pair.reference.graph;
  std::vector<EntryPoint> entries(pair.entry_points.begin(), pair.entry_points.end());
  for (EntryPoint& entry : entries) {
    const std::vector<bool> is_needed =
        ancestors(graph, find_nodes_of(graph, mapped(entry.outputs, &Counterpart::reference)));
    for (const NodeId id : nodes) {
      for (int port = 0; is_needed[id] && port < output_count(graph.node(id)); ++port)
        entry.outputs.push_back({graph.name({id, port}), graph.name({id, port}), graph.name(id)});
    }
  }
  const std::span<const EntryPoint> originals = std::exchange(pair.entry_points, entries);
  const TrialReport report = run(pair);
  std::set<std::string> varied;
  std::set<std::string> unchecked;
  for (size_t entry = 0; entry < entries.size() && !report.difference && report.unstable == 0; ++entry) {
    for (size_t i = originals[entry].outputs.size(); i < entries[entry].outputs.size(); ++i) {
      if (report.outputs[entry][i].varied) varied.insert(entries[entry].outputs[i].label);
      if (!report.outputs[entry][i].agreed) unchecked.insert(entries[entry].outputs[i].label);
    }
  }
  std::erase_if(varied, [&](const std::string& name) { return unchecked.contains(name); });
  return varied;
}

}  // namespace

std::vector<std::string> differences_on_untaken_branches(const ModelPair& pair, const TrialReport& report,
                                                         const RunTrials& run) {
  ComparedModel sides[] = {{pair, &Counterpart::reference, report.reference_coverage},
                           {pair, &Counterpart::result, report.candidate_coverage}};
  if (sides[0].untried.empty() && sides[1].untried.empty()) return {};
  const Graph* graphs[] = {&pair.reference.graph, &pair.candidate.graph};
  const auto differences = [&](const std::set<std::string>& agreed) {
    const Numbering numbers[] = {sides[0].number(agreed), sides[1].number(agreed)};
    std::vector<std::string> differing;
    for (const int side : {0, 1}) {
      std::set<uint64_t> others;
      for (const NodeId id : graphs[1 - side]->nodes()) others.insert(numbers[1 - side].of({id}));
      for (const NodeId id : sides[side].untried) {
        if (!others.contains(numbers[side].of({id}))) differing.push_back(graphs[side]->name(id));
      }
    }
    sort_and_deduplicate(differing);
    return differing;
  };
  if (differences({}).empty()) return {};
  // What leads up to the branch may have been rewritten. That part does run, so trials can speak for it.
  return differences(agreeing_nodes(pair, shared_sources(pair, report, sides[0].untried), run));
}

}  // namespace graft
