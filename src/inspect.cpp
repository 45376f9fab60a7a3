#include "engine/inspect/inspect.h"

#include <memory>

#include "engine/base/error.h"
#include "engine/io/model/saved_model_outline.h"
#include "src/command.h"
#include "src/load_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct InspectFlags {
  std::filesystem::path model;
  std::string node;
  std::string function;
  LoadFlags load;
  bool all_functions = false;
  bool json = false;
};

ExitCode run_inspect(const InspectFlags& flags) {
  if (flags.node.empty() && !flags.function.empty()) fail("--function needs --node");
  LoadOptions options = flags.load.options();
  options.unused_functions = flags.all_functions || !flags.function.empty();
  const Model model = load_model(flags.model, options);
  const Rendering rendering = flags.json ? Rendering::json : Rendering::text;
  if (flags.node.empty()) {
    const bool has_tag_sets = model.kind == Model::Kind::saved_model;
    print_result(
        describe_model(model, has_tag_sets ? saved_model_tag_sets(flags.model) : TagSets(), rendering));
  } else {
    print_result(describe_node(model, flags.node, flags.function, rendering));
  }
  return ExitCode::done;
}

Command describe_inspect() {
  const auto flags = std::make_shared<InspectFlags>();
  Command command{
      .name = "inspect",
      .summary = "Show what is in a model, or in one of its nodes",
      .example = "graft inspect saved_model/\n  graft inspect graph.pb --node dense/MatMul",
      .parameters = {{"MODEL", &flags->model, "A SavedModel, a GraphDef or a MetaGraph", "", true},
                     {"--node", &flags->node, "One node, or as NAME:0 one tensor", "NAME"},
                     {"--function", &flags->function, "The function in whose body the node is", "NAME"},
                     {"--all-functions", &flags->all_functions, "Also the functions that nothing calls"},
                     {"--json", &flags->json, "Print JSON"}},
      .run = [flags] { return run_inspect(*flags); }};
  flags->load.add_to(command);
  return command;
}

const Registration inspect_registration(describe_inspect);

}  // namespace
}  // namespace graft::cli
