#include "engine/verify/untaken_branches.h"

#include <algorithm>
#include <set>

#include "engine/analysis/handles.h"
#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/numbering.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"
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

/// By id, for a node with an effect: the longest chain of writes to state that it waits for. Numbers leave
/// control edges out, and this keeps the order that those give to reads and writes.
std::vector<uint64_t> writes_before(const Graph& graph) {
  std::vector<uint64_t> before(graph.id_limit());
  std::vector<uint64_t> after(graph.id_limit());
  for (const NodeId id : topological_order(graph)) {
    const Op& op = *graph.node(id).op;
    for_each_predecessor(graph, id, [&](NodeId from) { after[id] = std::max(after[id], after[from]); });
    if (op.effect >= Effect::read) before[id] = after[id];
    if (op.effect == Effect::write && op.call == Op::Call::none && !op.has(Trait::structural)) ++after[id];
  }
  return before;
}

/// One of the two models, with its tensors numbered in terms that the other shares.
class ComparedModel {
 public:
  /// `names` has, for inputs and random ops, the names of their counterparts in the reference.
  ComparedModel(const Model& model, const Coverage& coverage, std::map<std::string, std::string> names)
      : model_(model), coverage_(coverage), names_(std::move(names)), idle_(idle_nodes(model, coverage)) {
    for (const std::string& name : callees_first(model.graph, model.functions)) {
      if (!untried_nodes(model.functions.at(name).body, name).empty()) unfinished_.insert(name);
    }
    untried = untried_nodes(model.graph, "");
  }

  /// The nodes named in `agreed` gave the same values in both models, on the branches that were taken.
  Numbering number(const std::set<std::string>& agreed) {
    const Graph& graph = model_.graph;
    const std::vector<uint64_t> writes = writes_before(graph);
    std::map<NodeId, uint64_t> contents = stored_contents();
    const auto number_all = [&] {
      return Numbering(
          graph, Likeness::value, [&](NodeId id) { return operation(graph.node(id), names_) + writes[id]; },
          [&](NodeId id, const Numbering& earlier) -> std::optional<uint64_t> {
            if (agreed.contains(graph.name(id))) return hash_bytes(graph.name(id), untaken_part(id, earlier));
            return contents.contains(id) ? contents[id] : value_number(graph, id, earlier, writes[id]);
          });
    };
    // State holds what its writers give it. Twice, since a table's file name may itself be in a variable.
    const ModelHandles handles(model_);
    for (int pass = 0; pass < 2; ++pass) {
      const Numbering numbers = number_all();
      for (const HandleGroup& group : handles.main.groups) {
        uint64_t written = 0;
        for (const Access& access : group.accesses)
          written += access.kind == Access::Kind::read ? 0 : numbers.of({access.node});
        for (const NodeId id : written != 0 ? group.holders : std::vector<NodeId>())
          contents[id] = hash_combine(contents[id] + operation(graph.node(id), names_), written);
      }
    }
    return number_all();
  }

  /// Of the main graph.
  std::vector<NodeId> untried;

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

  /// Of the variables, tables and files that come with the model. A variable's is that of a constant.
  std::map<NodeId, uint64_t> stored_contents() const {
    std::map<NodeId, uint64_t> contents;
    const auto add = [&](const std::string& name, const auto& hash) {
      if (const std::optional<NodeId> id = find_node_of(model_.graph, name)) contents[*id] = hash();
    };
    for (const auto& saved : model_.variables)
      add(saved.first, [&] { return Constant(saved.second.read()).hash(); });
    for (const auto& saved : model_.tables)
      add(saved.first, [&] {
        return hash_combine(hash_of(saved.second.keys.read()), hash_of(saved.second.values.read()));
      });
    for (const Asset& asset : model_.assets)
      add(asset.tensor, [&] { return hash_bytes(read_file(asset.path).bytes); });
    return contents;
  }

