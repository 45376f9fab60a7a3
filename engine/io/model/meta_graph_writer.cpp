#include <set>

#include "engine/base/error.h"
#include "engine/graph/name_references.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"
#include "engine/io/model/graph_def.h"
#include "engine/io/model/meta_graph.h"
#include "engine/io/model/signature_def.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

const Node* node_behind(const Graph& graph, const std::string& tensor) {
  const std::optional<NodeId> id = find_node_of(graph, tensor);
  return id ? &graph.node(*id) : nullptr;
}

bool still_describes_variable(const Graph& graph, const std::string& encoded) {
  pb::VariableDef variable;
  WireField{encoded}.parse_into(variable);
  const Node* node = node_behind(graph, variable.variable_name());
  const auto is_there = [&](const std::string& name) { return name.empty() || node_behind(graph, name); };
  return node != nullptr && node->op->has(Trait::variable) && is_there(variable.initializer_name()) &&
         is_there(variable.snapshot_name()) && is_there(variable.initial_value_name());
}

/// Empty when nothing true is left. TensorFlow's Python looks up every name in these, and fails on a stale
/// one.
pb::CollectionDef current_collection(const Graph& graph, const std::string& key,
                                     const Collection& collection) {
  static const std::set<std::string_view> written_afresh{"saved_model_main_op", "legacy_init_op",
                                                         "saved_model_assets"};
  pb::CollectionDef proto;
  if (collection_kind(key) == CollectionKind::for_training || written_afresh.contains(key)) return proto;
  WireField{collection.carried_fields}.parse_into(proto);
  for (const std::string& name : collection.nodes) {
    if (node_behind(graph, name) != nullptr) proto.mutable_node_list()->add_value(name);
  }
  if (collection_kind(key) != CollectionKind::variables || !proto.has_bytes_list()) return proto;
  pb::CollectionDef current;
  for (const std::string& encoded : proto.bytes_list().value()) {
    if (still_describes_variable(graph, encoded)) current.mutable_bytes_list()->add_value(encoded);
  }
  return current;
}

void add_collection(pb::MetaGraphDef& proto, const std::string& key, const pb::CollectionDef& collection) {
  if (collection.kind_case() == pb::CollectionDef::KIND_NOT_SET) return;
  pb::CollectionEntry& entry = *proto.add_collection_def();
  entry.set_key(key);
  *entry.mutable_value() = collection;
}

/// Grouped under one node, initializers run in any order.
void check_order_is_free(const Graph& graph, const std::vector<std::string>& initializers) {
  std::vector<NodeId> earlier;
  for (const std::string& name : initializers) {
    const NodeId id = graph.node_named(parse_tensor_name(name).node);
    const std::vector<bool> ran = ancestors(graph, earlier);
    std::vector<NodeId> state = graph.nodes();
    std::erase_if(state, [&](NodeId other) { return !ran[other] || !holds_state(*graph.node(other).op); });
    const std::vector<bool> sees_state = descendants(graph, state);
    const std::vector<bool> runs = ancestors(graph, std::span(&id, 1));
    for (const NodeId other : graph.nodes()) {
      if (!runs[other] || ran[other] || !sees_state[other] || graph.node(other).op->effect < Effect::read)
        continue;
      throw Error(fmt::format("the initializer '{}' uses state that an earlier one uses too, but a "
                              "SavedModel cannot keep their order",
                              name),
                  "name one node that runs them in order, or write a GraphDef");
    }
    earlier.push_back(id);
  }
}

/// Loaders run one node, and of the ways to name it only this collection suits them all.
void add_main_op(const Model& model, pb::MetaGraphDef& proto, WireWriter& graph_def) {
  const std::vector<std::string>& initializers = model.boundary.initializers;
  if (initializers.empty()) return;
  std::string name = parse_tensor_name(initializers[0]).node;
  if (initializers.size() > 1) {
    check_order_is_free(model.graph, initializers);
    for (name = "init_all"; model.graph.find(name);) name += '_';
    pb::NodeDef group;
    group.set_name(name);
    group.set_op("NoOp");
    for (const std::string& initializer : initializers)
      group.add_input("^" + parse_tensor_name(initializer).node);
    graph_def.add(pb::GraphDef::kNodeFieldNumber, group);
  }
  pb::CollectionDef collection;
  collection.mutable_node_list()->add_value(name);
  add_collection(proto, "saved_model_main_op", collection);
}

Signature boundary_signature(const Model& model) {
  const auto describe = [&](const std::vector<std::string>& names) {
    std::map<std::string, SignatureTensor> tensors;
    for (const std::string& name : names) {
      const TensorName tensor = parse_tensor_name(name);
      const Port port{model.graph.node_named(tensor.node), tensor.port};
      const Node& node = model.graph.node(port.node);
      if (output_count(node) == 0) continue;
      const Shape shape =
          node.op->has(Trait::placeholder) ? placeholder_shape(node, model.producer) : Shape();
      tensors[to_string(tensor)] = {with_port(name), without_reference(model.graph.dtype(port)), shape};
    }
    return tensors;
  };
  return {describe(model.boundary.inputs), describe(model.boundary.outputs), predict_method, ""};
}

void add_signatures(const Model& model, pb::MetaGraphDef& proto) {
  std::map<std::string, Signature> signatures = model.signatures;
  if (signatures.empty() && !model.boundary.outputs.empty())
    signatures[default_signature_name] = boundary_signature(model);
  for (const auto& [key, signature] : signatures) {
    pb::SignatureEntry& entry = *proto.add_signature_def();
    entry.set_key(key);
    *entry.mutable_value() = signature_to_proto(signature);
  }
}

void add_saver(const Saver& saver, pb::SaverDef& proto) {
  proto.set_filename_tensor_name(with_port(saver.filename_tensor));
  if (!saver.save_tensor.empty()) proto.set_save_tensor_name(with_port(saver.save_tensor));
  proto.set_restore_op_name(saver.restore_op);
  proto.set_version(pb::SaverDef::V2);
}

}  // namespace

WireWriter encode_meta_graph(const Model& model) {
  WireWriter graph_def = encode_graph_def(model);
  pb::MetaGraphDef proto;
  if (model.saver) add_saver(*model.saver, *proto.mutable_saver_def());
  for (const auto& [key, collection] : model.collections) {
    add_collection(proto, key, current_collection(model.graph, key, collection));
  }
  add_main_op(model, proto, graph_def);
  add_signatures(model, proto);
  for (const Asset& asset : model.assets) {
    if (node_behind(model.graph, asset.tensor) == nullptr) continue;
    pb::AssetFileDef& definition = *proto.add_asset_file_def();
    definition.mutable_tensor_info()->set_name(with_port(asset.tensor));
    definition.set_filename(asset.filename);
  }
  pb::MetaInfoDef info;
  for (const std::string& tag : model.tags) info.add_tags(tag);
  if (model.tags.empty()) info.add_tags("serve");

  WireWriter out;
  out.add(pb::MetaGraphDef::kMetaInfoDefFieldNumber, info);
  out.add(pb::MetaGraphDef::kGraphDefFieldNumber, graph_def);
  out.append(proto.SerializeAsString());
  return out;
}

}  // namespace graft
