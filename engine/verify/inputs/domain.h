#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/analysis/model_shapes.h"
#include "engine/graph/arguments.h"
#include "engine/verify/inputs/examples.h"
#include "engine/verify/inputs/table_keys.h"

namespace graft {

struct Domain;

struct ExampleFeature : ParsedFeature {
  std::shared_ptr<const Domain> domain{};
};

/// What the consumers of a tensor ask of its values and its shape.
struct Domain {
  enum class Role {
    data,
    /// Gives a shape, an axis or a count, so that most values are wrong and large ones are costly.
    structure,
    /// Segment ids.
    sorted,
    /// The indices and the dense shape of a sparse tensor.
    coordinates,
    extent,
    /// Text that is parsed as a number.
    numeral,
    /// A serialized tf.Example or tf.SequenceExample.
    example,
    /// The bytes of a WAV file.
    sound,
  };

  Role role = Role::data;
  /// It indexes something: whole numbers in [0, limit).
  std::optional<int64_t> limit{};
  bool divides = false;
  /// Constants that it is compared with.
  std::vector<double> thresholds{};
  /// The keys of the tables that it is looked up in, and texts that it is compared with.
  Tensors keys{};
  std::vector<ExampleFeature> features{};
  /// A shape that its first consumers would take.
  Shape fitting_shape{};

  /// Takes in the values that are of interest to another model's consumers, but none of their limits.
  void add_interests_of(const Domain& other);
};

/// Whether that input is a shape, an axis or a count.
bool gives_structure(const Node& node, size_t slot);

/// Follows tensors to their consumers, through calls, conditionals and loops.
class DomainFinder {
 public:
  /// The model must outlive this.
  explicit DomainFinder(const Model& model) : model_(model), table_keys_(model) {}

  /// Of a tensor of the main graph.
  Domain domain_of(Port port) { return follow({nullptr, port}); }
  const TensorFacts& facts(Port port) { return facts(nullptr, port); }

 private:
  /// A tensor that derives from the one that is followed.
  struct Trace {
    /// Null in the main graph.
    const Function* function;
    Port port;
    /// The trace that entered this function, and the call it went through, for finding its other arguments.
    std::shared_ptr<const Trace> caller{};
    NodeId call = no_node;
    /// Whether it holds the very same values, but for `offset`, and whether in the same shape.
    bool same_values = true;
    bool same_shape = true;
    int64_t offset = 0;
  };

  Domain follow(const Trace& start);
  void pass_on(const Trace& trace, Use use, std::vector<Trace>& pending);
  void enter_functions(const Trace& trace, Use use, std::vector<Trace>& pending) const;
  void note_bounds(const Trace& trace, Use use, Domain& domain);
  void note_values(const Trace& trace, Use use, Domain& domain);
  void note_shape(const Trace& trace, Use use, Domain& domain);
  void note_features(const Trace& trace, NodeId parser, Domain& domain);
  std::optional<int64_t> index_limit(const Trace& trace, Use use);

  const Graph& graph_of(const Function* function) const { return function ? function->body : model_.graph; }
  const TensorFacts& facts(const Function* function, Port port);
  /// Where another input of the node comes from, looking out of the functions that the trace entered.
  std::pair<const Function*, Port> origin(const Trace& trace, NodeId id, size_t slot) const;
  const TensorFacts& operand(const Trace& trace, NodeId id, size_t slot);

  const Model& model_;
  TableKeys table_keys_;
  ModelShapes shapes_{model_};
  bool within_example_ = false;
};

}  // namespace graft
