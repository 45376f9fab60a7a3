#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace graft::cli {

enum class ExitCode { done = 0, answer_is_no = 1, bad_input = 2, not_fully_checked = 3 };

/// What a text in a list stands for, where a config file must treat it specially.
enum class ValueKind {
  text,
  /// It starts from the config file's directory.
  path,
  /// NAME=PATH.
  named_path,
  /// NAME={KEY: VALUE}, which a config file writes as a nested mapping.
  named_mapping,
  /// A path, or the name of a pack.
  pack,
  /// NAME=VALUE. The command line overrides a file's one by one.
  setting,
  /// A setting that may be given only once, and whose VALUE is a literal or the path of a .npy file.
  binding,
};

/// A flag or a positional argument, and the variable that receives it.
struct Parameter {
  using Target = std::variant<bool*, std::string*, std::filesystem::path*, std::vector<std::string>*,
                              int64_t*, std::optional<double>*>;

  /// "-o,--out", or a positional's name in capitals.
  std::string names;
  Target target;
  std::string help;
  /// What the help calls the value: "PATH". It is only shown.
  std::string value_name{};
  bool required = false;
  /// Empty when any value is allowed.
  std::vector<std::string> choices{};
  /// For a list. Any other target's type says what it holds.
  ValueKind kind = ValueKind::text;
  /// An empty path, as from a variable that is not set, otherwise means that the flag was not given.
  bool refuses_empty_path = false;
};

/// A command as plain data, so that only main.cpp needs the argument parser. `run` owns the variables
/// that the parameters point to.
struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Parameter> parameters{};
  std::function<ExitCode()> run{};
  std::vector<Command> subcommands{};
};

/// The flags whose variables hold something, by long name without dashes, for the audit.
std::map<std::string, std::vector<std::string>> given_flags(const std::vector<Parameter>& parameters);

/// Each command's file declares one of these, so that adding a command touches no other file.
struct Registration {
  explicit Registration(Command (*describe)());
};

/// Sorted by name.
std::vector<Command> commands();

}  // namespace graft::cli
