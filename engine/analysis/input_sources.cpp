#include "engine/analysis/input_sources.h"

#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/graph/calls.h"

namespace graft {

InputSources::InputSources(const Model& model) : model_(model) {
  const Graph& graph = model.graph;
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).op->has(Op::Trait::placeholder)) names_.push_back(graph.name(id));
  }
  for (const std::string& input : model.boundary.inputs) names_.push_back(parse_tensor_name(input).node);
  sort_and_deduplicate(names_);
  none_ = std::make_shared<boost::dynamic_bitset<>>(names_.size());
  scan_graphs();
}

void InputSources::scan_graphs() {
  callers_.clear();
  const auto scan = [&](const Function* holder, const Graph& graph) {
    for (const NodeId id : graph.nodes()) {
      if (graph.node(id).op->flow == Flow::switch_) with_branches_.insert(holder);
      for (const std::string& name : called_functions(graph.node(id), model_.functions))
        callers_[&model_.functions.at(name)].emplace_back(holder, id);
    }
  };
  scan(nullptr, model_.graph);
  for (const auto& [name, function] : model_.functions) scan(&function, function.body);
}

std::vector<InputSources::Place> InputSources::feeding_argument(const Function& function, size_t index) {
  if (!std::ranges::all_of(callers_[&function],
                           [&](Place call) { return graph_of(call).contains(call.second); }))
    scan_graphs();
  std::vector<Place> places;
  for (const Place& call : callers_[&function]) {
    const Graph& graph = graph_of(call);
    const Node& node = graph.node(call.second);
    const std::vector<Binding> bindings = bindings_of(graph, call.second, model_.functions);
    // Nothing says how any other op hands its inputs to its functions.
    if (bindings.empty()) {
      places.push_back(call);
      continue;
    }
    places.emplace_back(call.first, graph.input(call.second, first_argument(node) + index).node);
    for (const Binding& binding : bindings) {
      if (node.op->call == Op::Call::while_ && binding.gives_outputs)
        places.emplace_back(binding.function, binding.function->results[index]);
    }
  }
  return places;
}

std::vector<InputSources::Place> InputSources::feeding(Place place) {
  const auto [function, id] = place;
  const Graph& graph = graph_of(place);
  const Node& node = graph.node(id);
  if (node.is("_Arg") && function != nullptr)
    return feeding_argument(*function,
                            std::ranges::find(function->arguments, id) - function->arguments.begin());
  std::vector<Place> places =
      mapped(graph.inputs(id), [&](Port input) { return Place(place.first, input.node); });
  if (node.op->effect >= Effect::read || output_count(node) == 0 || with_branches_.contains(function)) {
    for (const NodeId control : graph.control_inputs(id)) places.emplace_back(function, control);
  }
  return places;
}

std::vector<InputSources::Place> InputSources::discover(Place start) {
  std::vector<Place> order;
  std::vector<std::pair<Place, bool>> stack{{start, true}};
  while (!stack.empty()) {
    const auto [place, enters] = stack.back();
    stack.pop_back();
    if (!enters) order.push_back(place);
    if (!enters || !known_.emplace(place, none_).second) continue;
    stack.emplace_back(place, false);
    for (const Place& feeder : feeding(place)) stack.emplace_back(feeder, true);
    const std::string& name = graph_of(place).name(place.second);
    const auto input = std::ranges::lower_bound(names_, name);
    if (place.first != nullptr || input == names_.end() || *input != name) continue;
    known_[place] = std::make_shared<boost::dynamic_bitset<>>(
        boost::dynamic_bitset<>(*none_).set(input - names_.begin()));
  }
  return order;
}

bool InputSources::absorb(Place place) {
  Inputs& own = known_.at(place);
  const Inputs before = own;
  for (const Place& feeder : feeding(place)) {
    const Inputs& more = known_.at(feeder);
    if (more == own || more->is_subset_of(*own)) continue;
    own = own->is_subset_of(*more) ? more : std::make_shared<boost::dynamic_bitset<>>(*own | *more);
  }
  return own != before;
}

std::vector<std::string> InputSources::of(const Function* function, NodeId id) {
  const std::vector<Place> order = discover({function, id});
  // Only loops need more than one sweep.
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const Place& place : order) has_grown |= absorb(place);
  }
  const boost::dynamic_bitset<>& inputs = *known_.at({function, id});
  std::vector<std::string> names;
  for (size_t bit = inputs.find_first(); bit < inputs.size(); bit = inputs.find_next(bit))
    names.push_back(names_[bit]);
  return names;
}

}  // namespace graft
