#include "engine/io/checkpoint/saved_state.h"

#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/resources.h"
#include "engine/io/checkpoint/partitions.h"
#include "engine/io/checkpoint/savers.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

struct ValueSource {
  std::shared_ptr<const Checkpoint> checkpoint;
  /// Why `checkpoint` is null.
  std::string absence;

  Tensor read(const RestoredTensor& stored) const {
    if (checkpoint) return checkpoint->read(stored.key, stored.slice_spec);
    throw Error(fmt::format("there is no checkpoint to take its value from: {}", absence),
                "name one with --checkpoint");
  }
};

Tensor fit_to_variable(Tensor value, const Node& variable, const Restoration& restoration) {
  const DType dtype = without_reference(variable.attr("dtype").dtype());
  const Shape shape = restoration.may_change_shape ? Shape() : declared_shape(variable);
  if (restoration.is_cast) value = cast(value, dtype);
  if (restoration.is_reshaped) value = value.reshaped(variable.attr("shape").shape().dims());
  if (value.dtype() != dtype || !shape.is_compatible_with(value.dims())) {
    throw Error(fmt::format("it is {}, but the checkpoint's '{}' is {}", describe_type(dtype, shape),
                            restoration.source.key, describe_type(value)),
                "is the checkpoint of another model?");
  }
  return value;
}

/// Empty unless one key has more of the name's last components than any other.
std::string hint_for_other_scope(const Checkpoint& checkpoint, const std::string& name) {
  const std::vector<std::string> own = split(name, '/');
  std::vector<std::string> best;
  int64_t most_shared = 0;
  for (const std::string& key : checkpoint.keys()) {
    std::vector<std::string> other = split(key, '/');
    const int64_t shared =
        std::mismatch(own.rbegin(), own.rend(), other.rbegin(), other.rend()).first - own.rbegin();
    if (shared == most_shared) best.clear();
    if (shared <= most_shared) continue;
    most_shared = shared;
    best = std::move(other);
  }
  if (best.empty() || best == own) return "";
  const auto scope_of = [&](const std::vector<std::string>& parts) {
    const std::string scope = join(std::span(parts).first(parts.size() - most_shared), "/");
    return scope.empty() ? scope : scope + "/";
  };
  return fmt::format("the checkpoint has '{}'; if its names have another scope, use --restore '{}(.*)={}\\1'",
                     join(best, "/"), scope_of(own), scope_of(best));
}

Tensor read_restored(const ValueSource& source, const Node& target, const Restoration& restoration) {
  if (!restoration.computed_by.empty()) {
    unsupported("the restore op does not read its value but computes it, in {}", restoration.computed_by);
  }
  if (!restoration.dispute.empty()) {
    throw Error("two savers fit the checkpoint equally well: " + restoration.dispute,
                "give the MetaGraph of the saver that is meant, instead of the GraphDef");
  }
  const std::string& key = restoration.source.key;
  if (source.checkpoint && target.name.starts_with(key) && !source.checkpoint->contains(key)) {
    if (const std::string hint = hint_for_other_scope(*source.checkpoint, key); !hint.empty())
      throw Error(fmt::format("'{}' is missing from the checkpoint", key), hint);
  }
  Tensor value = source.read(restoration.source);
  return target.op->has(Trait::variable) ? fit_to_variable(std::move(value), target, restoration) : value;
}

SavedTensor saved_tensor(const ValueSource& source, const std::shared_ptr<const Node>& target,
                         const Restoration& restoration) {
  const RestoredTensor& stored = restoration.source;
  std::string key = stored.key.empty() ? target->name : stored.key;
  if (!stored.slice_spec.empty())
    key += fmt::format("[{}]", stored.slice_spec.substr(stored.slice_spec.rfind(' ') + 1));
  return {key, [source, target, restoration] {
            try {
              return read_restored(source, *target, restoration);
            } catch (const Error& error) {
              const bool is_table = restoration.part != Restoration::Part::variable;
              throw error.within(fmt::format("{} '{}'", is_table ? "table" : "variable", target->name));
            }
          }};
}

/// graft's own idea of a variable or a table would be wrong for these, so reading one fails.
void attach_other_state(Model& model, const RestorePlan& plan, const ValueSource& source) {
  OtherSavedState& state = model.other_saved_state.emplace(OtherSavedState{plan.restore_op});
  for (const auto& [name, writer] : plan.other_writers) {
    state.resources.insert(name);
    const std::optional<NodeId> id = model.graph.find(name);
    if (!id) continue;
    const std::shared_ptr<const Node>& target = model.graph.shared_node(*id);
    if (target->op->has(Trait::variable))
      model.variables[name] = saved_tensor(source, target, {.node = name, .computed_by = writer});
    if (!target->op->has(Trait::table)) continue;
    const SavedTensor unknown = saved_tensor(
        source, target, {.node = name, .part = Restoration::Part::table_keys, .computed_by = writer});
    model.tables[name] = {unknown, unknown};
  }
  for (const RestoredTensor& stored : plan.reads)
    state.tensors[{stored.key, stored.slice_spec}] = {stored.key,
                                                      [source, stored] { return source.read(stored); }};
}

