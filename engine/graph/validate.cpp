#include "engine/graph/validate.h"

#include <algorithm>

#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/calls.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// Calls inside calls. Code that follows calls may therefore recurse.
constexpr size_t deepest_call_nesting = 200;

bool fits_definition(const AttrValue& value, const AttrDef& definition) {
  using Kind = AttrValue::Kind;
  if (value.kind() == Kind::placeholder) return true;
  if (!definition.is_list) return value.kind() == definition.kind;
  if (value.kind() != Kind::list && value.kind() != Kind::none) return false;
  return std::ranges::all_of(value.list(),
                             [&](const AttrValue& item) { return item.kind() == definition.kind; });
}

void validate_attrs(const Node& node) {
  for (const AttrDef& definition : node.op->attrs) {
    const AttrValue* value = node.attrs.find(definition.name);
    if (value == nullptr && !definition.default_value) {
      fail("node '{}' ({}) lacks the attribute '{}'", node.name, node.op->name, definition.name);
    }
    if (value != nullptr && !fits_definition(*value, definition)) {
      fail("node '{}' ({}): attribute '{}' must be of kind {}{}, but is {}", node.name, node.op->name,
           definition.name, definition.is_list ? "list of " : "", to_string(definition.kind),
           to_string(*value));
    }
  }
  const Constant* constant = constant_of(node);
  const DType declared = constant != nullptr ? output_dtype(node, 0) : DType::invalid;
  if (declared != DType::invalid && declared != constant->dtype()) {
    fail("node '{}' (Const) has dtype {}, but its value is {}", node.name, to_string(declared),
         to_string(constant->dtype()));
  }
}

bool types_conflict(DType a, DType b) {
  return a != DType::invalid && b != DType::invalid && without_reference(a) != without_reference(b);
}

/// The function that a node calls by having its name as the op.
const Function* direct_callee(const Node& node, const FunctionLibrary& library) {
  const auto found = node.op->origin == Op::Origin::builtin ? library.end() : library.find(node.op->name);
  return found == library.end() ? nullptr : &found->second;
}

void validate_inputs(const Graph& graph, NodeId id, const FunctionLibrary& library) {
  const Node& node = graph.node(id);
  const auto given = static_cast<int>(graph.inputs(id).size());
  const Function* callee = direct_callee(node, library);
  const int wanted = callee ? static_cast<int>(callee->arguments.size()) : input_count(node).value_or(given);
  if (given != wanted) {
    fail("node '{}' ({}) has {}, but takes {}", node.name, node.op->name, counted(given, "input"), wanted);
  }
  for (int slot = 0; slot < given; ++slot) {
    const Port input = graph.input(id, slot);
    if (!graph.contains(input.node)) fail("node '{}': input {} is not connected", node.name, slot);
    const Node& source = graph.node(input.node);
    const Function* called = direct_callee(source, library);
    const std::optional<int> outputs =
        called ? static_cast<int>(called->results.size()) : output_count(source);
    if (outputs && input.index >= *outputs) {
      fail("node '{}': input '{}:{}' is out of range: that {} has {}", node.name, source.name, input.index,
           source.op->name, counted(*outputs, "output"));
    }
    const DType type = output_dtype(source, input.index);
    if (types_conflict(type, input_dtype(node, slot))) {
      fail("node '{}' ({}): input '{}' is {}, but must be {}", node.name, node.op->name, graph.name(input),
           to_string(type), to_string(input_dtype(node, slot)));
    }
  }
}

/// `role` is the attribute that names the function.
void validate_call(const Node& node, std::string_view role, const FunctionRef& reference,
                   const FunctionLibrary& library) {
  const auto found = library.find(reference.name);
  if (found == library.end()) {
    if (find_op(reference.name) != nullptr) return;
    fail("node '{}' calls the function '{}', which is not in the library", node.name, reference.name);
  }
  const Function& function = found->second;
  const int selectors = static_cast<int>(first_argument(node));
  const int arguments = *input_count(node) - selectors;
  const int results = role == "cond" ? 1 : *output_count(node);
  if (arguments != std::ssize(function.arguments) || results != std::ssize(function.results)) {
    fail("node '{}' calls '{}' with {} for {}, but it has {} and {}", node.name, function.name,
         counted(arguments, "argument"), counted(results, "result"), function.arguments.size(),
         function.results.size());
  }
  for (int i = 0; i < arguments; ++i) {
    const Node& argument = function.body.node(function.arguments[i]);
    if (types_conflict(input_dtype(node, i + selectors), output_dtype(argument, 0))) {
      fail("node '{}' passes {} for '{}' of '{}', which is {}", node.name,
           to_string(input_dtype(node, i + selectors)), argument.name, function.name,
           to_string(output_dtype(argument, 0)));
    }
  }
}

void validate_calls(const Node& node, const FunctionLibrary& library) {
  for (const AttrDef& definition : node.op->attrs) {
    if (definition.kind != AttrValue::Kind::function) continue;
    const AttrValue& value = node.attr(definition.name);
    if (value.kind() == AttrValue::Kind::placeholder) continue;
    const AttrValue::List functions = definition.is_list ? value.list() : AttrValue::List{value};
    if (functions.empty()) fail("node '{}' ({}) has no branches", node.name, node.op->name);
    for (const AttrValue& item : functions) validate_call(node, definition.name, item.function(), library);
  }
}

void validate_interface(const Function& function) {
  const std::vector<NodeId> ids = function.body.nodes();
  const auto count = std::ranges::count_if(ids, [&](NodeId id) { return function.is_interface(id); });
  if (static_cast<size_t>(count) != function.arguments.size() + function.results.size() + 1) {
    fail("its body holds an _Arg or _Retval node that its signature does not declare");
  }
}

void validate_nesting(const FunctionLibrary& library) {
  std::vector<std::string> names = keys_of(library);
  std::ranges::reverse(names);
  std::map<std::string, size_t> depths;
  for (const std::string& name : callees_first(names, library)) {
    size_t& depth = depths[name] = 1;
    for (const std::string& callee : direct_callees(library.at(name).body, library))
      depth = std::max(depth, 1 + depths.at(callee));
  }
  for (const auto& [name, depth] : depths) {
    if (depth > deepest_call_nesting)
      fail("function '{}' nests calls deeper than the limit of {}", name, deepest_call_nesting);
  }
}

}  // namespace

void validate(const Graph& graph, const FunctionLibrary& library) {
  const std::vector<NodeId> ids = graph.nodes();
  for (const NodeId id : ids) validate_attrs(graph.node(id));
  for (const NodeId id : ids) {
    const Node& node = graph.node(id);
    if (node.op->name != control_sink_op) validate_inputs(graph, id, library);
    if (node.op->call != Op::Call::none) validate_calls(node, library);
  }
  topological_order(graph);
}

void validate(const Model& model) {
  validate(model.graph, model.functions);
  for (const auto& entry : model.functions) {
    in_context(fmt::format("function '{}'", entry.first), [&] {
      validate_interface(entry.second);
      validate(entry.second.body, model.functions);
    });
  }
  validate_nesting(model.functions);
}

}  // namespace graft
