#pragma once

#include <boost/dynamic_bitset.hpp>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/graph/model.h"

namespace graft {

/// On which of a model's inputs each node depends. The answer follows data edges, and control edges where
/// they may order a read or hold a node in a branch. The outputs of a call depend on all its inputs.
class InputSources {
 public:
  explicit InputSources(const Model& model);

  /// Sorted. `function` is null for the main graph.
  std::vector<std::string> of(const Function* function, NodeId id);
  /// For a node that now computes something else.
  void forget(const Function* function, NodeId id) { known_.erase({function, id}); }

 private:
  using Place = std::pair<const Function*, NodeId>;
  /// Most nodes share the set of one of their inputs.
  using Inputs = std::shared_ptr<const boost::dynamic_bitset<>>;

  const Graph& graph_of(Place place) const {
    return place.first != nullptr ? place.first->body : model_.graph;
  }
  void scan_graphs();
  std::vector<Place> feeding(Place place);
  std::vector<Place> feeding_argument(const Function& function, size_t index);
  /// Starts on all that the place depends on and that is not known yet. Gives each after those that feed it.
  std::vector<Place> discover(Place start);
  bool absorb(Place place);

  const Model& model_;
  std::vector<std::string> names_;
  Inputs none_;
  std::set<const Function*> with_branches_;
  std::map<Place, Inputs> known_;
  std::map<const Function*, std::vector<Place>> callers_;
};

}  // namespace graft