const SavedTensor& value_for(const Model& model, const Restoration& restoration) {
  const auto variable = model.variables.find(restoration.node);
  if (variable != model.variables.end()) return variable->second;
  const auto table = model.tables.find(restoration.node);
  if (table == model.tables.end()) fail("'{}' has no saved value", restoration.node);
  return restoration.part == Restoration::Part::table_keys ? table->second.keys : table->second.values;
}

std::shared_ptr<const LoadedCheckpoint> as_loaded(const Graph& graph, const RestorePlan& plan,
                                                  const ValueSource& source) {
  LoadedCheckpoint loaded{source.checkpoint};
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).op->has(Trait::variable)) loaded.variables[graph.name(id)].node = graph.name(id);
  }
  for (const Restoration& restoration : plan.restorations) {
    if (loaded.variables.contains(restoration.node)) loaded.variables[restoration.node] = restoration;
  }
  return std::make_shared<const LoadedCheckpoint>(std::move(loaded));
}

}  // namespace

std::string without_value_suffix(std::string key) {
  if (key.ends_with(variable_value_suffix)) key.resize(key.size() - variable_value_suffix.size());
  return key;
}

Shape declared_shape(const Node& variable) {
  const Shape& shape = variable.attr("shape").shape();
  // The oldest variable op spells an unknown shape as a scalar's.
  return variable.is("Variable") && shape.rank() == 0 ? Shape() : shape;
}

SavedTensor LoadedCheckpoint::value(const std::shared_ptr<const Node>& variable,
                                    const Restoration& restoration) const {
  return saved_tensor({checkpoint, ""}, variable, restoration);
}

std::string hint_for_missing_value(const Model& model, const std::string& variable) {
  std::string hint;
  if (model.checkpoint) {
    const std::string name = Partitions(model).whole_name(variable).value_or(variable);
    hint = hint_for_other_scope(*model.checkpoint->checkpoint, name);
  }
  if (hint.empty())
    hint = "give a checkpoint that holds it with --checkpoint, or its initializer with --init";
  return hint;
}

void attach_checkpoint(Model& model, const std::filesystem::path& prefix, const std::string& absence) {
  const ValueSource source{prefix.empty() ? nullptr : std::make_shared<const Checkpoint>(prefix), absence};
  const RestorePlan plan = plan_best_restore(model, source.checkpoint.get());
  for (const Restoration& restoration : plan.restorations) {
    const std::shared_ptr<const Node>& target =
        model.graph.shared_node(model.graph.node_named(restoration.node));
    const SavedTensor value = saved_tensor(source, target, restoration);
    switch (restoration.part) {
      case Restoration::Part::table_keys: model.tables[target->name].keys = value; break;
      case Restoration::Part::table_values: model.tables[target->name].values = value; break;
      case Restoration::Part::variable:
        if (target->op->has(Trait::variable)) model.variables[target->name] = value;
    }
  }
  if (!plan.other_writers.empty()) attach_other_state(model, plan, source);
  share_saved_values(model);
  if (!source.checkpoint) return;
  model.checkpoint = as_loaded(model.graph, plan, source);
  model.files.insert(model.files.end(), source.checkpoint->files().begin(), source.checkpoint->files().end());
}

std::vector<CheckpointItem> checkpoint_items(const Model& model) {
  if (!model.saver) {
    if (model.variables.empty() && model.tables.empty()) return {};
    throw Error("the model has saved values, but no saver that would restore them",
                "'graft rewrite --no-freeze' adds one");
  }
  const NodeId restore_op = model.graph.node_named(parse_tensor_name(model.saver->restore_op).node);
  const RestorePlan plan = plan_restore(model, restore_op);
  if (plan.needs_v1_format) {
    throw Error("the model's saver reads only V1 checkpoints, which graft does not write",
                "'graft rewrite --no-freeze' gives it a new saver");
  }
  std::vector<CheckpointItem> items;
  std::set<std::string_view> keys;
  for (const Restoration& restoration : plan.restorations) {
    if (!restoration.computed_by.empty() || model.other_saved_state) continue;
    const RestoredTensor& stored = restoration.source;
    keys.insert(stored.key);
    items.push_back(
        {stored.key, stored.slice_spec,
         [read = value_for(model, restoration).read, dtype = stored.dtype] { return cast(read(), dtype); }});
  }
  for (const RestoredTensor& stored : plan.reads) {
    if (keys.contains(stored.key)) continue;
    if (model.other_saved_state) {
      items.push_back({stored.key, stored.slice_spec,
                       model.other_saved_state->tensors.at({stored.key, stored.slice_spec}).read});
      continue;
    }
    // Such as TensorFlow 2's description of its objects, which is read and then ignored.
    if (stored.dtype != DType::string) {
      throw Error(
          fmt::format("the restore op reads '{}' for something other than a variable or a table", stored.key),
          "'graft rewrite --no-freeze' keeps only what the outputs need");
    }
    items.push_back({stored.key, "", [] { return Tensor::scalar<std::string>(""); }});
  }
  return items;
}

}  // namespace graft
