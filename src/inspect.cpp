#include <memory>

#include "engine/commands.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/load_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct InspectFlags {
  std::filesystem::path model;
  InspectModelOptions options;
  LoadFlags load;
  bool all_functions = false;
};

ExitCode run_inspect(const InspectFlags& flags) {
  LoadOptions loading = flags.load.options();
  loading.unused_functions = flags.all_functions;
  print_result(inspect_model(flags.model, flags.options, loading));
  tell_caller([&] {
    InspectModelOptions options = flags.options;
    options.as_json = true;
    return inspect_model(flags.model, options, loading);
  });
  return ExitCode::done;
}

Command describe_inspect() {
  const auto flags = std::make_shared<InspectFlags>();
  Command command{
      .name = "inspect",
      .summary = "Show what is in a model, or in one of its nodes",
      .example = "graft inspect saved_model/\n  graft inspect graph.pb --node dense/MatMul",
      .parameters = {{"MODEL", &flags->model, "A SavedModel, a GraphDef or a MetaGraph", "", true},
                     {"--node", &flags->options.node, "One node, or as NAME:0 one tensor", "NAME"},
                     {"--function", &flags->options.function, "The function in whose body the node is",
                      "NAME"},
                     {"--all-functions", &flags->all_functions, "Also the functions that nothing calls"},
                     {"--json", &flags->options.as_json, "Print JSON"}},
      .run = [flags] { return run_inspect(*flags); }};
  flags->load.add_to(command);
  return command;
}

const Registration inspect_registration(describe_inspect);

}  // namespace
}  // namespace graft::cli
