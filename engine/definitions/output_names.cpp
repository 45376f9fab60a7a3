#include "engine/definitions/output_names.h"

#include "engine/ops/defined_ops.h"

namespace graft {

OutputNames output_names_in(const Model& model) {
  OutputNames names;
  for (const auto& [name, function] : model.functions) {
    for (const NodeId id : function.body.nodes()) {
      const Node& node = function.body.node(id);
      if (is_defined(*node.op) && !port_names(node).empty()) names.emplace(node.op, port_names(node));
    }
  }
  return names;
}

void give_output_names(Model& model, const OutputNames& names) {
  for (auto& [name, function] : model.functions) {
    for (const NodeId id : function.body.nodes()) {
      const auto found = names.find(function.body.node(id).op);
      if (found == names.end() || !port_names(function.body.node(id)).empty()) continue;
      Node node = function.body.node(id);
      set_port_names(node, found->second);
      function.body.update(id, std::move(node));
    }
  }
}

const std::vector<std::string>& port_names(const Node& node) {
  static const std::vector<std::string> none;
  return node.extras ? node.extras->port_names : none;
}

void set_port_names(Node& node, std::vector<std::string> names) {
  auto extras = std::make_shared<NodeExtras>(node.extras ? *node.extras : NodeExtras());
  extras->port_names = std::move(names);
  node.extras = std::move(extras);
}

}  // namespace graft
