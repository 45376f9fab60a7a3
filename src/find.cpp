#include <memory>

#include "engine/commands.h"
#include "engine/packs/pack.h"
#include "engine/rewrite/driver.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/freeze_flags.h"
#include "src/load_flags.h"
#include "src/rule_flags.h"
#include "src/signature_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct FindFlags {
  std::filesystem::path model;
  std::string pattern;
  std::vector<std::string> conditions;
  std::vector<std::string> group_by;
  RuleFlags rules;
  bool as_loaded = false;
  bool json = false;
  LoadFlags load;
  FreezeFlags freeze;
  SignatureFlags signatures;
};

ExitCode run_find(const FindFlags& flags) {
  Model model = flags.load.load(flags.model);
  FindPatternOptions options{.conditions = flags.conditions,
                             .as_loaded = flags.as_loaded,
                             .on_warning = print_diagnostic,
                             .group_by = flags.group_by};
  const FreezeFlags& freeze = flags.freeze;
  if (flags.as_loaded) {
    const FreezeOptions edits = flags.signatures.added_to({});
    warn_of_idle_flags({{"--signature", !freeze.signature.empty()},
                        {"--inputs", !freeze.inputs.empty()},
                        {"--outputs", !freeze.outputs.empty()},
                        {"--init", !freeze.initializers.empty()},
                        {"--keep", !freeze.keep.empty()},
                        {"--rename", !freeze.renames.empty()},
                        {"--no-freeze", freeze.no_freeze},
                        {"--keep-variables", !freeze.keep_variables.empty()},
                        {"--restore", !freeze.restores.empty()},
                        {"--inline-all", freeze.inline_all},
                        {"--same-rows", !freeze.same_rows.empty()},
                        {"--bind", !freeze.values.bindings.empty()},
                        {"--weights", !freeze.values.weights.empty()},
                        {"--add-output", !edits.added_outputs.empty()},
                        {"--rename-key", !edits.key_renames.empty()},
                        {"--signatures", !edits.signatures.empty()}},
                       "with --as-loaded", "leave out --as-loaded to search the frozen graph");
  } else {
    options.freezing = flags.signatures.added_to(freeze.options());
  }
  if (flags.rules.packs.empty()) {
    warn_of_idle_flags({{"--locked", flags.rules.locked}, {"--lock-file", !flags.rules.lock_file.empty()}},
                       "without --rules", "name the packs to apply");
  } else {
    LoadedPacks packs = load_packs(flags.rules.options(), vocabulary());
    options.rules = std::move(packs.rules);
    options.names = packs.names;
  }
  const std::vector<PatternMatch> found = find_pattern(std::move(model), flags.pattern, options);
  tell_caller([&] { return pattern_matches_json(found); });
  print_result(flags.json ? pattern_matches_json(found) : pattern_matches_text(found));
  return found.empty() ? ExitCode::answer_is_no : ExitCode::done;
}

Command describe_find() {
  const auto flags = std::make_shared<FindFlags>();
  Command command{
      .name = "find",
      .summary = "Search the frozen graph with a pattern; exits 1 when nothing matches",
      .example = "graft find saved_model/ 'Relu(BiasAdd(MatMul(a, const w), b))' --where 'w.shape[1] > 8'",
      .parameters = {{"MODEL", &flags->model, "A SavedModel, a GraphDef or a MetaGraph", "", true},
                     {"PATTERN", &flags->pattern, "As in a rule's 'match'", "", true},
                     {"--where", &flags->conditions, "A condition that must hold; repeatable", "CONDITION"},
                     {"--group-by", &flags->group_by,
                      "List the groups of matches that agree in this expression; repeatable", "KEY"},
                     {"--rules", &flags->rules.packs, "Apply this pack before searching; repeatable", "PACK"},
                     {"--as-loaded", &flags->as_loaded,
                      "Search the model as it is stored, with its calls and variables"},
                     {"--json", &flags->json, "Print JSON"}},
      .run = [flags] { return run_find(*flags); }};
  flags->rules.add_lock_to(command);
  flags->load.add_to(command);
  flags->freeze.add_to(command);
  flags->signatures.add_to(command);
  return command;
}

const Registration find_registration(describe_find);

}  // namespace
}  // namespace graft::cli
