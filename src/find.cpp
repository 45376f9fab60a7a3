#include "engine/rewrite/find.h"

#include <memory>

#include "engine/pipeline.h"
#include "src/command.h"
#include "src/freeze_flags.h"
#include "src/load_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct FindFlags {
  std::filesystem::path model;
  std::string pattern;
  std::vector<std::string> conditions;
  std::vector<std::string> packs;
  bool as_loaded = false;
  bool json = false;
  LoadFlags load;
  FreezeFlags freeze;
};

ExitCode run_find(const FindFlags& flags) {
  if (flags.as_loaded && !flags.packs.empty()) fail("--as-loaded and --rules exclude each other");
  Model model = load_model(flags.model, flags.load.options());
  const Rule search = parse_search(flags.pattern, flags.conditions, vocabulary());
  if (!flags.as_loaded) model = as_rules_see_it(model, flags.freeze.options());
  if (!flags.packs.empty()) {
    Journal unread(Journal::Detail::counts);
    const Stop stop = apply_until_stable(model, load_rules({.packs = flags.packs}, vocabulary()), unread);
    if (stop.reason != Stop::Reason::stable) print_warning(stop.message);
  }
  const std::vector<Found> found = find_matches(model, search);
  print_result(flags.json ? found_json(found) : found_text(found));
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
                     {"--rules", &flags->packs, "Apply this pack before searching; repeatable", "PACK"},
                     {"--as-loaded", &flags->as_loaded,
                      "Search the model as it is stored, with its calls and variables"},
                     {"--json", &flags->json, "Print JSON"}},
      .run = [flags] { return run_find(*flags); }};
  flags->load.add_to(command);
  flags->freeze.add_to(command);
  return command;
}

const Registration find_registration(describe_find);

}  // namespace
}  // namespace graft::cli
