#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/io/model/model_file.h"
#include "engine/io/wire/wire.h"

namespace graft {

/// The MetaGraphDefs of a file, not yet parsed; none for a GraphDef.
std::vector<WireField> meta_graphs_of(const ModelFile& file);
/// Fails, listing the tag sets there are, unless one fits.
WireField choose_meta_graph(const ModelFile& file, const std::optional<std::vector<std::string>>& tags);

std::vector<std::string> tags_of(const WireField& meta_graph);
WireField graph_def_of(const WireField& meta_graph);

/// Relative to the assets directory.
std::vector<std::string> asset_filenames_of(const WireField& meta_graph);

/// The signatures that it gives of ops that graft does not know.
std::vector<Op> listed_custom_ops(const WireField& meta_graph);

/// All but the checkpoint, and not yet validated. Its custom ops must have been taught.
Model read_meta_graph(const ModelFile& file, const WireField& meta_graph, bool unused_functions);

/// Once the checkpoint is attached. Where a SavedModel has no init op, `tf.saved_model.load` sets its local
/// variables to their initial values. This adds the initializers of those that a signature needs.
void initialize_local_variables(Model& model);

/// Refers to nothing that is not in the graph.
WireWriter encode_meta_graph(const Model& model);

}  // namespace graft
