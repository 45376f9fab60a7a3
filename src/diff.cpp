#include "engine/audit/diff.h"

#include <memory>

#include "engine/audit/audit_diff.h"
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

ExitCode run_audit_diff(const DiffFlags& flags) {
  warn_of_idle_flags({{"--ignore-attr", !flags.options.ignored_attrs.empty()},
                      {"--tags", !flags.load.tags.empty()},
                      {"--checkpoint", !flags.load.checkpoint.empty()},
                      {"--op-defs", !flags.load.op_defs.empty()}},
                     "on audits", "leave it out");
  const AuditDiff diff = diff_audits(flags.before, flags.after);
  tell_caller([&] { return diff_json(diff); });
  print_result(flags.json ? diff_json(diff) : diff_text(diff));
  return diff.same() ? ExitCode::done : ExitCode::answer_is_no;
}

/// Fails if only one is.
bool are_audits(const DiffFlags& flags) {
  const bool first_is = holds_audit(flags.before);
  if (first_is == holds_audit(flags.after)) return first_is;
  const std::filesystem::path& audit = first_is ? flags.before : flags.after;
  const std::filesystem::path& other = first_is ? flags.after : flags.before;
  std::error_code absent;
  if (other != "-" && !std::filesystem::exists(other, absent)) fail("there is no file {}", other.string());
  throw Error(fmt::format("{} is JSON, as an audit is, but {} is not", audit.string(), other.string()),
              "give two models, or two audits from 'graft rewrite MODEL --audit FILE.json'");
}

ExitCode run_diff(const DiffFlags& flags) {
  if (are_audits(flags)) return run_audit_diff(flags);
  LoadOptions load = flags.load.options();
  load.unused_functions = true;
  const Model before = load_model(flags.before, load);
  const ModelDiff diff = diff_models(before, load_model(flags.after, load), flags.options);
  tell_caller([&] { return diff_json(diff, flags.options); });
  print_result(flags.json ? diff_json(diff, flags.options) : diff_text(diff, flags.options));
  return diff.empty() ? ExitCode::done : ExitCode::answer_is_no;
}

Command describe_diff() {
  const auto flags = std::make_shared<DiffFlags>();
  Command command{
      .name = "diff",
      .summary = "Show how two models differ in structure, or two audits in outcome; exit 1 if they do",
      .example = "graft diff frozen.pb rewritten.pb",
      .parameters = {{"A", &flags->before, "The model whose lines start with '-', or the earlier audit", "",
                      true},
                     {"B", &flags->after, "The model whose lines start with '+', or the later audit", "",
                      true},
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
