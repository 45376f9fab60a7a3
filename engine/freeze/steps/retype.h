#pragma once

#include <map>

#include "engine/analysis/handles.h"
#include "engine/analysis/nesting.h"

namespace graft {

/// What a tensor holds once it is the variable's value instead of its handle.
struct ValueType {
  DType dtype;
  Shape shape;
};
/// By handle group.
using ValueTypes = std::map<size_t, ValueType>;

/// Changes the nodes of one graph that take or give the handle of a frozen variable.
class GraphRetyper {
 public:
  GraphRetyper(Graph& graph, const HandleFlow& flow, const ValueTypes& types)
      : graph_(graph), flow_(flow), types_(types), nesting_(graph) {}

  /// Null unless the port is such a handle.
  const ValueType* type_of(Port port) const;
  void make_constant(NodeId variable, const Tensor& value);
  void retype(NodeId id);
  /// For the function whose body the graph is.
  void retype_input_shapes(Function& function) const;

 private:
  void retype_arguments(Node& node, NodeId id, const std::vector<ArgDef>& arguments, bool inputs) const;
  void replace_read(NodeId id, DType dtype);
  void replace_gather(NodeId id, DType dtype);
  void replace_by_source(NodeId id, Node source, DType dtype);

  Graph& graph_;
  const HandleFlow& flow_;
  const ValueTypes& types_;
  Nesting nesting_;
};

}  // namespace graft
