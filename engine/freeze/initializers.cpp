#include <algorithm>
#include <filesystem>

#include "engine/analysis/effects.h"
#include "engine/analysis/ends.h"
#include "engine/analysis/handles.h"
#include "engine/analysis/nesting.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/prune.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool has_state(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](NodeId id) { return holds_state(*graph.node(id).op); });
}

bool is_asked_for(const Freezing& work, const std::string& initializer) {
  return std::ranges::any_of(work.options.initializers, [&](const std::string& given) {
    return parse_tensor_name(given).node == initializer;
  });
}

/// By id: what cannot run by itself, because it needs a feed or a checkpoint.
std::vector<bool> needs_a_feed(const Model& model) {
  std::vector<NodeId> roots = fed_placeholders(model);
  for (const NodeId id : saver_nodes(model)) roots.push_back(id);
  return descendants(model.graph, roots);
}

/// The nodes that fill what the outputs use and nothing else gives a value.
std::vector<NodeId> missing_fillers(const Freezing& work, const HandleFlow& flow) {
  const Model& model = work.model;
  // Anywhere else, a variable's initial value would silently stand in for its trained one.
  const bool keeps_all_sinks = model.kind == Model::Kind::graph_def && model.variables.empty() &&
                               work.options.outputs.empty() && work.options.signatures.empty();
  const std::vector<bool> runs = ancestors(model.graph, all_roots(work));
  const std::vector<bool> unfit = needs_a_feed(model);
  std::vector<NodeId> fillers;
  for (const HandleGroup& group : flow.groups) {
    const bool is_empty = std::ranges::any_of(group.holders, [&](NodeId id) {
      const Node& node = model.graph.node(id);
      return runs[id] && (node.op->has(Trait::table) ? !model.tables.contains(node.name) : keeps_all_sinks);
    });
    std::optional<NodeId> filler;
    bool is_filled = false;
    for (const Access& access : group.accesses) {
      if (access.kind != Access::Kind::overwrite || unfit[access.node]) continue;
      is_filled = is_filled || runs[access.node];
      if (!filler) filler = access.node;
    }
    if (is_empty && !is_filled && filler) fillers.push_back(*filler);
  }
  return fillers;
}

/// The NoOp that runs just such fillers, as `init_all_tables` does, if the graph has one.
std::optional<NodeId> group_of_fillers(const Model& model, const HandleFlow& flow,
                                       const std::vector<NodeId>& fillers) {
  const Graph& graph = model.graph;
  std::vector<NodeId> overwriters;
  for (const HandleGroup& group : flow.groups) {
    const bool is_saved = std::ranges::any_of(group.holders, [&](NodeId id) {
      return model.variables.contains(graph.name(id)) || model.tables.contains(graph.name(id));
    });
    for (const Access& access : group.accesses) {
      if (access.kind == Access::Kind::update || (is_saved && access.kind != Access::Kind::read))
        overwriters.push_back(access.node);
    }
  }
  const std::vector<bool> overwritten = descendants(graph, overwriters);
  const std::vector<bool> unfit = needs_a_feed(model);
  const std::vector<bool> after = descendants(graph, std::span(fillers).first(1));
  for (const NodeId id : graph.nodes()) {
    if (!after[id] || overwritten[id] || unfit[id] || graph.has_consumers(id) || !graph.node(id).is("NoOp"))
      continue;
    const std::vector<bool> before = ancestors(graph, std::vector{id});
    if (std::ranges::all_of(fillers, [&](NodeId filler) { return before[filler]; })) return id;
  }
  return std::nullopt;
}

void drop_idle_initializers(Freezing& work) {
  const Graph& graph = work.model.graph;
  Effects effects(work.model.functions);
  std::erase_if(work.model.boundary.initializers, [&](const std::string& name) {
    if (is_asked_for(work, name)) return false;
    const std::vector<bool> runs = ancestors(graph, std::vector{work.node_of(name)});
    return std::ranges::none_of(
        graph.nodes(), [&](NodeId id) { return runs[id] && effects.of(graph, id) == Effect::write; });
  });
}

/// Whether a node that stays, or one in a function, declares the same resource.
bool is_declared_where_needed(const Model& model, const Node& resource, const std::vector<bool>& stays) {
  const auto declares_it = [&](const Graph& graph, NodeId id) {
    return declare_one_resource(graph.node(id), resource);
  };
  return std::ranges::any_of(model.graph.nodes(),
                             [&](NodeId id) { return stays[id] && declares_it(model.graph, id); }) ||
         std::ranges::any_of(model.functions, [&](const auto& entry) {
           const Graph& body = entry.second.body;
           return std::ranges::any_of(body.nodes(), [&](NodeId id) { return declares_it(body, id); });
         });
}

