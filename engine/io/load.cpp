#include "engine/io/load.h"

#include "engine/base/error_context.h"
#include "engine/graph/validate.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/checkpoint/saved_state.h"
#include "engine/io/model/graph_def.h"
#include "engine/io/model/meta_graph.h"
#include "engine/io/wire/text_proto.h"
#include "engine/ops/op_proto.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

Model read_chosen_meta_graph(const ModelFile& file, const LoadOptions& options) {
  const WireField meta_graph = choose_meta_graph(file, options.tags);
  for (Op& op : listed_custom_ops(meta_graph)) {
    if (options.before_teaching) options.before_teaching();
    teach_op(std::move(op));
  }
  return read_meta_graph(file, meta_graph, options.unused_functions);
}

Model read_valid_model(const ModelFile& file, const LoadOptions& options) {
  return in_context(display_name(file.path), [&] {
    Model model = file.kind == Model::Kind::graph_def
                      ? read_graph_def({file.content.bytes}, file.content.owner, options.unused_functions)
                      : read_chosen_meta_graph(file, options);
    validate(model);
    model.files = {file.path};
    return model;
  });
}

void attach_default_checkpoint(Model& model, const fs::path& graph_file) {
  if (graph_file == "-") return attach_checkpoint(model, {}, "the model came from standard input");
  const bool is_saved_model = model.kind == Model::Kind::saved_model;
  const fs::path expected = is_saved_model ? graph_file.parent_path() / "variables" / "variables"
                                           : fs::path(graph_file).replace_extension();
  fs::path found = is_saved_model ? fs::path() : checkpoint_beside(graph_file);
  if (is_saved_model && checkpoint_exists(expected)) found = expected;
  attach_checkpoint(model, found, fmt::format("{}.index is missing", expected.string()));
}

}  // namespace

Model load_model(const fs::path& path, const LoadOptions& options) {
  for (const fs::path& op_defs : options.op_defs) load_op_defs(op_defs);
  const ModelFile file = open_model_file(path);
  Model model = read_valid_model(file, options);
  if (!options.checkpoint.empty()) {
    attach_checkpoint(model, find_checkpoint(options.checkpoint), "");
    if (model.variables.empty() && model.tables.empty() && !model.other_saved_state) {
      model.notes.push_back(
          fmt::format("--checkpoint {} has no effect, since it gives no variable a value; if the graph is "
                      "frozen, start from the one "
                      "that it was frozen from",
                      options.checkpoint.string()));
    }
  } else if (model.kind != Model::Kind::graph_def) {
    attach_default_checkpoint(model, file.path);
  }
  initialize_local_variables(model);
  if (options.tags && !options.tags->empty() && model.kind == Model::Kind::graph_def)
    model.notes.emplace_back("--tags has no effect, since a GraphDef has none; leave it out");
  return model;
}

void load_op_defs(const fs::path& path) {
  const FileContent content = read_repeatably(path);
  in_context(display_name(path), [&] {
    pb::OpList list;
    WireField{binary_from_text(decode_text(content.bytes), list)}.parse_into(list);
    if (list.op().empty()) fail("it defines no op");
    for (const pb::OpDef& op : list.op()) {
      if (op.name().empty()) fail("an op has no name");
      teach_op(from_proto(op));
    }
  });
}

}  // namespace graft
