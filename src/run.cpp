#include "engine/run/run.h"

#include <memory>

#include "engine/base/error.h"
#include "engine/base/overwriting.h"
#include "engine/base/standard_streams.h"
#include "engine/definitions/use_definitions.h"
#include "engine/io/model_paths.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/definition_flags.h"
#include "src/load_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct RunFlags {
  std::filesystem::path model;
  std::filesystem::path feeds;
  std::filesystem::path out;
  std::vector<std::string> fetch_lists;
  int64_t seed = 0;
  bool keep_going = false;
  bool json = false;
  RunRequest request;
  LoadFlags load;
  DefinitionFlags definitions;
};

RunRequest run_request(const RunFlags& flags) {
  RunRequest request = flags.request;
  request.seed = static_cast<uint64_t>(flags.seed);
  if (!flags.feeds.empty()) request.feeds = read_npz(flags.feeds);
  for (const std::string& list : flags.fetch_lists) {
    for (const std::string& name : split(list, ',')) request.fetches.emplace_back(trimmed(name));
  }
  return request;
}

ExitCode run_and_report(const RunFlags& flags) {
  const bool output_is_taken = is_standard_output(flags.out);
  if (flags.json && output_is_taken) fail("--json needs standard output to itself");
  Model model = flags.load.load(flags.model);
  const RuleSet rules = flags.definitions.load();
  use_definitions(model, rules.definitions);
  FileAccesses files{.reads = {{flags.feeds}}, .writes = {{"-o", flags.out}}};
  files.add_reads(rules.files);
  files.add_reads(feed_files(flags.request));
  add_model_reads(files, model, flags.load.options());
  check_overwriting(files);
  const RunReport report = run_model(std::move(model), run_request(flags));
  if (!flags.keep_going) report.require_complete();
  const bool has_caller = !caller_directory().empty();
  const bool prints_values = flags.out.empty() && !has_caller;
  if (!flags.out.empty()) {
    if (const std::optional<Diagnostic> warning = save_outputs(report, flags.out)) print_diagnostic(*warning);
  }
  if (has_caller) save_outputs(report, caller_directory() / "outputs.npz");
  tell_caller([&] { return run_json(report, false); });
  if (!output_is_taken && (flags.json || prints_values || !quiet())) {
    print_result(flags.json ? run_json(report, prints_values) : run_text(report, prints_values));
  }
  const std::vector<std::string> problems = run_problems(report);
  for (const std::string& problem : problems) print_diagnostic({problem});
  return problems.empty() ? ExitCode::done : ExitCode::answer_is_no;
}

Command run_command() {
  const auto flags = std::make_shared<RunFlags>();
  RunRequest& request = flags->request;
  Command command{
      .name = "run",
      .summary = "Evaluate a model's outputs, or any tensor in it",
      .example = "graft run saved_model/ --feed 'x=[[1, 2, 3]]' --fetch y",
      .parameters =
          {{"MODEL", &flags->model, "A SavedModel, a GraphDef or a MetaGraph", "", true},
           {"--feeds", &flags->feeds, "Inputs, by signature key or tensor name", "FILE.npz"},
           {.names = "--feed",
            .target = &request.written_feeds,
            .help = "One input, as a literal or a .npy file; repeatable",
            .value_name = "NAME=VALUE",
            .kind = ValueKind::binding},
           {"--fetch,--outputs", &flags->fetch_lists,
            "What to compute (default: the signature's outputs, else the graph's sinks)", "A,B:1"},
           {"-o,--out", &flags->out, "Write the results here, or one result to a .npy file", "FILE.npz"},
           {"--signature", &request.signature, "The signature (default: serving_default, or the only one)",
            "NAME"},
           {"--init", &request.initializers, "A node to run first; repeatable", "NODE"},
           {"--seed", &flags->seed, "Seeds the random ops that have no seed of their own (default: 0)", "N"},
           {"--max-steps", &request.limits.steps, "The most loop iterations and calls (default: 2000000)",
            "N"},
           {"--keep-going", &flags->keep_going, "Give what can be computed, and say why the rest cannot"},
           {"--check-shapes", &request.check_shapes, "Exit 1 if a tensor contradicts its inferred shape"},
           {"--json", &flags->json, "Report as JSON"}},
      .run = [flags] { return run_and_report(*flags); }};
  flags->load.add_to(command);
  flags->definitions.add_to(command);
  return command;
}

const Registration run_registration(run_command);

}  // namespace
}  // namespace graft::cli
