#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/graph/function.h"

// The model and what can be read straight off it. A Model holds a Graph of immutable Nodes, Functions and
// signatures; validate.h says whether TensorFlow would import it, and journal.h records what changed it. The
// other files each answer one question for the whole engine: what reaches what (traversal.h), what a node
// calls (calls.h), whether two nodes compute the same (numbering.h) or hold the same state (resources.h),
// what a key stands for (signatures.h), and what refers to a node by name (name_references.h). Nothing here
// runs an op.

namespace graft {

/// One input or output of a signature.
struct SignatureTensor {
  /// "node:port". Empty for a sparse or composite tensor, which has `components` instead.
  std::string tensor;
  DType dtype = DType::invalid;
  Shape shape{};
  std::vector<std::string> components{};
  /// For a sparse or composite tensor, its serialized TensorInfo; `components` overrides the names in it.
  std::string carried_fields{};
};

struct Signature {
  std::map<std::string, SignatureTensor> inputs;
  std::map<std::string, SignatureTensor> outputs;
  std::string method;
  /// The fields that graft only carries, as a serialized SignatureDef.
  std::string carried_fields;
};

/// A tensor in a checkpoint. Nothing is read, and no checksum is verified, until `read` is called.
struct SavedTensor {
  /// For messages. `read` fails, naming it, if the checkpoint lacks it.
  std::string key;
  std::function<Tensor()> read;
};

struct SavedTable {
  SavedTensor keys;
  SavedTensor values;
};

/// What a restore op puts back by other ops than an assignment or an import: rows that it inserts, an
/// ensemble of trees, a custom op's state.
struct OtherSavedState {
  std::string restore_op;
  /// The nodes that declare those resources. An empty name stands for state that has no such node.
  std::set<std::string> resources{};
  /// Every tensor that the restore op reads, by key and slice.
  std::map<std::pair<std::string, std::string>, SavedTensor> tensors{};
};

/// A file that loaders tell the initializers about, by feeding its path to `tensor`.
struct Asset {
  std::string tensor;
  /// Relative to the assets directory.
  std::string filename;
  std::filesystem::path path;
};

/// The names in a SaverDef.
struct Saver {
  std::string filename_tensor;
  std::string save_tensor;
  std::string restore_op;
};

struct Collection {
  /// Node or tensor names, when it lists those.
  std::vector<std::string> nodes;
  /// Otherwise the serialized CollectionDef.
  std::string carried_fields;
};

/// What a model's users rely on: these nodes stay, under their names.
struct Boundary {
  /// Tensors that are fed.
  std::vector<std::string> inputs;
  /// Tensors that are fetched. A node without outputs may stand here too.
  std::vector<std::string> outputs;
  /// Nodes to run, in order, before anything else.
  std::vector<std::string> initializers;
  /// Nodes that may be either fed or fetched.
  std::vector<std::string> kept;
};

struct LoadedCheckpoint;

/// A graph with all that it takes to run it.
struct Model {
  enum class Kind { graph_def, meta_graph, saved_model };

  Kind kind = Kind::graph_def;
  Graph graph;
  FunctionLibrary functions;
  /// A loader knows only the initializers; freezing fills in the rest.
  Boundary boundary;
  std::map<std::string, Signature> signatures;
  std::vector<std::string> tags;
  /// What the checkpoint holds, by the name of the variable's or the table's node in `graph`.
  std::map<std::string, SavedTensor> variables;
  std::map<std::string, SavedTable> tables;
  std::vector<Asset> assets;
  std::optional<Saver> saver;
  std::map<std::string, Collection> collections;
  /// `versions.producer`. Up to 21, a Placeholder's empty shape means an unknown one.
  int producer = 0;
  /// The fields that graft only carries, `versions` among them, as a serialized GraphDef.
  std::string carried_fields;
  /// The files that the model was read from.
  std::vector<std::filesystem::path> files;
  std::optional<OtherSavedState> other_saved_state{};
  /// For the user: what loading chose, or had no use for.
  std::vector<std::string> notes{};
  /// For values that are wanted under other keys. Null if the model was loaded without a checkpoint.
  std::shared_ptr<const LoadedCheckpoint> checkpoint{};
};

/// What a Placeholder says of the tensors it takes, read as TensorFlow reads it for this producer.
Shape placeholder_shape(const Node& placeholder, int producer);

/// The nodes of the main graph that the boundary, the signatures and the assets name, by role.
struct PinnedNodes {
  /// May be given any value from outside, so nothing may be assumed of what they compute.
  std::vector<NodeId> fed;
  /// All of them, the fed ones included.
  std::vector<NodeId> all;
};
PinnedNodes pinned_nodes(const Model& model);

}  // namespace graft