  uint64_t untaken_part(NodeId id, const Numbering& earlier) {
    const Graph& graph = model_.graph;
    if (std::ranges::count(untried, id) == 0) return 0;
    if (first_argument(graph.node(id)) > 0) return conditional_number(graph, id, earlier, true);
    if (graph.node(id).op->flow != Flow::merge) return operation(graph.node(id), names_);
    uint64_t sum = 0;
    for (const Port input : graph.inputs(id)) sum += coverage_.gave("", input) ? 0 : earlier.of(input);
    return sum;
  }

  /// For the nodes that freezing changes, a number that it does not.
  std::optional<uint64_t> value_number(const Graph& graph, NodeId id, const Numbering& earlier,
                                       uint64_t writes) {
    const Node& node = graph.node(id);
    if (const Constant* constant = constant_of(node)) return constant->hash();
    if (node.is("ReadVariableOp")) return earlier.of(graph.input(id, 0)) + writes;
    if (first_argument(node) > 0) return conditional_number(graph, id, earlier, false);
    return std::nullopt;
  }

  uint64_t conditional_number(const Graph& graph, NodeId id, const Numbering& earlier, bool only_untaken) {
    const auto inputs = mapped(graph.inputs(id), [&](Port input) { return earlier.of(input); });
    uint64_t hash = inputs[0];
    for (const FunctionRef& branch : branches_of(graph.node(id))) {
      const bool is_left_out =
          only_untaken && coverage_.entered(branch.name) && !unfinished_.contains(branch.name);
      hash = hash_combine(hash, AttrValue(FunctionRef{"", branch.attrs}).hash());
      if (!is_left_out) hash += function_number(branch.name, {inputs.begin() + 1, inputs.end()});
    }
    return hash;
  }

  uint64_t operation(Node node, const std::map<std::string, std::string>& names) {
    rename_callees(node, model_.functions,
                   [&](const std::string& callee) { return std::to_string(function_number(callee, {})); });
    if (node.op->effect != Effect::source || node.is("_Arg")) return operation_hash(node, Likeness::value);
    // A converter may fix the shape of an input that it leaves the same.
    node.attrs.erase("shape");
    const std::string name = names.contains(node.name) ? names.at(node.name) : node.name;
    return hash_bytes(resource_identity(node).value_or(name), operation_hash(node, Likeness::value));
  }

  /// Of its results and its effects. Without `arguments`, those count by their places.
  uint64_t function_number(const std::string& name, const std::vector<uint64_t>& arguments) {
    const auto function = model_.functions.find(name);
    const auto [known, is_new] = function_numbers_.try_emplace({name, arguments}, hash_bytes(name));
    if (!is_new || function == model_.functions.end()) return known->second;
    const Graph& body = function->second.body;
    const std::vector<uint64_t> writes = writes_before(body);
    const Numbering numbering(
        body, Likeness::value, [&](NodeId id) { return operation(body.node(id), {}) + writes[id]; },
        [&](NodeId id, const Numbering& earlier) -> std::optional<uint64_t> {
          if (arguments.empty() || !body.node(id).is("_Arg"))
            return value_number(body, id, earlier, writes[id]);
          return arguments.at(body.node(id).attr("index").integer());
        });
    uint64_t sum = 0;
    for (const NodeId id : body.nodes()) {
      if (body.node(id).is("_Retval") || body.node(id).op->effect == Effect::write) sum += numbering.of({id});
    }
    return known->second = sum;
  }

  const Model& model_;
  const Coverage& coverage_;
  std::map<std::string, std::string> names_;
  NodePlaces idle_;
  /// The functions that have untried nodes.
  std::set<std::string> unfinished_;
  std::map<std::pair<std::string, std::vector<uint64_t>>, uint64_t> function_numbers_;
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
  std::map<std::string, std::string> names = pair.random_names;
  for (const EntryPoint& entry : pair.entry_points) {
    for (const Counterpart& input : entry.inputs)
      names[parse_tensor_name(input.result).node] = parse_tensor_name(input.reference).node;
  }
  ComparedModel sides[] = {{pair.reference, report.reference_coverage, {}},
                           {pair.candidate, report.candidate_coverage, std::move(names)}};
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
