#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/freeze/freeze.h"

// The steps of `freeze`, by the file that holds them, and the state that they hand to each other.

namespace graft {

/// An input or an output, followed through the steps.
struct Endpoint {
  /// Its name in the model as loaded, and its name now.
  std::string reference;
  std::string tensor;
  /// Its key in the signature, if it has one there.
  std::string key{};
  /// Its place among the parts of a sparse or composite tensor.
  std::optional<size_t> component{};
  /// For an input that the user asked for.
  std::optional<Cut> cut{};
};

struct Entry {
  /// Empty for a bare graph.
  std::string signature{};
  std::vector<Endpoint> inputs{};
  std::vector<Endpoint> outputs{};
};

struct Freezing {
  Model& model;
  const FreezeOptions& options;
  Journal& journal;
  /// The default signature comes first.
  std::vector<Entry> entries{};
  std::shared_ptr<Model> reference{};
  std::vector<std::string> notes{};
  /// By variable, a signature that writes it but is not kept.
  std::map<std::string, std::string> dropped_writers{};
  std::map<std::string, Shape> widened{};
  /// Rules may yet remove a writer or a reader, so it is too early to say what cannot be frozen or must be
  /// run.
  bool rules_follow = false;
  /// Whether a rule asks to see the updates that no output runs, and those that stay for it.
  bool shows_updates = false;
  std::vector<NodeId> updates{};
  ReferenceSetup setup{};

  NodeId node_of(const std::string& tensor) const;
  std::vector<NodeId> nodes_of(const std::vector<Endpoint>& endpoints) const;
};

/// The key, with the component's place if it is one: "ids/0".
std::string label_of(const Endpoint& endpoint);
/// The outputs and the kept nodes.
std::vector<NodeId> serving_roots(const Freezing& work);
std::vector<NodeId> initializer_roots(const Freezing& work);
/// Those two, and what stays even if nothing needs it: the inputs, a SavedModel's assets, saved state
/// that a function finds by name, and the updates.
std::vector<NodeId> all_roots(const Freezing& work);

/// freeze.cpp: all the steps, in order. It takes the model.
Frozen run_freezing_steps(Freezing& work);
/// Those that are worth repeating once rules have changed the model.
void freeze_state(Freezing& work);

/// entry_points.cpp: picks the signatures, outputs, inputs and initializers, by name alone.
void choose_entries(Freezing& work);
/// Every node name that the entries and the initializers mention.
std::vector<std::string> mentioned_nodes(const Freezing& work);
/// Fails on a name that is not in the graph.
void check_names(const Freezing& work);
/// settle_inputs.cpp: drops the inputs that the outputs no longer need, and adds the Placeholders that they
/// do.
void settle_inputs(Freezing& work);

/// dropped_writers.cpp: looks into those of the signatures that the model no longer has.
void find_dropped_writers(Freezing& work, const std::map<std::string, Signature>& all_signatures);

/// keep.cpp: fills in the boundary's kept nodes.
void choose_kept_nodes(Freezing& work);
/// Whether one of the patterns to keep matches a name.
std::function<bool(const std::string&)> keep_matcher(const FreezeOptions& options);

/// cut.cpp: turns the inputs into Placeholders.
void cut_inputs(Freezing& work);

/// Removes the control edges that make results wait for reads of state that nothing writes.
void untie_reads(Freezing& work);

/// reshape_input.cpp: gives a Placeholder another shape, and forgets recorded shapes that may no longer hold.
void set_input_shape(Model& model, NodeId placeholder, const Shape& shape);

/// Once recorded shapes have been forgotten: infers those of If and While again, and corrects the signatures.
void restate_shapes(Model& model);
/// In an old graph, a scalar Placeholder has any shape, which its consumers may not take. They get a Reshape.
void keep_scalar(Model& model, NodeId placeholder);

/// same_rows.cpp: makes the inputs that repeat one row their first row, tiled, in the reference too.
void repeat_first_rows(Freezing& work);

/// keras_seeds.cpp: removes the random seeds that Keras advances but no output draws from.
void drop_idle_seeds(Freezing& work);

/// updates.cpp: the assignments that no output runs, but that keep track of a tensor that the outputs
/// compute.
std::vector<NodeId> updates_for_rules(const Freezing& work);

/// variables.cpp
void freeze_variables(Freezing& work);

/// other_saved_state.cpp: makes an initializer of what restores the resources that graft has no model of.
void carry_other_saved_state(Freezing& work);

/// initializers.cpp: finds the nodes that fill what would otherwise be left empty.
void adopt_initializers(Freezing& work);
/// Leaves out of the model's own initializers what the result has no use for.
void trim_initializers(Freezing& work);
/// Restores saved tables, makes the initializers one node, and points a GraphDef at its assets.
void complete_initializers(Freezing& work);
/// Says what the user of a GraphDef has to run.
void note_initializers(Freezing& work);

/// naming.cpp
void name_after_signatures(Freezing& work);
void rename_as_asked(Freezing& work);

/// write_signatures.cpp: writes the entries into the model's boundary and signatures.
std::vector<EntryPoint> publish_entries(Freezing& work);

/// doubled_edges.cpp: puts a NoOp into each control edge that a loader would wrongly take for needless.
void keep_order_when_loaded(Model& model, Journal& journal);

/// saver.cpp
void add_saver(Model& model, Journal& journal);

}  // namespace graft