/// The nodes that give a dataset to an iterator from which nothing draws.
std::vector<NodeId> unneeded_iterator_setups(const Model& model, const std::vector<bool>& stays) {
  const Graph& graph = model.graph;
  return nodes_where(graph, [&](NodeId id) {
    if (stays[id] || !graph.node(id).is("MakeIterator")) return false;
    const NodeId iterator = forwarded_source(graph, graph.input(id, 1)).node;
    const auto only_sets_up = [&](Use use) { return graph.node(use.node).is("MakeIterator"); };
    return graph.inputs(iterator).empty() && std::ranges::all_of(graph.uses(iterator), only_sets_up) &&
           !is_declared_where_needed(model, graph.node(iterator), stays);
  });
}

/// The writers of the variables, tables and iterators that nothing but such writers uses.
std::vector<NodeId> unneeded_writers(const Freezing& work) {
  const Graph& graph = work.model.graph;
  std::vector<NodeId> roots = serving_roots(work);
  for (const std::string& name : work.options.initializers) roots.push_back(work.node_of(name));
  const std::vector<bool> stays = ancestors(graph, roots);
  std::vector<NodeId> writers = unneeded_iterator_setups(work.model, stays);
  if (!has_state(graph)) return writers;
  const std::vector<bool> initializes = ancestors(graph, initializer_roots(work));
  const auto only_fills = [&](const Access& access) {
    return access.kind == Access::Kind::overwrite && access.function.empty() && !stays[access.node] &&
           initializes[access.node] && graph.uses(access.node).empty();
  };
  const ModelHandles handles(work.model);
  for (const HandleGroup& group : handles.main.groups) {
    const bool is_unused = std::ranges::none_of(group.holders, [&](NodeId id) { return stays[id]; });
    if (group.holders.empty() || !is_unused || !std::ranges::all_of(group.accesses, only_fills)) continue;
    for (const Access& access : group.accesses) writers.push_back(access.node);
  }
  return writers;
}

/// An initializer may have to run other nodes too, so a NoOp keeps its place.
void remove_writer(Freezing& work, NodeId writer) {
  Graph& graph = work.model.graph;
  if (std::ranges::count(work.model.boundary.initializers, graph.name(writer)) == 0)
    return remove_keeping_order(graph, writer);
  graph.set_inputs(writer, {});
  graph.update(writer, make_node(graph.name(writer), "NoOp"));
}

/// Makes all that only `later` runs wait for `earlier`.
void run_before(Freezing& work, NodeId earlier, NodeId later) {
  Graph& graph = work.model.graph;
  std::vector<NodeId> others = serving_roots(work);
  others.push_back(earlier);
  const std::vector<bool> shared = ancestors(graph, others);
  const std::vector<bool> runs = ancestors(graph, std::vector{later});
  const auto is_own = [&](NodeId id) { return runs[id] && !shared[id] && !graph.inputs(id).empty(); };
  const auto follows_own = [&](Port input) { return is_own(input.node); };
  const Nesting nesting(graph);
  for (const NodeId id : graph.nodes()) {
    if (!is_own(id) || std::ranges::any_of(graph.inputs(id), follows_own)) continue;
    if (!nesting.in_loop(graph.input(id, 0).node)) graph.add_control(earlier, id);
  }
}

NodeId add_table_import(Graph& graph, NodeId table, const SavedTable& saved) {
  const std::string scope = graph.name(table) + "/restore";
  const Tensor keys = saved.keys.read();
  const Tensor values = saved.values.read();
  NodeId keys_node = graph.add(make_const(graph.unique_name(scope + "/keys"), keys));
  // A dense table's keys are a matrix. TensorFlow's kernel takes one, but its shape check must not see it.
  if (keys.rank() != 1) {
    const Attrs any_shape{{"dtype", keys.dtype()}, {"shape", Shape()}};
    keys_node = graph.add(
        make_node(graph.unique_name(scope + "/buckets"), "PlaceholderWithDefault", any_shape), {{keys_node}});
  }
  const NodeId values_node = graph.add(make_const(graph.unique_name(scope + "/values"), values));
  const char* op = graph.dtype({table}) == DType::resource ? "LookupTableImportV2" : "LookupTableImport";
  return graph.add(make_node(graph.unique_name(scope), op, {{"Tin", keys.dtype()}, {"Tout", values.dtype()}}),
                   {{table}, {keys_node}, {values_node}});
}

