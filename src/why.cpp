#include <memory>

#include "engine/audit/history.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct WhyFlags {
  std::filesystem::path audit;
  std::string node;
  std::string function;
  bool json = false;
};

ExitCode run_why(const WhyFlags& flags) {
  const StoredAudit audit = read_audit(flags.audit);
  const std::vector<NodeHistory> histories = trace_node(audit, flags.node, flags.function);
  tell_caller([&] { return history_json(audit, histories); });
  print_result(flags.json ? history_json(audit, histories) : history_text(audit, histories));
  return ExitCode::done;
}

Command describe_why() {
  const auto flags = std::make_shared<WhyFlags>();
  return {.name = "why",
          .summary = "Tell what removed, made or changed a node, and what stands in its place now",
          .example = "graft why audit.json dropout/Identity",
          .parameters = {{"AUDIT", &flags->audit, "A file written by 'graft rewrite --audit'", "", true},
                         {"NODE", &flags->node,
                          "A node or function of the model, of the result, or of a stage between", "", true},
                         {"--function", &flags->function, "Look only in this function's body", "NAME"},
                         {"--json", &flags->json, "Print JSON"}},
          .run = [flags] { return run_why(*flags); }};
}

const Registration why_registration(describe_why);

}  // namespace
}  // namespace graft::cli
