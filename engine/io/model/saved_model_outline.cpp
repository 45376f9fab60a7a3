#include "engine/io/model/saved_model_outline.h"

#include <set>

#include "engine/base/error_context.h"
#include "engine/base/vectors.h"
#include "engine/io/model/meta_graph.h"
#include "engine/io/model/model_file.h"
#include "engine/io/model/signature_def.h"
#include "engine/io/wire/wire.h"
#include "engine/ops/op.h"
#include "engine/tensor/tensor_proto.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

/// The op, and for a PartitionedCall also its function.
std::vector<std::string_view> names_run_by(const WireField& node) {
  const std::string_view op = nested_field(node, {pb::NodeDef::kOpFieldNumber}).bytes;
  std::vector<std::string_view> names = {op};
  if (op_named(op).call != Op::Call::once) return names;
  for (const WireField& attr : repeated_field(node, pb::NodeDef::kAttrFieldNumber)) {
    if (nested_field(attr, {pb::AttrEntry::kKeyFieldNumber}).bytes != "f") continue;
    names.push_back(nested_field(attr, {pb::AttrEntry::kValueFieldNumber, pb::AttrValue::kFuncFieldNumber,
                                        pb::NameAttrList::kNameFieldNumber})
                        .bytes);
  }
  return names;
}

std::vector<std::string> outlined_ops(const WireField& graph) {
  std::map<std::string_view, WireField> functions;
  const WireField library = nested_field(graph, {pb::GraphDef::kLibraryFieldNumber});
  for (const WireField& function : repeated_field(library, pb::FunctionDefLibrary::kFunctionFieldNumber))
    functions[nested_field(function, {pb::FunctionDef::kSignatureFieldNumber, pb::OpDef::kNameFieldNumber})
                  .bytes] = function;

  std::set<std::string_view> used;
  std::vector<WireField> pending = repeated_field(graph, pb::GraphDef::kNodeFieldNumber);
  while (!pending.empty()) {
    const std::vector<std::string_view> names = names_run_by(pending.back());
    pending.pop_back();
    for (const std::string_view name : names) {
      if (!used.insert(name).second || !functions.contains(name)) continue;
      const std::vector<WireField> body =
          repeated_field(functions[name], pb::FunctionDef::kNodeDefFieldNumber);
      pending.insert(pending.end(), body.begin(), body.end());
    }
  }
  std::erase_if(used, [&](std::string_view name) { return functions.contains(name); });
  return {used.begin(), used.end()};
}

/// A composite tensor states no shape. Loading takes that as unknown, but TensorFlow's tools show a scalar.
Signature outlined_signature(const pb::SignatureDef& proto) {
  Signature signature = signature_from_proto(proto);
  for (const pb::TensorInfoEntry& input : proto.inputs())
    signature.inputs[input.key()].shape = from_proto(input.value().tensor_shape());
  for (const pb::TensorInfoEntry& output : proto.outputs())
    signature.outputs[output.key()].shape = from_proto(output.value().tensor_shape());
  return signature;
}

MetaGraphOutline outline_meta_graph(const WireField& meta_graph) {
  MetaGraphOutline outline{tags_of(meta_graph),
                           {},
                           outlined_ops(nested_field(meta_graph, {pb::MetaGraphDef::kGraphDefFieldNumber}))};
  for (const WireField& field : repeated_field(meta_graph, pb::MetaGraphDef::kSignatureDefFieldNumber)) {
    pb::SignatureEntry entry;
    field.parse_into(entry);
    outline.signatures[entry.key()] = outlined_signature(entry.value());
  }
  return outline;
}

template <typename Read>
auto read_each_meta_graph(const std::filesystem::path& path, const Read& read) {
  const ModelFile file = open_model_file(path);
  return in_context(display_name(file.path), [&] {
    if (file.kind != Model::Kind::saved_model)
      throw Error("this is not a SavedModel", "'graft inspect' reads any model");
    return mapped(repeated_field({file.content.bytes}, pb::SavedModel::kMetaGraphsFieldNumber), read);
  });
}

}  // namespace

std::vector<MetaGraphOutline> outline_saved_model(const std::filesystem::path& path) {
  return read_each_meta_graph(path, outline_meta_graph);
}

std::vector<std::vector<std::string>> saved_model_tag_sets(const std::filesystem::path& path) {
  return read_each_meta_graph(path, tags_of);
}

}  // namespace graft
