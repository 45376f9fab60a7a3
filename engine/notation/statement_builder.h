#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/notation/graph_notation.h"
#include "engine/notation/literals.h"
#include "engine/notation/node_typing.h"

namespace graft {

/// The op, failing with the nearest name unless it has a signature or is among `custom_ops`.
const Op& resolve_op(const Word& name, std::span<const std::string> custom_ops);

/// The node's name that a call gives by `name=`, or null.
const std::string* explicit_name(const Syntax& call);

/// Adds statements to a graph, each after those that it reads.
class StatementBuilder {
 public:
  /// Nameless nodes avoid the names in `declared`, and those alone may be read before they are added.
  StatementBuilder(const GraphOptions& options, std::unordered_set<std::string> declared)
      : options_(options), declared_(std::move(declared)) {}

  Port add(const Assignment& statement);
  /// A tensor, by the name of its statement or of its node.
  Port tensor_named(const std::string& name) const;
  /// Connects the inputs that close loops.
  void close_loops();
  Graph& graph() { return graph_; }

 private:
  struct Inputs {
    std::vector<Port> ports;
    std::vector<int> written;
    std::vector<std::pair<size_t, const Syntax*>> loops;
  };

  /// `name` is for the outermost node, and empty inside.
  Port tensor(const Syntax& syntax, const std::string& name = {});
  Port reference(const Syntax& syntax);
  Port output(const Syntax& syntax, const std::string& name);
  Port constant(const Syntax& syntax, const std::string& name);
  Port operation(const Op& op, const Syntax& syntax, const std::string& name);
  Inputs inputs_of(const Op& op, const Syntax& syntax);
  void settle(Node& node, const Inputs& inputs);
  /// Takes back the types that were only guessed for `const _`.
  void leave_types_open(NodeId id, const Attrs& written);
  InputType type_of(Port port) const;
  void fix_type(NodeId id, DType dtype);
  void set_keywords(Node& node, const Syntax& call) const;
  NodeId insert(Node node, const Syntax& syntax, const std::string& name, std::span<const Port> inputs = {});

  const GraphOptions& options_;
  std::unordered_set<std::string> declared_;
  Graph graph_;
  std::unordered_map<std::string, Port> tensors_;
  std::unordered_map<std::string, int> nameless_count_;
  /// Nodes whose first consumer chooses their type, with their values if they have any.
  std::unordered_map<NodeId, std::optional<WrittenConstant>> untyped_;
  /// `const _`, and the tensors whose type follows from it alone, each with a guess at its type.
  std::unordered_map<Port, DType> open_types_;
  std::vector<std::pair<Use, const Syntax*>> loops_;
  uint64_t next_seed_ = 0;
};

}  // namespace graft
