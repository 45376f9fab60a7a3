#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/freeze/steps/inline_call.h"
#include "engine/graph/journal.h"
#include "engine/graph/model.h"

// Turns a model as it was saved into one that is ready for rules. freeze.cpp is the sequence; state.h lists
// its steps, the files that hold them, and what they hand to each other. A variable becomes a constant only
// if nothing that stays can write it, and a model that cannot be frozen rightly is refused.

namespace graft {

/// A tensor to cut at, which becomes a Placeholder. Its type and shape are inferred unless given.
struct Cut {
  std::string tensor;
  std::optional<DType> dtype{};
  std::optional<Shape> shape{};
};

/// A comma-separated list such as "x,Mul=float32[1,?,299,3]".
std::vector<Cut> parse_cuts(std::string_view text);

/// Says that an input, a tensor or a variable has this value.
struct BoundValue {
  std::string name;
  /// A literal such as "false" or "[1, 2]", which takes the type of what it is bound to; or a tensor.
  std::variant<std::string, Tensor> value;
};

/// A signature for the result: its tensors by their keys.
struct WantedSignature {
  std::map<std::string, std::string> inputs{};
  std::map<std::string, std::string> outputs{};
  std::string method{};
};

struct FreezeOptions {
  /// By default, all for a SavedModel result; else `serving_default`, or the only one.
  std::string signature{};
  std::vector<Cut> inputs{};
  /// By default the signature's, else the graph's sinks.
  std::vector<std::string> outputs{};
  std::vector<std::string> initializers{};
  /// RE2 searches over node names.
  std::vector<std::string> keep{};
  /// Old name, new name.
  std::vector<std::pair<std::string, std::string>> renames{};
  bool freeze_variables = true;
  /// A SavedModel can carry variables and several signatures; a GraphDef cannot.
  bool for_saved_model = false;
  /// Whether the result will be compared with the model as loaded.
  bool keep_reference = true;
  std::vector<BoundValue> bindings{};
  /// RE2 searches over the names of variables. These stay variables.
  std::vector<std::string> keep_variables{};
  /// New values for variables or constants, by name.
  std::map<std::string, Tensor> weights{};
  /// An RE2 pattern for the whole name of a variable, and the checkpoint key that it then takes.
  std::vector<std::pair<std::string, std::string>> restores{};
  /// Also inline the calls that are marked `_noinline` or for XLA.
  bool inline_all = false;
  /// Key, tensor: more outputs for the default signature.
  std::vector<std::pair<std::string, std::string>> added_outputs{};
  /// Old key, new key.
  std::vector<std::pair<std::string, std::string>> key_renames{};
  std::map<std::string, WantedSignature> signatures{};
  /// RE2 searches over the keys of inputs. These repeat one row, so callers may send just that.
  std::vector<std::string> same_rows{};
};

/// One tensor, under its name in the reference and its name in the result.
struct Counterpart {
  std::string reference;
  std::string result;
  /// As users know it: its key in the signature, or else its name in the result.
  std::string label;
};

/// One way to call the model: a signature, or the inputs and outputs of a bare graph.
struct EntryPoint {
  /// Empty for a bare graph.
  std::string signature;
  std::vector<Counterpart> inputs;
  std::vector<Counterpart> outputs;
};

/// What the reference has that the model as loaded lacks, by the names that its nodes were loaded with. A
/// node in a call goes by its inlined name.
struct ReferenceSetup {
  /// A bound value or a weight. `function` is empty for the main graph.
  struct Value {
    std::string function;
    std::string tensor;
    Tensor value;
  };

  /// To run first, in order; the model's own among them.
  std::vector<std::string> initializers{};
  std::vector<Value> values{};
  /// By variable, the checkpoint key that it takes in place of its own.
  std::map<std::string, std::string> restored{};
  /// By input that repeats its first row, the input whose rows say how often.
  std::map<std::string, std::string> same_rows{};
  /// By output that is fetched inside an inlined call, the name that it was asked for by.
  std::map<std::string, std::string> asked_outputs{};
};

struct Frozen {
  /// Ready for rules, with its boundary filled in.
  Model model;
  /// What the result must agree with: the model as loaded, with the asked-for initializers. Its calls are
  /// inlined only when an input or output lies inside one. Null without `keep_reference`.
  std::shared_ptr<const Model> reference;
  std::vector<EntryPoint> entry_points;
  /// For the user: substituted names, variables that stay variables.
  std::vector<std::string> notes;
  /// The inputs that now take more sizes, by their name in the reference, with the shape that they had.
  std::map<std::string, Shape> widened{};
  ReferenceSetup setup{};
};

/// Inlines calls, names the inputs and outputs, cuts, prunes, and turns variables into constants.
Frozen freeze(Model loaded, const FreezeOptions& options, Journal& journal);

/// After the rules: drops unused functions and references to nodes that are gone, keeps loaders from losing
/// an order of effects, and gives a SavedModel that still has variables its saver.
void finish(Model& model, const FreezeOptions& options, Journal& journal);

}  // namespace graft
