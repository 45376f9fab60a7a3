#include "engine/graph/function.h"

#include "engine/ops/traits.h"

namespace graft {

// The interface nodes' names start with '_', which no stored node's name may.

Function Function::named(std::string name) {
  Function function{.name = std::move(name)};
  function.control_sink = function.body.add(make_node("_control_sink", control_sink_op));
  return function;
}

NodeId Function::add_argument(std::string argument_name, DType dtype) {
  Node node = make_node(std::move(argument_name), "_Arg", {{"T", dtype}, {"index", std::ssize(arguments)}});
  return arguments.emplace_back(body.add(std::move(node)));
}

NodeId Function::add_result(std::string result_name, DType dtype, Port source) {
  Node node = make_node(body.unique_name("_result/" + result_name), "_Retval",
                        {{"T", dtype}, {"index", std::ssize(results)}});
  result_names.push_back(std::move(result_name));
  return results.emplace_back(body.add(std::move(node), {source}));
}

bool Function::is_interface(NodeId id) const {
  return id == control_sink || body.node(id).is("_Arg") || body.node(id).is("_Retval");
}

std::vector<std::string> called_functions(const Node& node, const FunctionLibrary& library) {
  std::vector<std::string> names = referenced_functions(node);
  if (node.op->origin != Op::Origin::builtin && library.contains(node.op->name))
    names.push_back(node.op->name);
  return names;
}

}  // namespace graft
