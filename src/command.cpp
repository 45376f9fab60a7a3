#include "src/command.h"

#include <fmt/format.h>

#include <algorithm>

namespace graft::cli {
namespace {

std::vector<Command (*)()>& registered_commands() {
  static std::vector<Command (*)()> describers;
  return describers;
}

template <typename T>
std::vector<std::string> as_texts(const T& value) {
  if (value == T()) return {};
  if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    return value;
  } else if constexpr (std::is_same_v<T, std::optional<double>>) {
    return {fmt::format("{}", *value)};
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    return {value.string()};
  } else {
    return {fmt::format("{}", value)};
  }
}

}  // namespace

Registration::Registration(Command (*describe)()) { registered_commands().push_back(describe); }

std::vector<Command> commands() {
  std::vector<Command> all;
  for (const auto describe : registered_commands()) all.push_back(describe());
  std::ranges::sort(all, {}, &Command::name);
  return all;
}

std::map<std::string, std::vector<std::string>> given_flags(const std::vector<Parameter>& parameters) {
  std::map<std::string, std::vector<std::string>> flags;
  for (const Parameter& parameter : parameters) {
    const size_t dashes = parameter.names.find("--");
    if (dashes == std::string::npos) continue;
    std::vector<std::string> values =
        std::visit([](const auto* target) { return as_texts(*target); }, parameter.target);
    if (!values.empty()) flags[parameter.names.substr(dashes + 2)] = std::move(values);
  }
  return flags;
}

}  // namespace graft::cli
