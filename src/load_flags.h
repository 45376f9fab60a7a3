#pragma once

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/io/load.h"
#include "src/command.h"
#include "src/terminal.h"

namespace graft::cli {

inline Parameter op_defs_flag(std::vector<std::string>& paths) {
  return {.names = "--op-defs",
          .target = &paths,
          .help = "A text OpList with the signatures of custom ops; repeatable",
          .value_name = "FILE",
          .kind = ValueKind::path};
}

/// The flags of every command that reads a model.
struct LoadFlags {
  /// A list, so that an empty value can be told from none.
  std::vector<std::string> tags;
  std::filesystem::path checkpoint;
  std::vector<std::string> op_defs;

  void add_to(Command& command) {
    command.parameters.insert(
        command.parameters.end(),
        {{"--tags", &tags,
          "The meta graph to load, or '' for one without tags (default: serve, or the only one)", "A,B"},
         {"--checkpoint", &checkpoint, "The variables' values (default: the checkpoint beside a .meta)",
          "PREFIX"},
         op_defs_flag(op_defs)});
  }

  LoadOptions options() const {
    LoadOptions options{.checkpoint = checkpoint, .op_defs = {op_defs.begin(), op_defs.end()}};
    const std::string given = join(tags, ",");
    if (!tags.empty()) options.tags = given.empty() ? std::vector<std::string>() : split(given, ',');
    return options;
  }

  Model load(const std::filesystem::path& path) const {
    Model model = load_model(path, options());
    std::ranges::for_each(std::exchange(model.notes, {}), print_warning);
    return model;
  }
};

}  // namespace graft::cli
