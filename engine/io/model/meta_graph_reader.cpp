#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"
#include "engine/io/model/assets.h"
#include "engine/io/model/graph_def.h"
#include "engine/io/model/meta_graph.h"
#include "engine/io/model/signature_def.h"
#include "engine/ops/op_proto.h"

namespace graft {
namespace {

constexpr std::string_view init_op_signature = "__saved_model_init_op";

/// Leaves out the graph, the op list and TensorFlow 2's object graph, which are most of the bytes.
pb::MetaGraphDef parse_small_fields(const WireField& meta_graph) {
  std::string fields;
  for (const WireField& field : WireFields(meta_graph)) {
    if (field.number >= pb::MetaGraphDef::kSaverDefFieldNumber &&
        field.number <= pb::MetaGraphDef::kAssetFileDefFieldNumber) {
      fields += field.encoded;
    }
  }
  pb::MetaGraphDef proto;
  WireField{fields, meta_graph.offset}.parse_into(proto);
  return proto;
}

std::map<std::string, Signature> signatures_of(const pb::MetaGraphDef& proto) {
  std::map<std::string, Signature> signatures;
  for (const pb::SignatureEntry& entry : proto.signature_def()) {
    signatures[entry.key()] = signature_from_proto(entry.value());
  }
  return signatures;
}

void add_collections(const pb::MetaGraphDef& proto, Model& model) {
  for (const pb::CollectionEntry& entry : proto.collection_def()) {
    const auto& names = entry.value().node_list().value();
    model.collections[entry.key()] = {{names.begin(), names.end()},
                                      entry.value().has_node_list() ? "" : entry.value().SerializeAsString()};
  }
}

std::vector<pb::AssetFileDef> asset_defs_of(const pb::MetaGraphDef& proto) {
  std::vector<pb::AssetFileDef> assets(proto.asset_file_def().begin(), proto.asset_file_def().end());
  for (const pb::CollectionEntry& entry : proto.collection_def()) {
    if (entry.key() != "saved_model_assets" || !proto.asset_file_def().empty()) continue;
    for (const google::protobuf::Any& packed : entry.value().any_list().value()) {
      WireField{packed.value()}.parse_into(assets.emplace_back());
    }
  }
  return assets;
}

/// In the order that TensorFlow's loaders look.
std::vector<std::string> initializers_of(const Model& model) {
  if (const auto found = model.signatures.find(std::string(init_op_signature));
      found != model.signatures.end()) {
    const auto output = found->second.outputs.find(found->first);
    if (output != found->second.outputs.end()) return {output->second.tensor};
  }
  for (const char* key : {"saved_model_main_op", "legacy_init_op", "table_initializer"}) {
    const auto found = model.collections.find(key);
    if (found != model.collections.end() && !found->second.nodes.empty()) return found->second.nodes;
  }
  return {};
}

void add_initializers(Model& model) {
  for (const std::string& name : initializers_of(model)) {
    const std::string node = parse_tensor_name(name).node;
    if (!model.graph.find(node)) fail("the initializer '{}' is not in the graph", node);
    model.boundary.initializers.push_back(node);
  }
  model.signatures.erase(std::string(init_op_signature));
  model.signatures.erase("__saved_model_train_op");
}

std::vector<NodeId> signature_outputs(const Model& model) {
  std::vector<NodeId> outputs;
  for (const auto& [name, signature] : model.signatures)
    std::ranges::copy(nodes_of(model.graph, signature.outputs), std::back_inserter(outputs));
  return outputs;
}

std::set<std::string> exact_tags(const std::vector<std::string>& tags) { return {tags.begin(), tags.end()}; }

/// A command line cannot tell a comma in a tag from one between tags, and people put spaces after those.
std::set<std::string> tags_as_typed(const std::vector<std::string>& tags) {
  std::set<std::string> words;
  for (const std::string& word : split(join(tags, ","), ',')) words.emplace(trimmed(word));
  return words;
}

}  // namespace

std::vector<WireField> meta_graphs_of(const ModelFile& file) {
  const WireField whole{file.content.bytes};
  if (file.kind == Model::Kind::graph_def) return {};
  if (file.kind == Model::Kind::meta_graph) return {whole};
  std::vector<WireField> meta_graphs = repeated_field(whole, pb::SavedModel::kMetaGraphsFieldNumber);
  if (meta_graphs.empty()) fail("the SavedModel is empty: it has no meta graph");
  return meta_graphs;
}

std::vector<std::string> tags_of(const WireField& meta_graph) {
  const WireField info = nested_field(meta_graph, {pb::MetaGraphDef::kMetaInfoDefFieldNumber});
  return mapped(repeated_field(info, pb::MetaInfoDef::kTagsFieldNumber),
                [](const WireField& tag) { return std::string(tag.bytes); });
}

WireField choose_meta_graph(const ModelFile& file, const std::optional<std::vector<std::string>>& tags) {
  const std::vector<WireField> meta_graphs = meta_graphs_of(file);
  const std::vector<std::vector<std::string>> tag_sets = mapped(meta_graphs, tags_of);
  // An empty set asks for the meta graph without tags, and where there is none, for nothing in particular.
  const bool is_open = !tags || (tags->empty() && std::ranges::count(tag_sets, *tags) == 0);
  if (is_open && meta_graphs.size() == 1) return meta_graphs[0];
  const std::vector<std::string> wanted = is_open ? std::vector<std::string>{"serve"} : *tags;
  for (const auto as_set : {exact_tags, tags_as_typed}) {
    const auto found = std::ranges::find(tag_sets, as_set(wanted), as_set);
    if (found != tag_sets.end()) return meta_graphs[found - tag_sets.begin()];
  }
  const std::vector<std::string> choices = mapped(
      tag_sets, [](const std::vector<std::string>& own) { return fmt::format("'{}'", join(own, ",")); });
  throw Error(fmt::format("no meta graph has the tags '{}'; there {} {}", join(wanted, ","),
                          choices.size() == 1 ? "is" : "are", join(choices, ", ")),
              std::ranges::count(choices, "''") > 0
                  ? "choose with --tags; --tags '' takes the one without tags"
                  : "choose with --tags");
}

WireField graph_def_of(const WireField& meta_graph) {
  const std::vector<WireField> graphs = repeated_field(meta_graph, pb::MetaGraphDef::kGraphDefFieldNumber);
  if (graphs.size() > 1) fail("the meta graph has two graphs");
  if (graphs.empty()) fail("the meta graph has no graph");
  return graphs[0];
}

std::vector<std::string> asset_filenames_of(const WireField& meta_graph) {
  return mapped(asset_defs_of(parse_small_fields(meta_graph)),
                [](const pb::AssetFileDef& asset) { return std::string(asset.filename()); });
}

std::vector<Op> listed_custom_ops(const WireField& meta_graph) {
  const WireField list = nested_field(
      meta_graph, {pb::MetaGraphDef::kMetaInfoDefFieldNumber, pb::MetaInfoDef::kStrippedOpListFieldNumber});
  std::vector<Op> ops;
  for (const WireField& field : repeated_field(list, pb::OpList::kOpFieldNumber)) {
    const std::optional<WireField> name = field.find(pb::OpDef::kNameFieldNumber);
    if (!name || find_op(name->bytes) != nullptr) continue;
    pb::OpDef op;
    field.parse_into(op);
    ops.push_back(from_proto(op));
  }
  return ops;
}

Model read_meta_graph(const ModelFile& file, const WireField& meta_graph, bool unused_functions) {
  Model model = read_graph_def(graph_def_of(meta_graph), file.content.owner, unused_functions);
  const pb::MetaGraphDef proto = parse_small_fields(meta_graph);
  model.kind = file.kind;
  model.tags = tags_of(meta_graph);
  model.signatures = signatures_of(proto);
  add_collections(proto, model);
  add_initializers(model);
  for (const pb::AssetFileDef& asset : asset_defs_of(proto)) {
    model.assets.push_back(
        {asset.tensor_info().name(), asset.filename(), find_asset(file.path, asset.filename())});
  }
  if (const pb::SaverDef& saver = proto.saver_def(); !saver.restore_op_name().empty()) {
    model.saver = {saver.filename_tensor_name(), saver.save_tensor_name(), saver.restore_op_name()};
  }
  return model;
}

void initialize_local_variables(Model& model) {
  std::vector<std::string>& initializers = model.boundary.initializers;
  const auto locals = model.collections.find("local_variables");
  const auto tables = model.collections.find("table_initializer");
  const bool has_init_op =
      !initializers.empty() && (tables == model.collections.end() || tables->second.nodes != initializers);
  if (model.kind != Model::Kind::saved_model || has_init_op || locals == model.collections.end()) return;
  const std::vector<bool> serves = ancestors(model.graph, signature_outputs(model));
  pb::CollectionDef collection;
  WireField{locals->second.carried_fields}.parse_into(collection);
  for (const std::string& encoded : collection.bytes_list().value()) {
    pb::VariableDef definition;
    WireField{encoded}.parse_into(definition);
    const std::optional<NodeId> variable = find_node_of(model.graph, definition.variable_name());
    const std::optional<NodeId> initializer = find_node_of(model.graph, definition.initializer_name());
    if (variable && initializer && serves[*variable] &&
        !model.variables.contains(model.graph.name(*variable)))
      initializers.push_back(model.graph.name(*initializer));
  }
}

}  // namespace graft
