#include "tests/support/functions.h"

#include <algorithm>

#include "engine/ops/traits.h"
#include "tests/support/notation.h"

namespace graft::testing {

Function& add_function(Model& model, const std::string& name, std::string text,
                       std::vector<std::string> results) {
  Model parsed = model_of(std::move(text));
  Function function{.name = name, .body = std::move(parsed.graph)};
  Graph& body = function.body;
  function.control_sink = body.add(make_node("_control_sink", control_sink_op));
  std::ranges::sort(parsed.boundary.inputs);
  for (const std::string& input : parsed.boundary.inputs) {
    const NodeId id = body.node_named(input);
    body.update(
        id, make_node(input, "_Arg", {{"T", body.dtype({id})}, {"index", std::ssize(function.arguments)}}));
    function.arguments.push_back(id);
  }
  if (results.empty()) results = parsed.boundary.outputs;
  for (const std::string& result : results) {
    if (result.starts_with('^')) {
      body.add_control(body.node_named(result.substr(1)), function.control_sink);
    } else {
      const Port port = body.tensor_named(result);
      function.add_result("out" + std::to_string(function.results.size()), body.dtype(port), port);
    }
  }
  return model.functions[name] = std::move(function);
}

}  // namespace graft::testing
