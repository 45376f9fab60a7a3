#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "engine/base/snippet.h"
#include "engine/graph/journal.h"
#include "engine/graph/model.h"

// The notation in which graphs, patterns and replacements are written. Text becomes tokens (lexer.h), then
// syntax (syntax.h), then typed nodes (statement_builder.h, node_typing.h, literals.h); this file also prints
// graphs and compares them. Every error points into the text, and a graph printed with all its values reads
// back as the same graph.
//
// Whole graphs in rule notation, read, printed and compared:
//
//     x = Placeholder(dtype=float32, shape=[?, 4])
//     `dense/kernel` = random([4, 2])
//     s = Split(1, MatMul(x, `dense/kernel`) + [0.5, 1], num_split=2, device='/cpu:0')
//     y = Neg(s:1, ^x)
//
// Statements may come in any order, so a Merge can name its NextIteration.

namespace graft {

struct GraphOptions {
  /// The last statement when empty.
  std::vector<std::string> outputs{};
  /// Ops that may be used though they have no signature.
  std::vector<std::string> custom_ops{};
  /// Takes any unknown op as a custom one, and any unknown name as a Placeholder of its neighbour's type.
  bool lenient = false;
};

/// The boundary's inputs are the Placeholders.
Model parse_model(const Snippet& text, const GraphOptions& options = {});

/// `given` with the statements of `expect` in place of those of the same name, cut down to what `boundary`
/// needs. A node to which `expect` gives a `name=` is kept, so that comparing checks that name.
Model parse_expected_model(const Snippet& expect, const Snippet& given, const Boundary& boundary,
                           const GraphOptions& options = {});

/// The Placeholders become the arguments, in the order written, and the outputs the results.
Function parse_function(std::string name, const Snippet& text, const GraphOptions& options = {});

constexpr int64_t all_values = std::numeric_limits<int64_t>::max();

struct PrintOptions {
  /// Of one constant; "..." stands for the rest.
  int64_t most_values = 8;
  /// Also the attributes that have their default, and those that follow from the inputs, as T does.
  bool all_attrs = false;
  /// Also `_output_shapes`, which would drown most lines. `all_attrs` implies it.
  bool output_shapes = false;
};

/// In backticks unless it is an identifier.
std::string name_notation(std::string_view name);
std::string attr_notation(const AttrValue& value, const PrintOptions& options = {});
/// "Op(a, b, ^c, attr=1)", from inputs and control inputs that are notation already.
std::string call_notation(const Node& node, std::span<const std::string> inputs,
                          std::span<const std::string> controls, const PrintOptions& options = {});
/// "y = Relu(x)", without a line ending.
std::string node_notation(const Graph& graph, NodeId id, const PrintOptions& options = {});
/// A line for each node, in topological order.
std::string graph_notation(const Graph& graph, const PrintOptions& options = {});
/// A line for each node of `evidence.before` or `evidence.after`. It reads as a graph after
/// `inputs_notation`.
std::string excerpt_notation(const Excerpt& excerpt, const Evidence& evidence,
                             const PrintOptions& options = {});
/// A Placeholder for each of `evidence.inputs`.
std::string inputs_notation(const Evidence& evidence);

/// What to make of the nodes that nothing in the boundary needs. Unused Placeholders never count.
enum class DeadNodes { count, ignore };

/// Whether the graphs are equal up to the names of inner nodes, the sharing of constants, attributes that
/// have their default, and the last digits of floats. `const _`, in either, equals any constant.
bool same_graph(const Model& a, const Model& b, DeadNodes dead = DeadNodes::ignore);

/// The graph written so that equal graphs read alike, for showing how two differ: inner nodes are nested
/// or numbered, and a constant that is cut short is followed by a digest.
std::string canonical_notation(const Model& model, DeadNodes dead = DeadNodes::ignore);

}  // namespace graft
