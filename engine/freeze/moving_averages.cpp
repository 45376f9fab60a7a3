#include "engine/freeze/moving_averages.h"

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/io/checkpoint/partitions.h"
#include "engine/io/checkpoint/saved_state.h"

namespace graft {
namespace {

/// By the key of a variable, the key of its average: as `tf.train.ExponentialMovingAverage` names it, or as
/// the slot of a TensorFlow 2 optimizer that averages.
std::map<std::string, std::string> moving_average_keys(const Checkpoint& checkpoint) {
  const std::string slot_ending = "/average" + std::string(variable_value_suffix);
  std::map<std::string, std::string> averages;
  for (const std::string& key : checkpoint.keys()) {
    if (key.ends_with("/ExponentialMovingAverage") || key.ends_with("/EMA")) {
      averages[key.substr(0, key.rfind('/'))] = key;
    } else if (const size_t slot = key.find("/.OPTIMIZER_SLOT/");
               slot != std::string::npos && key.ends_with(slot_ending)) {
      averages[key.substr(0, slot).append(variable_value_suffix)] = key;
    }
  }
  return averages;
}

std::string last_component_of(const std::string& name) { return name.substr(name.rfind('/') + 1); }

/// The flag's value for just the variables in `averaged`, which gives their averages' keys, if one pattern
/// will do.
std::optional<std::string> pattern_for_averages(const std::map<std::string, std::string>& averaged,
                                                const std::vector<std::string>& plain) {
  const std::string ending = "/" + last_component_of(averaged.begin()->second);
  std::vector<std::string> kinds;
  kinds.reserve(averaged.size());
  for (const auto& [name, key] : averaged) {
    if (key != name + ending) return std::nullopt;
    kinds.push_back(last_component_of(name));
  }
  if (plain.empty()) return "(.*)=\\1" + ending;
  sort_and_deduplicate(kinds);
  constexpr size_t most_kinds = 8;
  const auto would_match = [&](const std::string& name) {
    return std::ranges::binary_search(kinds, last_component_of(name));
  };
  if (kinds.size() > most_kinds || std::ranges::any_of(plain, would_match)) return std::nullopt;
  return fmt::format("(.*/)?({})=\\0{}", join(kinds, "|"), ending);
}

}  // namespace

std::optional<std::string> note_on_moving_averages(const Model& model,
                                                   const std::vector<std::string>& variables) {
  const LoadedCheckpoint& loaded = *model.checkpoint;
  const std::map<std::string, std::string> averages = moving_average_keys(*loaded.checkpoint);
  if (averages.empty()) return std::nullopt;
  const Partitions partitions(model);
  std::map<std::string, std::string> keys;
  std::set<std::string> read;
  for (const std::string& variable : variables) {
    const auto usual = loaded.variables.find(variable);
    if (usual == loaded.variables.end() || usual->second.source.key.empty()) continue;
    read.insert(keys[partitions.whole_name(variable).value_or(variable)] = usual->second.source.key);
  }
  std::map<std::string, std::string> averaged;
  std::vector<std::string> plain;
  for (const auto& [name, key] : keys) {
    const auto average = averages.find(key);
    if (average != averages.end() && !read.contains(average->second)) {
      averaged[name] = average->second;
    } else {
      plain.push_back(name);
    }
  }
  if (averaged.empty()) return std::nullopt;
  const std::optional<std::string> pattern = pattern_for_averages(averaged, plain);
  return fmt::format("the checkpoint has moving averages of {}, which were not used; {} --restore '{}'",
                     list_some(keys_of(averaged), 3), pattern ? "to take them, add" : "take each as in",
                     pattern.value_or(averaged.begin()->first + "=" + averaged.begin()->second));
}

}  // namespace graft
