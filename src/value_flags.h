#pragma once

#include "engine/base/error.h"
#include "engine/freeze/freeze.h"
#include "engine/io/feeds.h"
#include "engine/io/numpy.h"
#include "src/command.h"

namespace graft::cli {

/// The flags that say which values a model has.
struct ValueFlags {
  std::vector<std::string> bindings;
  std::vector<std::string> weights;

  void add_to(Command& command) {
    command.parameters.insert(
        command.parameters.end(),
        {{.names = "--bind",
          .target = &bindings,
          .help = "An input, a tensor or a variable is this literal or .npy file; repeatable",
          .value_name = "NAME=VALUE",
          .kind = ValueKind::binding},
         {.names = "--weights",
          .target = &weights,
          .help = "New values for variables or constants, by name; repeatable",
          .value_name = "FILE.npz",
          .kind = ValueKind::path}});
  }

  std::vector<BoundValue> read_bindings() const {
    std::vector<BoundValue> values;
    values.reserve(bindings.size());
    for (const std::string& binding : bindings) {
      const auto [name, text] = split_binding(binding);
      values.push_back(names_an_array_file(text) ? BoundValue{name, read_npy(text)} : BoundValue{name, text});
    }
    return values;
  }

  NamedTensors read_weights() const {
    NamedTensors all;
    for (const std::string& path : weights) {
      NamedTensors more = read_npz(path);
      if (more.empty()) fail("--weights: {} holds no arrays", path);
      all.merge(more);
      if (!more.empty()) fail("--weights: '{}' is in {}, and in an earlier file", more.begin()->first, path);
    }
    return all;
  }

  /// Those that the two functions above read.
  std::vector<std::filesystem::path> files() const {
    std::vector<std::filesystem::path> paths(weights.begin(), weights.end());
    for (const std::string& binding : bindings) {
      if (names_an_array_file(binding)) paths.emplace_back(split_binding(binding).second);
    }
    return paths;
  }

 private:
  /// Never at commas, which literals hold. The value may be an empty string.
  static std::pair<std::string, std::string> split_binding(const std::string& binding) {
    const size_t sign = binding.find('=');
    if (sign == 0 || sign == std::string::npos) {
      throw Error(fmt::format("expected --bind NAME=VALUE, not '{}'", binding),
                  "as in --bind is_training=false, --bind 'sizes=[1, 2]' or --bind mask=mask.npy");
    }
    return {binding.substr(0, sign), binding.substr(sign + 1)};
  }
};

}  // namespace graft::cli
