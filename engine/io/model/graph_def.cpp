#include "engine/io/model/graph_def.h"

#include <utility>

#include "engine/base/error_context.h"
#include "engine/base/text.h"
#include "engine/graph/gradients.h"
#include "engine/graph/traversal.h"
#include "engine/io/model/function_def.h"
#include "engine/io/wire/read_limits.h"

namespace graft {
namespace {

/// A GraphDef's fields, sorted by what becomes of them.
struct GraphDefParts {
  std::vector<WireField> nodes;
  EncodedFunctions functions;
  WireWriter carried;

  explicit GraphDefParts(const WireField& graph_def) {
    for (const WireField& field : WireFields(graph_def)) {
      if (field.is(pb::GraphDef::kNodeFieldNumber)) {
        nodes.push_back(field);
      } else if (field.is(pb::GraphDef::kLibraryFieldNumber)) {
        add_library(field);
      } else {
        carried.append(field.encoded);
      }
    }
  }

  void add_library(const WireField& library) {
    std::string other_fields;
    for (const WireField& field : WireFields(library)) {
      if (field.is(pb::FunctionDefLibrary::kFunctionFieldNumber)) {
        add_function(field);
      } else {
        other_fields += field.encoded;
      }
    }
    if (!other_fields.empty()) carried.add(pb::GraphDef::kLibraryFieldNumber, other_fields);
  }

  void add_function(const WireField& function_def) {
    const std::string_view name =
        nested_field(function_def, {pb::FunctionDef::kSignatureFieldNumber, pb::OpDef::kNameFieldNumber})
            .bytes;
    if (name.empty()) fail("a function has no name");
    const WireField& first = functions.emplace(name, function_def).first->second;
    if (first.bytes.data() != function_def.bytes.data() && first.bytes != function_def.bytes) {
      fail("two different functions are named '{}'", name);
    }
  }
};

void add_callees(const Graph& graph, std::vector<std::string>& names) {
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    for (std::string& name : referenced_functions(node)) names.push_back(std::move(name));
    if (node.op->origin != Op::Origin::builtin) names.push_back(node.op->name);
  }
}

void read_functions(const EncodedFunctions& encoded, std::vector<std::string> wanted, NodeReader& nodes,
                    FunctionLibrary& library) {
  while (!wanted.empty()) {
    const std::string name = std::move(wanted.back());
    wanted.pop_back();
    const auto found = encoded.find(name);
    if (found == encoded.end() || library.contains(name)) continue;
    in_context(fmt::format("function '{}'", name), [&] {
      Function function = read_function(found->second, encoded, nodes);
      add_callees(library.emplace(name, std::move(function)).first->second.body, wanted);
    });
  }
}

/// TensorFlow rejects a gradient whose function is gone.
void list_gradients(pb::FunctionDefLibrary& carried, const FunctionLibrary& functions) {
  const pb::FunctionDefLibrary all = carried;
  carried.clear_gradient();
  carried.clear_registered_gradients();
  for (const auto& [name, function] : functions) {
    if (!functions.contains(function.gradient)) continue;
    pb::GradientDef& entry = *carried.add_gradient();
    entry.set_function_name(name);
    entry.set_gradient_func(function.gradient);
  }
  for (const pb::RegisteredGradient& gradient : all.registered_gradients()) {
    if (functions.contains(gradient.gradient_func())) *carried.add_registered_gradients() = gradient;
  }
}

WireWriter encode_library(const FunctionLibrary& functions, pb::FunctionDefLibrary carried) {
  WireWriter library;
  for (const auto& entry : functions) {
    in_context(fmt::format("function '{}'", entry.first), [&] {
      library.add(pb::FunctionDefLibrary::kFunctionFieldNumber, encode_function(entry.second, functions));
    });
  }
  list_gradients(carried, functions);
  library.append(carried.SerializeAsString());
  return library;
}

}  // namespace

Model read_graph_def(const WireField& graph_def, const std::shared_ptr<const void>& owner,
                     bool unused_functions) {
  const GraphDefParts parts(graph_def);
  if (parts.nodes.empty()) fail("the graph is empty: it has no nodes");
  Model model;
  model.carried_fields = parts.carried.flattened();
  pb::GraphDef carried;
  WireField{model.carried_fields, graph_def.offset}.parse_into(carried);
  model.producer = carried.versions().producer();

  NodeReader nodes(owner);
  nodes.read_into(model.graph, parts.nodes, [&](std::string_view input, std::vector<Port>& ports) {
    const TensorName tensor = parse_tensor_name(input);
    ports.push_back({model.graph.node_named(tensor.node), tensor.port});
  });
  std::vector<std::string> wanted;
  if (unused_functions) {
    for (const auto& [name, function_def] : parts.functions) wanted.emplace_back(name);
  } else if (!parts.functions.empty()) {
    add_callees(model.graph, wanted);
  }
  // A gradient is read only once something turns out to need it.
  while (!wanted.empty()) {
    read_functions(parts.functions, std::exchange(wanted, {}), nodes, model.functions);
    if (carried.library().gradient().empty()) break;
    for (const pb::GradientDef& entry : carried.library().gradient()) {
      const auto function = model.functions.find(entry.function_name());
      if (function != model.functions.end()) function->second.gradient = entry.gradient_func();
    }
    for (const std::string& name : differentiated_functions(model)) {
      if (!model.functions.contains(name) && parts.functions.contains(name)) wanted.push_back(name);
    }
  }
  for (const std::string& upgrade : nodes.upgrades()) {
    model.notes.push_back(
        fmt::format("the graph is older than the attribute {}, which TensorFlow now requires; "
                    "'graft rewrite' adds it",
                    upgrade));
  }
  return model;
}

WireWriter encode_graph_def(const Model& model) {
  const Graph& graph = model.graph;
  WireWriter out;
  NodeWriter nodes(graph, [&](Port port) { return graph.name(port); });
  for (const NodeId id : topological_order(graph)) {
    out.add(pb::GraphDef::kNodeFieldNumber, nodes.encode(graph.node(id), id));
  }
  pb::GraphDef carried;
  WireField{model.carried_fields}.parse_into(carried);
  const WireWriter library = encode_library(model.functions, carried.library());
  if (library.size() > 0) out.add(pb::GraphDef::kLibraryFieldNumber, library);
  carried.clear_library();
  if (carried.versions().producer() != model.producer)
    carried.mutable_versions()->set_producer(model.producer);
  out.append(carried.SerializeAsString());
  check_message_size(out.size());
  return out;
}

void check_message_size(size_t bytes) {
  if (bytes <= limits::message_bytes) return;
  throw Error(fmt::format("the graph takes {}, over protocol buffers' limit of 2 GiB",
                          byte_count(static_cast<int64_t>(bytes))),
              "write a SavedModel with --no-freeze, which keeps the variables outside the graph");
}

}  // namespace graft
