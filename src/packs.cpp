#include <algorithm>
#include <memory>

#include "engine/base/atomic_file.h"
#include "engine/base/file_endings.h"
#include "engine/base/standard_streams.h"
#include "engine/base/text.h"
#include "engine/io/load.h"
#include "engine/packs/catalogue.h"
#include "engine/rewrite/driver.h"
#include "src/caller.h"
#include "src/command.h"
#include "src/rule_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

struct PacksFlags {
  std::vector<std::string> packs;
  RuleFlags rules;
  std::vector<std::string> op_defs;
  bool json = false;
  bool markdown = false;
  std::filesystem::path destination;
  std::string name;

  /// Those of the arguments, then those of --rules.
  RuleOptions with_packs(RuleOptions options) const {
    for (const std::string& path : op_defs) load_op_defs(path);
    options.packs = packs;
    options.packs.insert(options.packs.end(), rules.packs.begin(), rules.packs.end());
    return options;
  }
};

ExitCode run_packs(const PacksFlags& flags) {
  if (flags.json && flags.markdown) fail("give --json or --markdown, not both");
  RuleOptions options = flags.with_packs(flags.rules.options());
  if (options.packs == std::vector<std::string>{"list"} && !std::filesystem::exists("list"))
    options.packs.clear();
  std::vector<TestedPack> packs;
  for (const std::string& pack : options.packs.empty() ? builtin_pack_names() : options.packs) {
    packs.push_back(load_tested_pack(pack, options, vocabulary()));
  }
  for (const std::string& pack :
       options.packs.empty() && !flags.markdown ? installed_pack_names() : std::vector<std::string>()) {
    try {
      packs.push_back(load_tested_pack(pack, options, vocabulary()));
    } catch (const Error& error) {
      print_warning(
          fmt::format("'{}' under GRAFT_PATH is left out: {}", pack, error.diagnostics()[0].message));
    }
  }
  for (const TestedPack& pack : packs) std::ranges::for_each(pack.warnings, print_diagnostic);
  tell_caller([&] { return packs_json(packs); });
  print_result(flags.json ? packs_json(packs) : flags.markdown ? packs_markdown(packs) : packs_text(packs));
  return ExitCode::done;
}

ExitCode run_packs_new(const PacksFlags& flags) {
  const std::string file = write_starter_pack(flags.destination, flags.name);
  const auto warning =
      misleading_ending(flags.destination, "a pack's directory", "for one file, end the name in .yaml");
  if (warning && file != flags.destination) print_diagnostic(*warning);
  if (!quiet()) print_result(fmt::format("wrote {0}; try 'graft test {0}'\n", printable(file)));
  return ExitCode::done;
}

ExitCode run_packs_lock(const PacksFlags& flags) {
  RuleOptions options = flags.with_packs(flags.rules.options_as_given());
  if (options.packs.empty()) options.packs = {"."};
  const LockFile lock = lock_packs(options, vocabulary());
  std::ranges::for_each(lock.warnings, print_diagnostic);
  write_file(lock.path, lock.text());
  tell_caller([&] { return lock_json(lock); });
  if (flags.json) {
    print_result(lock_json(lock));
  } else if (!quiet() && !is_standard_output(lock.path)) {
    print_result(fmt::format("pinned {} in {}\n", counted(std::ssize(lock.packs), "pack"),
                             printable(lock.path.string())));
  }
  return ExitCode::done;
}

Command describe_packs() {
  const auto flags = std::make_shared<PacksFlags>();
  const Parameter rules{"--rules", &flags->rules.packs, "The same as PACK; repeatable", "PACK"};
  const Parameter op_defs{"--op-defs", &flags->op_defs,
                          "A text OpList with the signatures of custom ops; repeatable", "FILE"};
  const Command create{
      .name = "new",
      .summary = "Write a pack to start from",
      .example = "graft packs new serving.yaml --name acme/serving",
      .parameters = {{"PATH", &flags->destination, "A .yaml file, or else a directory", "", true},
                     {"--name", &flags->name, "The pack's name (default: from PATH)", "NAME"}},
      .run = [flags] { return run_packs_new(*flags); }};
  const Command lock{
      .name = "lock",
      .summary = "Pin the content of packs and of all they import, for --locked",
      .example = "graft packs lock serving.yaml",
      .parameters = {{"PACK", &flags->packs, "As --rules will name them (default: this directory)"},
                     rules,
                     {"--lock-file", &flags->rules.lock_file,
                      "Where to write (default: NAME.lock beside the first pack's file)", "FILE"},
                     op_defs,
                     {"--json", &flags->json, "Print what was pinned as JSON"}},
      .run = [flags] { return run_packs_lock(*flags); }};
  Command command{
      .name = "packs",
      .summary = "List packs with their rules and checks; start a new one; lock imports",
      .example = "graft packs inference",
      .parameters = {{"PACK", &flags->packs,
                      "Names, files, directories or URL@REV (default: those built in and under GRAFT_PATH)"},
                     rules,
                     op_defs,
                     {"--json", &flags->json, "Print the list as JSON"},
                     {"--markdown", &flags->markdown, "Print a catalogue with every rule in full"}},
      .run = [flags] { return run_packs(*flags); },
      .subcommands = {create, lock}};
  flags->rules.add_lock_to(command);
  return command;
}

const Registration packs_registration(describe_packs);

}  // namespace
}  // namespace graft::cli
