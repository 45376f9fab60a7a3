#include "engine/analysis/written_shapes.h"

#include <algorithm>

#include "engine/analysis/facts.h"

namespace graft {
namespace {

class ListWrites {
 public:
  explicit ListWrites(ModelShapes& model_shapes)
      : model_shapes_(model_shapes), model_(model_shapes.model()) {}

  /// Whether all that becomes of the list is known. It may leave a function only as the result `way_out`.
  bool follow(const Graph& graph, ShapeInference& shapes, Port list, NodeId way_out) {
    for (std::vector<Port> pending{list}; !pending.empty();) {
      const Port port = pending.back();
      pending.pop_back();
      for (const Use use : graph.uses(port.node)) {
        if (graph.source(use) != port || use.node == way_out) continue;
        const Node& node = graph.node(use.node);
        if (is_reader(*node.op)) continue;
        if (is_writer(*node.op) && use.slot == 0) {
          add(shapes.shape(graph.input_ports(use.node).back()));
        } else if (node.op->call == Op::Call::while_) {
          if (!follow_into(node.attr("cond"), use.slot, false)) return false;
          if (!follow_into(node.attr("body"), use.slot, true)) return false;
        } else if (!node.op->forwards_inputs) {
          return false;
        }
        pending.push_back({use.node, static_cast<int>(use.slot)});
      }
    }
    return true;
  }

  Shape common_shape() const { return common_ ? common_->shape : Shape(); }

 private:
  /// Bounds the work where functions call themselves, or each other many times over.
  static constexpr int most_functions = 64;

  static bool is_writer(const Op& op) {
    return op.name == "TensorListSetItem" || op.name == "TensorListPushBack";
  }

  static bool is_reader(const Op& op) {
    return op.name.starts_with("TensorList") && op.name != "TensorListElementShape" &&
           std::ranges::none_of(op.outputs, [](const auto& output) { return output.type == DType::variant; });
  }

  void add(const Shape& shape) {
    const TensorFacts element{.shape = shape};
    common_ = common_ ? either(*common_, element) : element;
  }

  bool follow_into(const AttrValue& callee, size_t slot, bool is_body) {
    const auto found = model_.functions.find(callee.function().name);
    if (found == model_.functions.end() || ++functions_entered_ > most_functions) return false;
    const Function& function = found->second;
    if (slot >= function.arguments.size() || (is_body && slot >= function.results.size())) return false;
    ShapeInference shapes = model_shapes_.afresh(function);
    return follow(function.body, shapes, {function.arguments[slot], 0},
                  is_body ? function.results[slot] : no_node);
  }

  ModelShapes& model_shapes_;
  const Model& model_;
  std::optional<TensorFacts> common_;
  int functions_entered_ = 0;
};

}  // namespace

Shape written_shape(ModelShapes& model_shapes, const Graph& graph, ShapeInference& shapes, Port list) {
  ListWrites writes(model_shapes);
  return writes.follow(graph, shapes, list, no_node) ? writes.common_shape() : Shape();
}

}  // namespace graft
