#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/freeze/state.h"

// `--bind` and `--weights`. The values go into the model as it was loaded, before the reference is taken from
// it: so both sides of the comparison have them, and every other step is still held against the original.

namespace graft {

/// What was bound, by the nodes of the main graph, for the step that follows pruning.
struct BoundNodes {
  struct Narrowed {
    NodeId constant;
    /// What was known of the tensor that it stands for.
    Shape shape;
    std::string name;
  };
  /// With the names that the user gave.
  std::map<NodeId, std::string> variables{};
  std::vector<Narrowed> narrowed{};
  /// The identities of all variables that got a value, from the weights too.
  std::set<std::string> valued{};
};

/// The nodes that the bindings and the weights name, which may lie inside calls.
std::vector<std::string> stated_nodes(const Freezing& work);
/// Puts the weights and the bound values into the model. A bound input leaves the entries and the signatures.
/// `loaded` are the signatures that the model came with.
BoundNodes state_values(Freezing& work, const std::map<std::string, Signature>& loaded);
/// Once the model is pruned: makes the bound variables constants, and fails where a value cannot hold.
void settle_bindings(Freezing& work, const BoundNodes& bound);

/// The model with the bindings and the weights, and otherwise as it was: to hold another model against.
/// The initializers in `options` no longer set a variable that got a value. `stated` is told the values.
Model with_stated_values(Model model, FreezeOptions options,
                         std::vector<ReferenceSetup::Value>* stated = nullptr);
/// A file of feeds for the original also has the inputs that are now bound.
void drop_bound_feeds(std::map<std::string, Tensor>& feeds, const FreezeOptions& options);

}  // namespace graft
