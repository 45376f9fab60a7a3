#include "engine/audit/diff.h"

#include <memory>

#include "src/caller.h"
#include "src/command.h"
#include "src/load_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct DiffFlags {
  std::filesystem::path before;
  std::filesystem::path after;
  DiffOptions options;
  LoadFlags load;
  bool json = false;
};

ExitCode run_diff(const DiffFlags& flags) {
  LoadOptions load = flags.load.options();
  load.unused_functions = true;
  const Model before = load_model(flags.before, load);
  const ModelDiff diff = diff_models(before, load_model(flags.after, load), flags.options);
  tell_caller([&] { return diff_json(diff); });
  print_result(flags.json ? diff_json(diff) : diff_text(diff));
  return diff.empty() ? ExitCode::done : ExitCode::answer_is_no;
}

Command describe_diff() {
  const auto flags = std::make_shared<DiffFlags>();
  Command command{
      .name = "diff",
      .summary = "Show how two models differ in structure, in rule notation; exit 1 if they do",
      .example = "graft diff frozen.pb rewritten.pb",
      .parameters = {{"A", &flags->before, "The model whose lines start with '-'", "", true},
                     {"B", &flags->after, "The model whose lines start with '+'", "", true},
                     {"--ignore-attr", &flags->options.ignored_attrs,
                      "An attribute that does not count, such as _output_shapes; repeatable", "NAME"},
                     {"--json", &flags->json, "Print JSON"}},
      .run = [flags] { return run_diff(*flags); }};
  flags->load.add_to(command);
  return command;
}

const Registration diff_registration(describe_diff);

}  // namespace
}  // namespace graft::cli
