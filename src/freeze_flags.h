#pragma once

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/freeze.h"
#include "src/command.h"
#include "src/value_flags.h"

namespace graft::cli {

/// Each of the comma-separated items in a repeatable flag's values.
inline std::vector<std::string> all_items(const std::vector<std::string>& values) {
  std::vector<std::string> items;
  for (const std::string& value : values) {
    for (const std::string& item : split(value, ',')) {
      if (!trimmed(item).empty()) items.emplace_back(trimmed(item));
    }
  }
  return items;
}

/// Splits each value at its first "=". `form` is how the flag is written: "--rename OLD=NEW".
inline std::vector<std::pair<std::string, std::string>> all_pairs(const std::vector<std::string>& values,
                                                                  std::string_view form) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& value : values) {
    const size_t sign = value.find('=');
    if (sign == 0 || sign == std::string::npos || sign + 1 == value.size())
      fail("expected {}, not '{}'", form, value);
    pairs.emplace_back(value.substr(0, sign), value.substr(sign + 1));
  }
  return pairs;
}

/// A regular expression may hold "=" and commas, and a checkpoint key seldom does.
inline std::pair<std::string, std::string> split_restore(const std::string& value) {
  const size_t sign = value.rfind('=');
  if (sign == 0 || sign == std::string::npos || sign + 1 == value.size()) {
    throw Error(fmt::format("expected --restore REGEX=KEY, not '{}'", value),
                R"(for moving averages, write --restore '(.*)=\1/ExponentialMovingAverage')");
  }
  return {value.substr(0, sign), value.substr(sign + 1)};
}

/// The flags of every command that applies rules: which part of the model they see.
struct FreezeFlags {
  std::string signature;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> initializers;
  std::vector<std::string> keep;
  std::vector<std::string> renames;
  bool no_freeze = false;
  std::vector<std::string> keep_variables;
  std::vector<std::string> restores;
  bool inline_all = false;
  std::vector<std::string> same_rows;
  ValueFlags values;

  void add_to(Command& command) {
    command.parameters.insert(
        command.parameters.end(),
        {{"--signature", &signature,
          "The signature to keep (default: serving_default or the only one; all for a SavedModel result)",
          "KEY"},
         {"--inputs", &inputs, "Cut at these tensors, as in x,'Mul=float32[1,?,3]'", "A,B"},
         {"--outputs", &outputs,
          "The tensors to keep, each maybe as KEY=TENSOR (default: the signature's, or else the graph's "
          "ends)",
          "A,B"},
         {"--init", &initializers, "A node to keep and to run first; repeatable", "NODE"},
         {"--keep", &keep, "Nodes that stay under their names, to be fed or fetched; repeatable", "REGEX"},
         {"--rename", &renames, "Rename a node and every reference to it; repeatable", "OLD=NEW"},
         {"--no-freeze", &no_freeze, "Keep variables as variables, in a SavedModel result"},
         {"--keep-variables", &keep_variables,
          "Variables that stay variables, in a SavedModel result; repeatable", "REGEX"},
         {"--restore", &restores, "Variables whose whole name matches take this checkpoint key; repeatable",
          "REGEX=KEY"},
         {"--inline-all", &inline_all, "Also inline the calls marked _noinline or for XLA"},
         {"--same-rows", &same_rows,
          "Inputs that repeat one row, so that callers may send just that; repeatable", "REGEX"}});
    values.add_to(command);
  }

  FreezeOptions options() const {
    FreezeOptions options{.signature = signature,
                          .outputs = all_items(outputs),
                          .initializers = all_items(initializers),
                          .keep = keep,
                          .renames = all_pairs(all_items(renames), "--rename OLD=NEW"),
                          .freeze_variables = !no_freeze,
                          .bindings = values.read_bindings(),
                          .keep_variables = keep_variables,
                          .weights = values.read_weights(),
                          .restores = mapped(restores, split_restore),
                          .inline_all = inline_all,
                          .same_rows = same_rows};
    for (const std::string& list : inputs) {
      for (Cut& cut : parse_cuts(list)) options.inputs.push_back(std::move(cut));
    }
    return options;
  }
};

}  // namespace graft::cli
