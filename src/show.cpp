#include "engine/inspect/show.h"

#include <memory>

#include "src/caller.h"
#include "src/command.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct ShowFlags {
  std::filesystem::path directory;
  ShowQuery query;
  // Lists, because an empty tag set is not the same as none given.
  std::vector<std::string> tag_set;
  std::vector<std::string> signature;
  bool json = false;
};

ExitCode run_show(const ShowFlags& flags) {
  ShowQuery query = flags.query;
  if (!flags.tag_set.empty()) query.tag_set = flags.tag_set.back();
  if (!flags.signature.empty()) query.signature = flags.signature.back();
  if (query.all) {
    warn_of_idle_flags(
        {{"--tag_set", query.tag_set.has_value()}, {"--signature_def", query.signature.has_value()}},
        "with --all", "leave out --all");
  } else if (!query.tag_set) {
    warn_of_idle_flags({{"--signature_def", query.signature.has_value()}}, "without --tag_set",
                       "add one, such as --tag_set serve");
  }
  print_result(show_saved_model(outline_saved_model(flags.directory), query,
                                flags.json ? Rendering::json : Rendering::text));
  tell_caller([&] { return show_saved_model(outline_saved_model(flags.directory), query, Rendering::json); });
  return ExitCode::done;
}

Command describe_show() {
  const auto flags = std::make_shared<ShowFlags>();
  return {.name = "show",
          .summary = "List a SavedModel's tag sets and signatures as 'saved_model_cli show' does",
          .example = "graft show --dir saved_model/ --tag_set serve --signature_def serving_default",
          .parameters = {{"--dir", &flags->directory, "The SavedModel", "DIR", true},
                         {"--all", &flags->query.all, "Every signature of every meta graph"},
                         {"--tag_set", &flags->tag_set, "List the signatures of this meta graph", "A,B"},
                         {"--signature_def", &flags->signature,
                          "With --tag_set: the inputs and outputs of this signature", "KEY"},
                         {"--list_ops", &flags->query.list_ops, "With --tag_set: the ops that it uses"},
                         {"--json", &flags->json, "Print JSON"}},
          .run = [flags] { return run_show(*flags); }};
}

const Registration show_registration(describe_show);

}  // namespace
}  // namespace graft::cli
