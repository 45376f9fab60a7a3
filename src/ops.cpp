#include <memory>

#include "engine/run/op_list.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct OpsFlags {
  bool json = false;
  bool markdown = false;
};

ExitCode list_ops(const OpsFlags& flags) {
  if (flags.json && flags.markdown) fail("--json and --markdown exclude each other");
  tell_caller([&] { return op_list_json(); });
  print_result(flags.json ? op_list_json() : flags.markdown ? op_list_markdown() : op_list_text());
  return ExitCode::done;
}

Command describe_ops() {
  const auto flags = std::make_shared<OpsFlags>();
  return {.name = "ops",
          .summary = "List the ops that graft can run, fold and verify",
          .example = "graft ops | grep Conv",
          .parameters = {{"--json", &flags->json, "Print JSON, with each op's inputs and outputs"},
                         {"--markdown", &flags->markdown, "Print a page of Markdown"}},
          .run = [flags] { return list_ops(*flags); }};
}

const Registration ops_registration(describe_ops);

}  // namespace
}  // namespace graft::cli
