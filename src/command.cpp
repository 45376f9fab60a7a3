#include "src/command.h"

#include <algorithm>

namespace graft::cli {
namespace {

std::vector<Command (*)()>& registered_commands() {
  static std::vector<Command (*)()> describers;
  return describers;
}

}  // namespace

Registration::Registration(Command (*describe)()) { registered_commands().push_back(describe); }

std::vector<Command> commands() {
  std::vector<Command> all;
  for (const auto describe : registered_commands()) all.push_back(describe());
  std::ranges::sort(all, {}, &Command::name);
  return all;
}

}  // namespace graft::cli