/// A node that puts back what the checkpoint holds for the tables, if it holds anything.
std::optional<NodeId> add_table_imports(Model& model) {
  Graph& graph = model.graph;
  std::vector<NodeId> imports;
  for (const auto& [name, saved] : std::exchange(model.tables, {})) {
    if (const std::optional<NodeId> table = graph.find(name))
      imports.push_back(add_table_import(graph, *table, saved));
  }
  if (imports.empty()) return std::nullopt;
  const NodeId all = graph.add(make_node(graph.unique_name("restore_tables"), "NoOp"));
  for (const NodeId import : imports) graph.add_control(import, all);
  return all;
}

void merge_initializers(Freezing& work, const std::vector<NodeId>& initializers) {
  Graph& graph = work.model.graph;
  NodeId all = initializers.front();
  for (const NodeId next : std::span(initializers).subspan(1)) {
    run_before(work, all, next);
    const NodeId both = graph.add(make_node(graph.unique_name("init"), "NoOp"));
    graph.add_control(std::exchange(all, both), both);
    graph.add_control(next, both);
  }
  work.model.boundary.initializers = {graph.name(all)};
}

/// The nodes that stand for the paths of assets, with the absolute paths.
std::vector<std::pair<NodeId, std::string>> asset_path_nodes(const Model& model) {
  std::vector<std::pair<NodeId, std::string>> nodes;
  for (const Asset& asset : model.assets) {
    const std::optional<NodeId> id = find_node_of(model.graph, asset.tensor);
    if (id && model.graph.inputs(*id).empty())
      nodes.emplace_back(*id, std::filesystem::absolute(asset.path).lexically_normal());
  }
  return nodes;
}

/// No loader feeds a GraphDef the paths of its assets.
void embed_asset_paths(Model& model) {
  Graph& graph = model.graph;
  for (const auto& [id, text] : asset_path_nodes(model)) {
    Node path = make_const(graph.name(id), Tensor::scalar(text));
    path.device = graph.node(id).device;
    if (path.attrs != graph.node(id).attrs) graph.update(id, std::move(path));
  }
}

}  // namespace

void adopt_initializers(Freezing& work) {
  Model& model = work.model;
  drop_idle_initializers(work);
  const auto may_be_empty = [&](NodeId id) {
    const Node& node = model.graph.node(id);
    return holds_state(*node.op) && (node.op->has(Trait::table) || model.kind == Model::Kind::graph_def);
  };
  if (std::ranges::none_of(model.graph.nodes(), may_be_empty)) return;
  const ModelHandles handles(model);
  std::vector<NodeId> fillers = missing_fillers(work, handles.main);
  if (fillers.empty()) return;
  if (const std::optional<NodeId> group = group_of_fillers(model, handles.main, fillers)) fillers = {*group};
  for (const NodeId id : fillers) model.boundary.initializers.push_back(model.graph.name(id));
}

void trim_initializers(Freezing& work) {
  Graph& graph = work.model.graph;
  if (work.model.boundary.initializers.empty()) return;
  // A table's initializer reads the variable with its file's path, so the next pass finds that unused too.
  for (std::vector<NodeId> writers; !(writers = unneeded_writers(work)).empty();) {
    Step step(work.journal, StepKind::prune, graph);
    for (const NodeId writer : writers) remove_writer(work, writer);
    step.commit();
    drop_idle_initializers(work);
    prune_graph(work.model, all_roots(work), work.journal);
  }
}

void complete_initializers(Freezing& work) {
  Model& model = work.model;
  const FreezeOptions& options = work.options;
  std::vector<NodeId> initializers = initializer_roots(work);
  Step step(work.journal, StepKind::initialize, model.graph);
  if (options.freeze_variables || !options.for_saved_model) {
    if (const std::optional<NodeId> imports = add_table_imports(model))
      initializers.insert(initializers.begin(), *imports);
  }
  // Whoever names a GraphDef's initializers means to run them, one by one, under those names.
  const bool as_asked = !options.for_saved_model && initializers.size() == options.initializers.size();
  if (!initializers.empty() && !as_asked) merge_initializers(work, initializers);
  if (!options.for_saved_model) embed_asset_paths(model);
  step.commit();
}

void note_initializers(Freezing& work) {
  if (work.options.for_saved_model) return;
  const auto paths = mapped(asset_path_nodes(work.model), [](const auto& entry) { return entry.second; });
  if (!paths.empty()) {
    work.notes.push_back(
        fmt::format("the result reads {}; a SavedModel would carry its own copy", list_some(paths)));
  }
  const std::vector<std::string>& names = work.model.boundary.initializers;
  if (names.empty()) return;
  work.notes.push_back(
      fmt::format("run '{}' once in each session, before anything else", join(names, "', then '")));
}

}  // namespace graft
