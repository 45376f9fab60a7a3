#include "engine/freeze/restore.h"

#include <re2/re2.h>

#include <algorithm>

#include "engine/analysis/handles.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/moving_averages.h"
#include "engine/freeze/steps/step.h"
#include "engine/freeze/value_targets.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/io/checkpoint/partitions.h"
#include "engine/io/checkpoint/saved_state.h"

namespace graft {
namespace {

std::string restore_flag(const FreezeOptions& options, size_t pattern) {
  return fmt::format("--restore '{}={}'", options.restores[pattern].first, options.restores[pattern].second);
}

/// The nearest of the names, or some of them if none is near.
std::string nearest_or_some(const std::string& name, const std::vector<std::string>& names,
                            std::string_view lead) {
  const std::string nearest = did_you_mean(name, names, 3);
  return !nearest.empty() || names.empty() ? nearest : fmt::format("{} {}", lead, list_some(names, 5));
}

/// Chooses a key for each variable. The first pattern that matches one of its names decides.
class KeyChooser {
 public:
  explicit KeyChooser(const Freezing& work)
      : options_(work.options), loaded_(*work.model.checkpoint), partitions_(work.model) {
    patterns_.reserve(options_.restores.size());
    for (const auto& [text, key] : options_.restores) {
      const std::string flag = restore_flag(options_, patterns_.size());
      if (const RE2 plain(text, RE2::Quiet); !plain.ok())
        fail("{} has no regular expression: {}", flag, plain.error());
      patterns_.push_back(std::make_unique<RE2>(fmt::format("^(?:{})$", text), RE2::Quiet));
      if (std::string problem; !patterns_.back()->CheckRewriteString(key, &problem)) {
        throw Error(
            fmt::format("{} has a key that the pattern cannot fill in", flag),
            "in the key, \\1 stands for what the first parentheses matched, and \\0 for the whole name");
      }
    }
  }

  std::optional<RestoredVariable> choose(const std::string& variable) const {
    for (size_t pattern = 0; pattern < patterns_.size(); ++pattern) {
      std::optional<RestoredVariable> first;
      for (const std::string& name : names_of(variable)) {
        std::string key;
        if (!RE2::Extract(name, *patterns_[pattern], options_.restores[pattern].second, &key)) continue;
        if (std::string full = key + std::string(variable_value_suffix); !has(key) && has(full))
          key = std::move(full);
        if (has(key)) return RestoredVariable{pattern, name, key};
        if (!first) first = {pattern, name, key};
      }
      if (first) return first;
    }
    return std::nullopt;
  }

  bool has(const std::string& key) const { return loaded_.checkpoint->contains(key); }

  /// For a variable that had no value: the key that its name would have given it, with the slice of `value`.
  std::string key_by_name(const std::string& variable, const RestoredVariable& choice,
                          const SavedTensor& value) const {
    const std::string slice = choice.key.empty() ? "" : value.key.substr(choice.key.size());
    return slice.empty() ? variable : names_of(variable).front() + slice;
  }

  SavedTensor value_of(const std::shared_ptr<const Node>& variable, const RestoredVariable& choice) const {
    const std::string& key = choice.key;
    const Restoration& usual = loaded_.variables.at(variable->name);
    Restoration restoration{.node = variable->name, .source = {key, ""}, .is_reshaped = usual.is_reshaped};
    if (!has(key)) return loaded_.value(variable, restoration);
    const auto [dtype, dims] = loaded_.checkpoint->type_of(key);
    // A saver's own cast still applies, but only to the type that it expects.
    restoration.is_cast = usual.is_cast && dtype == usual.source.dtype;
    std::optional<std::string> spec = usual.source.slice_spec;
    if (spec->empty() || parse_slice(*spec).whole != dims)
      spec = partitions_.slice_spec(variable->name, dims);
    if (!spec && choice.name != variable->name) {
      // The tensor may well fit each part, but it was named for the whole.
      return {key, [choice, type = describe_type(dtype, dims)]() -> Tensor {
                fail("the parts of '{}' do not make up the checkpoint's '{}', which is {}", choice.name,
                     choice.key, type);
              }};
    }
    restoration.source.slice_spec = spec.value_or("");
    return loaded_.value(variable, restoration);
  }

