#include "engine/definitions/use_definitions.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/definitions/definition.h"
#include "engine/definitions/output_names.h"
#include "engine/graph/validate.h"

namespace graft {
namespace {

using DefinitionsByName = std::map<std::string_view, const Definition*>;

[[noreturn]] void refuse_misfit(const Definition& definition, const std::string& problem) {
  throw Error(fmt::format("the definition of {} ({}) does not fit the model: {}", definition.op.name,
                          definition.source, problem),
              "mend its parameters, or give the op's signature with --op-defs");
}

/// A SavedModel states the signatures of its ops, and may have been read after the pack.
void check_late_signature(const Definition& definition) {
  const Op* stated = find_op(definition.op.name);
  if (stated == nullptr || definition.has_stated_signature) return;
  const auto same_type = [](const ArgDef& a, const ArgDef& b) {
    return a.type == b.type && a.type_attr == b.type_attr && a.is_list() == b.is_list() &&
           a.is_reference == b.is_reference;
  };
  if (!std::ranges::equal(stated->inputs, definition.op.inputs, same_type) ||
      !std::ranges::equal(stated->outputs, definition.op.outputs, same_type))
    refuse_misfit(definition, "there, the op has other inputs or outputs");
  if (stated->stateful) refuse_misfit(definition, "there, the op has state");
  for (const AttrDef& attr : definition.op.attrs) {
    const AttrDef* theirs = stated->find_attr(attr.name);
    if (theirs == nullptr || theirs->kind != attr.kind || theirs->is_list != attr.is_list ||
        (theirs->default_value && attr.default_value && theirs->default_value != attr.default_value))
      refuse_misfit(definition,
                    fmt::format("there, '{}' is missing, or has another kind or default", attr.name));
  }
  for (const AttrDef& attr : stated->attrs) {
    if (!attr.default_value && definition.op.find_attr(attr.name) == nullptr)
      refuse_misfit(definition, fmt::format("there, the op needs the attribute '{}'", attr.name));
  }
}

/// How a function's body refers to each output.
std::vector<std::string> declared_port_names(const Node& node) {
  std::vector<std::string> names;
  for (const ArgDef& output : node.op->outputs) {
    for (int item = 0; item < argument_length(node, output); ++item)
      names.push_back(fmt::format("{}:{}", output.name, item));
  }
  return names;
}

/// In a function, the outputs of an op without a signature were numbered as they were first read.
void renumber_ports(Graph& graph, NodeId id, Node& node, const Definition& definition) {
  const std::vector<std::string>& read = port_names(node);
  if (read.empty()) return;
  const std::vector<std::string> defined = declared_port_names(node);
  if (read.size() == 1 && defined.size() == 1) return;
  for (const Use use : std::vector(graph.uses(id).begin(), graph.uses(id).end())) {
    const std::string& name = read.at(graph.source(use).index);
    const auto found = std::ranges::find(defined, name.find(':') == std::string::npos ? name + ":0" : name);
    if (found == defined.end()) {
      refuse_misfit(definition, fmt::format("the output '{}' of '{}' is read, but the definition has {}",
                                            name, node.name, list_some(defined)));
    }
    graph.set_input(use.node, use.slot, {id, static_cast<int>(found - defined.begin())});
  }
  set_port_names(node, {});
}

void give_meaning(Graph& graph, NodeId id, const Definition& definition) {
  Node node = graph.node(id);
  node.op = &definition.op;
  for (const auto& [name, value] : node.attrs) {
    if (!name.starts_with('_') && node.op->find_attr(name) == nullptr)
      refuse_misfit(definition, fmt::format("node '{}' has the attribute '{}'", node.name, name));
  }
  renumber_ports(graph, id, node, definition);
  graph.update(id, std::move(node));
}

void take_meaning(Graph& graph, NodeId id) {
  Node node = graph.node(id);
  const Op& plain = op_named(node.op->name);
  if (!plain.has_signature() && port_names(node).empty()) set_port_names(node, declared_port_names(node));
  node.op = &plain;
  graph.update(id, std::move(node));
}

/// Whether any node got a meaning that it did not have.
bool use_in_graph(Graph& graph, const DefinitionsByName& definitions) {
  bool gave_any = false;
  for (const NodeId id : graph.nodes()) {
    const Op& op = *graph.node(id).op;
    if (op.origin == Op::Origin::builtin) continue;
    const auto found = definitions.find(op.name);
    const Definition* wanted = found == definitions.end() ? nullptr : found->second;
    if (wanted == definition_of(op)) continue;
    wanted != nullptr ? give_meaning(graph, id, *wanted) : take_meaning(graph, id);
    gave_any = gave_any || wanted != nullptr;
  }
  return gave_any;
}

}  // namespace

void use_definitions(Model& model, const Definitions& definitions) {
  DefinitionsByName by_name;
  for (const auto& definition : definitions) {
    by_name[definition->op.name] = definition.get();
    check_late_signature(*definition);
    if (model.functions.contains(definition->op.name)) {
      throw Error(fmt::format("{} is defined at {}, but the model has a function of that name",
                              definition->op.name, definition->source),
                  "leave the definition out: the function says what such a node does");
    }
  }
  bool gave_any = use_in_graph(model.graph, by_name);
  for (auto& [name, function] : model.functions) gave_any |= use_in_graph(function.body, by_name);
  try {
    if (gave_any) validate(model);
  } catch (const Error& error) {
    throw Error("a definition does not fit the model: " + error.diagnostics().front().message,
                "mend its parameters, or give the op's signature with --op-defs");
  }
}

}  // namespace graft
