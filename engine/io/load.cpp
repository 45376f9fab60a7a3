#include "engine/io/load.h"

#include "engine/base/error.h"
#include "engine/graph/validate.h"
#include "engine/io/graph_def.h"
#include "engine/io/model_file.h"

namespace graft {

Model load_model(const std::filesystem::path& path, const LoadOptions& options) {
  const ModelFile file = open_model_file(path);
  try {
    if (file.kind != Model::Kind::graph_def) unsupported("only a GraphDef can be read");
    Model model = read_graph_def({file.content.bytes}, file.content.owner, options.unused_functions);
    validate(model);
    model.files = {file.path};
    return model;
  } catch (const Error& error) {
    throw error.within(display_name(file.path));
  }
}

}  // namespace graft
