#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/graph/model.h"
#include "engine/interpreter/kernel.h"

// Runs a model as TensorFlow would on a CPU, for folding, verifying and `graft run`. A Session plans the
// nodes that the fetches need (plan.h), and the executor runs control flow and calls itself, and every other
// op by its kernel (kernel.h, kernels/). What it cannot compute as TensorFlow does is Unsupported, never a
// guess, and the same seed gives the same values.

namespace graft {

/// By tensor name.
using Feeds = std::map<std::string, Tensor>;

/// Sees each node that runs or is fed, with its outputs; one that is dead or has no value is invalid.
/// `function` is empty in the main graph.
using RunObserver =
    std::function<void(const std::string& function, NodeId id, std::span<const Tensor> outputs)>;

/// Sees each kernel that ran, each Switch and each conditional, with what it read. Of the last two, it sees
/// only the input that chose the way, and no outputs.
using StepObserver = std::function<void(const std::string& function, const Graph& graph, NodeId id,
                                        std::span<const Tensor> inputs, std::span<const Tensor> outputs)>;

/// What one run may cost. Beyond any of these it is refused as Unsupported.
struct RunLimits {
  /// Loop iterations and function calls together.
  int64_t steps = 2'000'000;
  /// Of calls and loops within each other.
  int depth = 200;
  /// How much the process may grow during the run.
  int64_t memory_bytes = int64_t{12} << 30;
};

struct SessionOptions {
  /// A random op's draws follow from this and from its name, with the names of the calls around it in
  /// front, as inlining would write it. So a model and its rewritten form draw the same values.
  /// An op with seeds of its own draws what TensorFlow draws.
  uint64_t seed = 0;
  /// For random ops that were renamed: the name to draw under, by present name.
  std::map<std::string, std::string> random_names{};
  RunObserver observer{};
  /// May stand in for `evaluate` on nodes without effects, to reuse results.
  std::function<Tensors(const Node&, std::span<const Tensor>)> evaluate_pure{};
  RunLimits limits{};
  /// Unless 0, nodes run in a random order among those that the edges allow, which brings races to light.
  uint64_t order_seed = 0;
  /// What messages call the inputs, by node, where that is not the node's name.
  std::map<std::string, std::string> input_labels{};
  StepObserver on_step{};

  const std::string& input_label(const std::string& name) const {
    const auto found = input_labels.find(name);
    return found != input_labels.end() ? found->second : name;
  }
};

/// One fetched tensor, or why there is none.
struct Fetched {
  enum class Outcome {
    computed,
    /// It lies on a branch that was not taken.
    dead,
    /// It depends on something that the interpreter lacks.
    unsupported,
    /// TensorFlow would fail too: an index out of range, shapes that do not fit, a missing feed.
    failed,
  };
  Outcome outcome = Outcome::computed;
  Tensor value{};
  std::string problem{};
};

/// Runs a model as it is, with its functions, control flow, variables and tables. State lasts from one
/// run to the next. The model must outlive the session.
class Session {
 public:
  /// Variables are read from the checkpoint as they are needed; the initializers run before the first run.
  explicit Session(const Model& model, SessionOptions options = {});
  ~Session();

  /// Computes only what the fetches need. Fails, naming the node, unless all are computed. A fetched
  /// node that has no outputs is run, and gives an invalid tensor; so does any node written "^name".
  Tensors run(const Feeds& feeds, const std::vector<std::string>& fetches);
  /// Goes on past a node that cannot run, and computes whatever does not depend on it.
  std::vector<Fetched> try_run(const Feeds& feeds, const std::vector<std::string>& fetches);

 private:
  struct Implementation;
  std::unique_ptr<Implementation> implementation_;
};

/// Whether the interpreter runs the op, by a kernel or as control flow.
bool can_run(const Op& op);

}  // namespace graft
