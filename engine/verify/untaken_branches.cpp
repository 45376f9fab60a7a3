#include "engine/verify/untaken_branches.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "engine/base/hash.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/numbering.h"
#include "engine/graph/resources.h"
#include "engine/graph/traversal.h"
#include "engine/verify/trials/model_trials.h"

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

/// One of the two models, with its tensors numbered in terms that the other shares.
class ComparedModel {
 public:
  /// `names` has, for inputs and random ops, the names of their counterparts in the reference.
  ComparedModel(const Model& model, const Coverage& coverage, std::map<std::string, std::string> names)
      : model_(model), coverage_(coverage), names_(std::move(names)) {
    for (const NodePlace& place : idle_nodes(model, coverage))
      idle_.emplace(place.function != nullptr ? place.function->name : "", place.id);
    for (const std::string& name : callees_first(model.graph, model.functions)) {
      if (!untried_nodes(model.functions.at(name).body, name).empty()) unfinished_.insert(name);
    }
  }

  void add_differences(ComparedModel& other, std::vector<std::string>& names) {
    const std::vector<NodeId> untried = untried_nodes(model_.graph, "");
    if (untried.empty()) return;
    const Numbering own = number(model_.graph, "");
    const Numbering others = other.number(other.model_.graph, "");
    std::unordered_set<uint64_t> known;
    for (const NodeId id : other.model_.graph.nodes()) known.insert(others.of({id}));
    for (const NodeId id : untried) {
      if (!known.contains(own.of({id}))) names.push_back(model_.graph.name(id));
    }
  }

 private:
  /// Those that never ran, and those at which a branch ends that was never taken.
  std::vector<NodeId> untried_nodes(const Graph& graph, const std::string& function) const {
    std::vector<NodeId> ids = graph.nodes();
    const std::vector<bool> is_read =
        values_that_are_read(graph, function.empty() ? pinned_nodes(model_).all : std::vector<NodeId>());
    std::erase_if(ids, [&](NodeId id) {
      const Node& node = graph.node(id);
      if (idle_.contains({function, id})) return node.is("Const");
      const auto never_came = [&](Port input) { return !coverage_.gave(function, input); };
      if (node.op->flow == Flow::merge)
        return !is_read[id] || std::ranges::none_of(graph.inputs(id), never_came);
      return std::ranges::none_of(called_functions(node, model_.functions), [&](const std::string& callee) {
        return unfinished_.contains(callee) || (is_read[id] && !coverage_.entered(callee));
      });
    });
    return ids;
  }

  Numbering number(const Graph& graph, const std::string& function) {
    return {graph, Likeness::value, [&](NodeId id) { return operation(graph.node(id), function, id); }};
  }

  uint64_t operation(Node node, const std::string& function, NodeId id) {
    // The trials have spoken for a function all of which they ran.
    rename_callees(node, model_.functions, [&](const std::string& callee) {
      const bool was_tried =
          coverage_.ran(function, id) && coverage_.entered(callee) && !unfinished_.contains(callee);
      return was_tried ? "" : std::to_string(function_number(callee));
    });
    if (node.op->effect != Effect::source || node.is("_Arg")) return operation_hash(node, Likeness::value);
    if (function.empty() && model_.variables.contains(node.name))
      return Constant(model_.variables.at(node.name).read()).hash();
    const auto renamed = function.empty() ? names_.find(node.name) : names_.end();
    // A converter may fix the shape of an input that it leaves the same.
    node.attrs.erase("shape");
    return hash_bytes(resource_identity(node).value_or(renamed != names_.end() ? renamed->second : node.name),
                      operation_hash(node, Likeness::value));
  }

  uint64_t function_number(const std::string& name) {
    if (const auto known = function_numbers_.find(name); known != function_numbers_.end())
      return known->second;
    const Function& function = model_.functions.at(name);
    const Numbering body = number(function.body, name);
    uint64_t sum = 0;
    for (const NodeId id : function.body.nodes()) {
      const Node& node = function.body.node(id);
      if (node.is("_Retval") || node.op->effect == Effect::write) sum += body.of({id});
    }
    return function_numbers_[name] = sum;
  }

  const Model& model_;
  const Coverage& coverage_;
  std::map<std::string, std::string> names_;
  std::set<std::pair<std::string, NodeId>> idle_;
  /// The functions that have untried nodes.
  std::set<std::string> unfinished_;
  std::map<std::string, uint64_t> function_numbers_;
};

}  // namespace

std::vector<std::string> differences_on_untaken_branches(const ModelPair& pair, const TrialReport& report) {
  std::map<std::string, std::string> names = pair.random_names;
  for (const EntryPoint& entry : pair.entry_points) {
    for (const Counterpart& input : entry.inputs)
      names[parse_tensor_name(input.result).node] = parse_tensor_name(input.reference).node;
  }
  ComparedModel reference(pair.reference, report.reference_coverage, {});
  ComparedModel candidate(pair.candidate, report.candidate_coverage, std::move(names));
  std::vector<std::string> differing;
  reference.add_differences(candidate, differing);
  candidate.add_differences(reference, differing);
  sort_and_deduplicate(differing);
  return differing;
}

}  // namespace graft
