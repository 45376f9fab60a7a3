#pragma once

#include <array>

#include "engine/yaml/yaml.h"
#include "src/freeze_flags.h"

namespace graft::cli {

/// The flags that say which signatures the result has, and under which keys.
class SignatureFlags {
 public:
  void add_to(Command& command) {
    command.parameters.insert(
        command.parameters.end(),
        {{"--add-output", &added_outputs_,
          "One more output for the default signature; the others stay; repeatable", "KEY=TENSOR"},
         {"--rename-key", &key_renames_, "Rename an input or output in every signature; repeatable",
          "OLD=NEW"},
         {.names = "--signatures",
          .target = &signatures_,
          .help =
              "Replace the model's signatures, as in 'user={inputs: {id: ids}, outputs: {vector: Tanh}}'; "
              "repeatable",
          .value_name = "NAME=YAML",
          .kind = ValueKind::named_mapping}});
  }

  FreezeOptions added_to(FreezeOptions options) const {
    options.added_outputs = all_pairs(all_items(added_outputs_), "--add-output KEY=TENSOR");
    options.key_renames = all_pairs(all_items(key_renames_), "--rename-key OLD=NEW");
    for (const auto& [name, text] : all_pairs(signatures_, "--signatures NAME=YAML")) {
      if (!options.signatures.emplace(name, parse_signature(name, text)).second)
        fail("the signature '{}' is given twice", name);
    }
    return options;
  }

 private:
  static std::map<std::string, std::string> tensors_by_key(const Yaml* given) {
    std::map<std::string, std::string> tensors;
    for (size_t i = 0; given != nullptr && i < given->as_map().keys.size(); ++i)
      tensors[given->keys[i].text] = given->items[i].as_text();
    return tensors;
  }

  static WantedSignature parse_signature(const std::string& name, const std::string& text) {
    constexpr std::array<std::string_view, 3> keys = {"inputs", "outputs", "method"};
    Problems problems;
    const Yaml signature = parse_yaml(yaml_source("signature " + name, text), problems);
    if (signature.kind != Yaml::Kind::null) signature.check_keys("a signature", keys, problems);
    problems.warnings_or_fail();
    const Yaml* method = signature.find("method");
    return {tensors_by_key(signature.find("inputs")), tensors_by_key(signature.find("outputs")),
            method != nullptr ? method->as_text() : ""};
  }

  std::vector<std::string> added_outputs_;
  std::vector<std::string> key_renames_;
  std::vector<std::string> signatures_;
};

}  // namespace graft::cli
