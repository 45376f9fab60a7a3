#include "engine/io/conversion.h"

#include <algorithm>
#include <iterator>

#include "engine/base/atomic_file.h"
#include "engine/base/error.h"
#include "engine/base/input_watch.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/traversal.h"
#include "engine/io/losses.h"
#include "engine/io/model/graph_def.h"
#include "engine/io/model/meta_graph.h"
#include "engine/io/model_paths.h"
#include "engine/io/wire/text_proto.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> losses_as_graph(const Model& model) {
  std::vector<std::string> parts;
  if (!model.variables.empty())
    parts.push_back("the values of " + counted(std::ssize(model.variables), "variable"));
  if (!model.tables.empty()) parts.push_back("the content of " + counted(std::ssize(model.tables), "table"));
  if (!model.signatures.empty()) parts.push_back(counted(std::ssize(model.signatures), "signature"));
  if (!model.assets.empty()) parts.push_back(counted(std::ssize(model.assets), "asset"));
  if (!model.collections.empty()) parts.push_back(counted(std::ssize(model.collections), "collection"));
  if (parts.empty()) return {};
  return {fmt::format("a GraphDef leaves out {}; 'graft rewrite' makes one that stands alone",
                      join(parts, ", "))};
}

std::vector<std::string> convert_to_graph(const Model& model, const fs::path& from,
                                          const LoadOptions& options, const fs::path& to, Format format) {
  std::vector<std::string> losses = losses_as_graph(model);
  const ModelFile file = open_model_file(from);
  const std::string_view binary = file.kind == Model::Kind::graph_def
                                      ? file.content.bytes
                                      : graph_def_of(choose_meta_graph(file, options.tags)).bytes;
  check_message_size(binary.size());
  // The graph is copied as it is, so it is not told where its assets are.
  const Model bare;
  std::ranges::move(notes_on_saving(Original(model, options), bare, to, format), std::back_inserter(losses));
  AtomicFile out(to);
  if (format == Format::binary_graph) {
    out.write(binary);
  } else {
    for (const std::string& loss : print_graph_def(binary, [&](std::string_view text) { out.write(text); })) {
      losses.push_back(fmt::format("text cannot hold {}, which is left out", loss));
    }
  }
  out.commit(durability_for(model, to, format));
  return losses;
}

/// Loaders need a signature, so a bare graph gets one from its Placeholders to its sinks.
void infer_boundary(Model& model) {
  for (const NodeId id : model.graph.nodes()) {
    const Node& node = model.graph.node(id);
    if (node.is("Placeholder")) {
      model.boundary.inputs.push_back(node.name);
    } else if (!model.graph.has_consumers(id) && model.graph.dtype({id, 0}) != DType::invalid) {
      model.boundary.outputs.push_back(node.name);
    }
  }
}

/// A mutable table may well start empty, unless the graph has a node that fills it.
bool needs_initializer(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (!holds_state(*node.op) || !graph.has_consumers(id)) return false;
  if (node.op->has(Trait::variable) || node.is("HashTable") || node.is("HashTableV2")) return true;
  return std::ranges::any_of(graph.uses(id),
                             [&](Use use) { return graph.node(use.node).op->has(Trait::overwrites); });
}

/// Loaders restore the checkpoint and run the initializer, and nothing else.
void warn_of_empty_state(const Model& model, std::vector<std::string>& warnings) {
  const Graph& graph = model.graph;
  const std::vector<bool> is_initialized = ancestors(
      graph,
      mapped(model.boundary.initializers, [&](const std::string& name) { return graph.node_named(name); }));
  std::vector<std::string> tables;
  std::vector<std::string> variables;
  for (const NodeId id : graph.nodes()) {
    const std::string& name = graph.name(id);
    if (is_initialized[id] || model.variables.contains(name) || model.tables.contains(name)) continue;
    if (needs_initializer(graph, id))
      (graph.node(id).op->has(Trait::table) ? tables : variables).push_back(name);
  }
  if (!tables.empty()) {
    warnings.push_back(
        fmt::format("nothing will initialize {} ({}); use 'graft rewrite', which finds the "
                    "initializer or takes it from --init",
                    counted(std::ssize(tables), "table"), list_some(tables)));
  }
  if (!variables.empty()) {
    warnings.push_back(
        fmt::format("the result has no value for {} ({}); use 'graft rewrite' with --checkpoint or --init",
                    counted(std::ssize(variables), "variable"), list_some(variables)));
  }
}

std::vector<std::string> convert_to_saved_model(Model& model, const LoadOptions& options,
                                                const fs::path& to) {
  const Original original(model, options);
  std::vector<std::string> losses;
  if (const std::vector<std::string> parts = parts_never_written(original); !parts.empty()) {
    if (is_in_place(original, to, Format::saved_model)) {
      throw Error("converting in place would lose part of the model: " + join(parts, "; "),
                  "name a new directory");
    }
    losses.push_back("the result leaves out " + join(parts, "; "));
  }
  // A SavedModel keeps its own way to be initialized.
  if (model.kind != Model::Kind::saved_model) warn_of_empty_state(model, losses);
  if (model.signatures.empty() && !model.saver) infer_boundary(model);
  if (model.signatures.empty() && model.saver) {
    losses.emplace_back("the result has no signature; 'graft rewrite --no-freeze --outputs NAMES' makes one");
  }
  std::ranges::move(notes_on_saving(original, model, to, Format::saved_model), std::back_inserter(losses));
  save_model(model, to, Format::saved_model);
  return losses;
}

}  // namespace

std::vector<std::string> convert_model(const fs::path& from, const LoadOptions& options, const fs::path& to,
                                       Format format) {
  check_destination(to, format);
  LoadOptions loading = options;
  if (format == Format::saved_model) loading.unused_functions = true;
  std::vector<std::string> losses;
  watch_inputs([&] {
    Model model = load_model(from, loading);
    FileAccesses files;
    add_model_reads(files, model, options);
    add_model_writes(files, model, to, format);
    check_overwriting(files);
    losses = format == Format::saved_model ? convert_to_saved_model(model, options, to)
                                           : convert_to_graph(model, from, options, to, format);
    losses.insert(losses.begin(), model.notes.begin(), model.notes.end());
  });
  return losses;
}

}  // namespace graft