 private:
  /// A part goes by the name of the whole too, as it does in the checkpoint.
  std::vector<std::string> names_of(const std::string& variable) const {
    const std::optional<std::string> whole = partitions_.whole_name(variable);
    return whole ? std::vector{*whole, variable} : std::vector{variable};
  }

  const FreezeOptions& options_;
  const LoadedCheckpoint& loaded_;
  Partitions partitions_;
  std::vector<std::unique_ptr<RE2>> patterns_;
};

/// Says which keys could be meant. Where some have the variable's type and shape, it names only those.
std::string hint_for_restored(const Model& model, const Node& variable, const std::string& key) {
  const Checkpoint& checkpoint = *model.checkpoint->checkpoint;
  const Partitions partitions(model);
  std::vector<std::string> keys = checkpoint.keys();
  std::vector<std::string> fitting = keys;
  std::erase_if(fitting, [&](const std::string& candidate) {
    const auto [dtype, dims] = checkpoint.type_of(candidate);
    return dtype != without_reference(variable.attr("dtype").dtype()) ||
           !(variable.attr("shape").shape().is_compatible_with(dims) ||
             partitions.slice_spec(variable.name, dims));
  });
  std::erase(keys, key);
  return nearest_or_some(without_value_suffix(key),
                         mapped(fitting.empty() ? keys : fitting, without_value_suffix),
                         fitting.empty() ? "no key has its type and shape; the checkpoint has"
                                         : "these keys have its type and shape:");
}

void check_restored_value(const Freezing& work, const Node& variable, const RestoredVariable& choice) {
  const Model& model = work.model;
  const std::string flag = restore_flag(work.options, choice.pattern);
  const auto saved = model.variables.find(variable.name);
  if (saved == model.variables.end())
    fail("{}: the restore op computes the variable '{}', so no key can stand for it", flag, variable.name);
  try {
    saved->second.read();
  } catch (const Error& error) {
    const std::string cause =
        model.checkpoint->checkpoint->contains(choice.key)
            ? error.diagnostics().front().message
            : fmt::format("the checkpoint has no key '{}' for the variable '{}'", choice.key, choice.name);
    throw Error(fmt::format("{}: {}", flag, cause), hint_for_restored(model, variable, choice.key));
  }
}

/// Initializers run after the checkpoint is read, so they would silently undo what was asked for.
void check_restored_values_last(const Freezing& work, const RestoredVariables& restored) {
  const Model& model = work.model;
  if (restored.empty() || model.boundary.initializers.empty()) return;
  const std::vector<bool> initializes = ancestors(model.graph, initializer_roots(work));
  const std::vector<bool> serves = ancestors(model.graph, serving_roots(work));
  const ModelHandles handles(model);
  for (const NodeId id : variable_nodes_of(model.graph)) {
    const auto found = restored.find(variable_identity(model.graph.node(id)));
    if (found == restored.end() || !serves[id]) continue;
    const RestoredVariable& choice = found->second;
    // A variable's own key only exempts it from a later pattern.
    const auto usual = model.checkpoint->variables.find(model.graph.name(id));
    if (usual != model.checkpoint->variables.end() && usual->second.source.key == choice.key) continue;
    for (const Access& access : handles.main.groups[*handles.main.find({id})].accesses) {
      if (access.kind != Access::Kind::overwrite || !initializes[access.node]) continue;
      throw Error(
          fmt::format("{}: an initializer would set '{}' again, at {}",
                      restore_flag(work.options, choice.pattern), choice.name, describe_actor(access)),
          "name with --init only the initializers of other variables, or narrow the pattern");
    }
  }
}

[[noreturn]] void refuse_idle_pattern(const Freezing& work, size_t pattern,
                                      const RestoredVariables& restored) {
  const Graph& graph = work.model.graph;
  std::vector<std::string> names;
  bool is_shadowed = false;
  const std::string& text = work.options.restores[pattern].first;
  const RE2 expression(text, RE2::Quiet);
  const Partitions partitions(work.model);
  for (const NodeId id : variable_nodes_of(graph)) {
    names.push_back(partitions.whole_name(graph.name(id)).value_or(graph.name(id)));
    is_shadowed = is_shadowed || (restored.contains(variable_identity(graph.node(id))) &&
                                  RE2::FullMatch(names.back(), expression));
  }
  sort_and_deduplicate(names);
  const std::string flag = restore_flag(work.options, pattern);
  if (is_shadowed)
    throw Error(flag + " matches only variables that an earlier --restore took",
                "put the narrower pattern first");
  throw Error(flag + " matches the whole name of no variable that the result takes from the checkpoint",
              nearest_or_some(text, names, "the variables are"));
}

}  // namespace

RestoredVariables restore_as_asked(Freezing& work) {
  Model& model = work.model;
  if (work.options.restores.empty()) return {};
  if (!model.checkpoint)
    throw Error("--restore needs a checkpoint, and the model has none", "name one with --checkpoint");
  const Graph& graph = model.graph;
  const KeyChooser chooser(work);
  const std::vector<bool> initializes = ancestors(graph, find_nodes_of(graph, model.boundary.initializers));
  RestoredVariables restored;
  std::map<std::string, SavedTensor> values;
  for (const NodeId id : variable_nodes_of(graph)) {
    const std::string& name = graph.name(id);
    // An imported model's variables have a checkpoint of their own.
    const auto choice = model.checkpoint->variables.contains(name) ? chooser.choose(name) : std::nullopt;
    // Nor is a variable meant that was never saved, because an initializer sets it.
    if (!choice || (initializes[id] && !model.variables.contains(name) && !chooser.has(choice->key)))
      continue;
    const std::string identity = variable_identity(graph.node(id));
    const auto [known, is_new] = restored.try_emplace(identity, *choice);
    const auto rank = [&](const RestoredVariable& each) {
      return std::pair(each.pattern, !chooser.has(each.key));
    };
    if (!is_new && rank(known->second) <= rank(*choice)) continue;
    known->second = *choice;
    values[identity] = chooser.value_of(graph.shared_node(id), *choice);
  }
  for (const NodeId id : variable_nodes_of(graph)) {
    const auto value = values.find(variable_identity(graph.node(id)));
    if (value == values.end()) continue;
    // The variable keeps its own key, by which other flags and the result's checkpoint know it.
    SavedTensor& saved = model.variables[graph.name(id)];
    if (saved.key.empty())
      saved.key = chooser.key_by_name(graph.name(id), restored.at(value->first), value->second);
    saved.read = value->second.read;
  }
  // Loading could not know that variables would get values after all.
  std::erase_if(work.notes, [](const std::string& note) {
    return note.starts_with("--checkpoint ") || note.starts_with("--no-freeze ");
  });
  return restored;
}

void account_for_restores(Freezing& work, const RestoredVariables& restored,
                          const std::set<std::string>& overridden) {
  if (!work.model.checkpoint) return;
  const Graph& graph = work.model.graph;
  std::vector<std::vector<std::string>> nodes(work.options.restores.size());
  std::set<size_t> matching;
  std::vector<std::string> taken;
  std::vector<std::string> others;
  for (const NodeId id : variable_nodes_of(graph)) {
    const std::string identity = variable_identity(graph.node(id));
    const auto found = restored.find(identity);
    if (found != restored.end()) matching.insert(found->second.pattern);
    if (overridden.contains(identity)) continue;
    if (found == restored.end()) {
      others.push_back(graph.name(id));
      continue;
    }
    const RestoredVariable& choice = found->second;
    check_restored_value(work, graph.node(id), choice);
    nodes[choice.pattern].push_back(graph.name(id));
    work.setup.restored[graph.name(id)] = choice.key;
    taken.push_back(fmt::format("'{}' from '{}'", choice.name, without_value_suffix(choice.key)));
  }
  for (size_t pattern = 0; pattern < nodes.size(); ++pattern) {
    if (!matching.contains(pattern)) refuse_idle_pattern(work, pattern, restored);
    if (nodes[pattern].empty()) continue;
    std::ranges::sort(nodes[pattern]);
    work.journal.record({.rewriter = rewriter_of(StepKind::restore), .changed = std::move(nodes[pattern])});
  }
  check_restored_values_last(work, restored);
  sort_and_deduplicate(taken);
  if (!taken.empty()) work.notes.push_back("restored " + list_some(taken, 3));
  if (std::optional<std::string> note = note_on_moving_averages(work.model, others))
    work.notes.push_back(std::move(*note));
}

}  // namespace graft
