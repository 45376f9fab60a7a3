#include <algorithm>
#include <unordered_set>

#include "engine/base/error.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/freeze/kept_variables.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/specialize.h"
#include "engine/graph/resources.h"
#include "engine/graph/traversal.h"
#include "engine/io/checkpoint/saved_state.h"
#include "engine/io/wire/read_limits.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

DType variable_dtype(const Node& variable) { return without_reference(variable.attr("dtype").dtype()); }

double declared_bytes(const Node& variable) {
  const Shape& shape = variable.attr("shape").shape();
  if (!shape.is_fully_known()) return 0;
  return static_cast<double>(element_count(shape.dims())) *
         static_cast<double>(element_size(variable_dtype(variable)));
}

/// Decides which variables become constants, and refuses those that can neither do so nor stay.
class VariableChooser {
 public:
  explicit VariableChooser(Freezing& work)
      : work_(work),
        graph_(work.model.graph),
        serves_(ancestors(graph_, serving_roots(work))),
        initializes_(ancestors(graph_, initializer_roots(work))) {}

  bool may_freeze(const HandleGroup& group) {
    const Access* writer = first_writer(group);
    const Node& first = graph_.node(group.holders.front());
    const bool freezes = work_.options.freeze_variables && writer == nullptr &&
                         !kept_.has_any(group.holders) && std::ranges::all_of(group.holders, [&](NodeId id) {
                           const Node& node = graph_.node(id);
                           return is_saved(id) && variable_dtype(node) == variable_dtype(first);
                         });
    if (freezes) return true;
    // A handle that is only passed around needs no value.
    if (group.accesses.empty() && first.is("VarHandleOp") && !is_saved(group.holders.front())) return false;
    for (const NodeId id : group.holders) {
      if (graph_.node(id).op->has(Trait::variable)) check_can_stay(id, group, writer);
    }
    return false;
  }

  void report() {
    if (!problems_.empty()) {
      constexpr size_t most = 5;
      if (problems_.size() > most) {
        problems_[most] = {
            fmt::format("and so on for {}", counted(std::ssize(problems_) - most, "more variable"))};
        problems_.resize(most + 1);
      }
      throw Error(std::move(problems_));
    }
    if (work_.rules_follow) return;
    for (std::string& note : served_notes_) work_.notes.push_back(std::move(note));
    if (!initialized_.empty())
      work_.notes.push_back(
          fmt::format("not frozen, because an initializer sets them: {}", list_some(initialized_)));
  }

 private:
  bool is_saved(NodeId id) const { return work_.model.variables.contains(graph_.name(id)); }

  /// One that the outputs run, if there is one.
  const Access* first_writer(const HandleGroup& group) const {
    const Access* writer = nullptr;
    for (const Access& access : group.accesses) {
      if (access.kind == Access::Kind::read) continue;
      if (serves_[access.node]) return &access;
      if (writer == nullptr) writer = &access;
    }
    return writer;
  }

  /// Whether an initializer does this with the variable.
  bool initializer_does(Access::Kind kind, const HandleGroup& group) const {
    return std::ranges::any_of(group.accesses, [&](const Access& access) {
      return initializes_[access.node] && access.kind == kind;
    });
  }

  /// Scratch space: every run sets the variable before it uses it.
  bool is_set_before_use(const HandleGroup& group) const {
    std::vector<NodeId> setters;
    for (const Access& access : group.accesses) {
      if (access.kind == Access::Kind::overwrite) setters.push_back(access.node);
    }
    if (setters.empty()) return false;
    const std::vector<bool> after = descendants(graph_, setters);
    return std::ranges::all_of(group.accesses, [&](const Access& access) { return after[access.node]; });
  }

  void check_can_stay(NodeId id, const HandleGroup& group, const Access* writer) {
    const std::string& name = graph_.name(id);
    const bool may_lose_writer = work_.rules_follow && work_.options.freeze_variables && writer != nullptr;
    const bool carried = is_saved(id) && (work_.options.for_saved_model || may_lose_writer);
    const bool overwritten = initializer_does(Access::Kind::overwrite, group) ||
                             (!is_saved(id) && initializer_does(Access::Kind::escape, group));
    if (!carried && !overwritten && (is_saved(id) || !is_set_before_use(group))) {
      problems_.push_back(is_saved(id) ? cannot_carry(name, writer) : has_no_value(name, writer));
    } else if (writer != nullptr && work_.options.freeze_variables) {
      if (initializes_[writer->node] && !serves_[writer->node]) {
        if (!holds_asset_path(*writer)) initialized_.push_back(name);
      } else if (served_notes_.size() < most_notes) {
        served_notes_.push_back(fmt::format("'{}' stays a variable: {}", name, what_it_does(*writer)));
      }
    }
  }

  bool holds_asset_path(const Access& writer) const {
    if (graph_.inputs(writer.node).size() < 2) return false;
    const std::string& source = graph_.name(graph_.input(writer.node, 1).node);
    return std::ranges::any_of(work_.model.assets, [&](const Asset& asset) {
      return parse_tensor_name(asset.tensor).node == source;
    });
  }

  static std::string what_it_does(const Access& writer) {
    return describe_actor(writer) + (writer.kind == Access::Kind::escape ? " may write it" : " writes it");
  }

  Diagnostic cannot_carry(const std::string& name, const Access* writer) const {
    const std::string hint = "write a SavedModel, which carries variables with their values: -o DIRECTORY";
    if (!work_.options.freeze_variables)
      throw Error(fmt::format("with --no-freeze, a GraphDef would lose the value of the variable '{}'", name),
                  hint);
    const std::string cause =
        writer != nullptr ? what_it_does(*writer) : "it shares a tensor with other state";
    return {fmt::format("cannot freeze the variable '{}': {}", name, cause), {}, way_to_lose(writer) + hint};
  }

  /// The start of a hint. Most writers that surprise their users are left over from training.
  std::string way_to_lose(const Access* writer) const {
    if (writer == nullptr || writer->kind == Access::Kind::escape) return "";
    if (work_.options.bindings.empty() || writer->function.empty())
      return "if the write is for training, --rules strip-training may remove it; else ";
    return "if --bind turns the write off, add --rules inference, and --inline-all for a compiled call; "
           "else ";
  }

  Diagnostic has_no_value(const std::string& name, const Access* writer) const {
    const bool has_checkpoint = work_.model.kind != Model::Kind::graph_def || !work_.model.variables.empty();
    std::string message = has_checkpoint
                              ? fmt::format("the variable '{}' is missing from the checkpoint", name)
                              : fmt::format("the variable '{}' has no value", name);
    if (writer != nullptr) message += ", and " + what_it_does(*writer);
    return {message, {}, hint_for_missing_value(work_.model, name)};
  }

  static constexpr size_t most_notes = 8;
  Freezing& work_;
  const Graph& graph_;
  KeptVariables kept_{work_.model, work_.options};
  std::vector<bool> serves_;
  std::vector<bool> initializes_;
  std::vector<Diagnostic> problems_;
  std::vector<std::string> served_notes_;
  std::vector<std::string> initialized_;
};

void check_frozen_size(const Graph& graph, const std::vector<NodeId>& variables) {
  double bytes = 0;
  std::unordered_set<std::string> counted_once;
  for (const NodeId id : variables) {
    const std::optional<std::string> identity = resource_identity(graph.node(id));
    if (!identity || counted_once.insert(*identity).second) bytes += declared_bytes(graph.node(id));
  }
  for (const NodeId id : graph.nodes()) {
    const Constant* constant = constant_of(graph.node(id));
    if (constant != nullptr && !constant->is_opaque())
      bytes += static_cast<double>(constant->stored().byte_size());
  }
  if (bytes < limits::message_bytes) return;
  throw Error(
      fmt::format("the frozen model would hold {} of constants, and a graph must stay under 2 GiB",
                  byte_count(static_cast<int64_t>(std::min(bytes, 9e18)))),
      "keep the large variables as they are, with --keep-variables REGEX, or all: --no-freeze -o DIRECTORY");
}

Tensor read_variable(const Node& variable, const SavedTensor& saved) {
  Tensor value = saved.read();
  // A reference variable takes whatever shape is restored into it.
  const Shape shape = variable.is("VarHandleOp") ? variable.attr("shape").shape() : Shape();
  if (value.dtype() != variable_dtype(variable) || !shape.is_compatible_with(value.dims())) {
    fail("the variable '{}' is {}, but the checkpoint's '{}' is {}", variable.name,
         describe_type(variable_dtype(variable), variable.attr("shape").shape()), saved.key,
         describe_type(value));
  }
  return value;
}

std::map<NodeId, Tensor> read_variables(Freezing& work, const std::vector<NodeId>& variables) {
  Tensors read(variables.size());
  parallel_for(std::ssize(variables), [&](int64_t i) {
    const Node& node = work.model.graph.node(variables[i]);
    read[i] = read_variable(node, work.model.variables.at(node.name));
  });
  std::map<NodeId, Tensor> values;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Node& node = work.model.graph.node(variables[i]);
    const Tensor& value = values[variables[i]] = read[i];
    work.model.variables.erase(node.name);
    // Both sides of the comparison then share one tensor, whose checksum is verified once.
    if (work.reference && work.reference->variables.contains(node.name))
      work.reference->variables.at(node.name).read = [value] { return value; };
  }
  return values;
}

void note_lost_writers(Freezing& work, const std::vector<NodeId>& frozen) {
  std::vector<std::string> lost;
  for (const NodeId id : frozen) {
    const auto writer = work.dropped_writers.find(work.model.graph.name(id));
    if (writer != work.dropped_writers.end())
      lost.push_back(fmt::format("'{}' (by '{}')", writer->first, writer->second));
  }
  if (lost.empty()) return;
  work.notes.push_back("frozen at the saved value, though written by a signature that is left out: " +
                       list_some(lost, 4));
}

}  // namespace

void freeze_variables(Freezing& work) {
  const Graph& graph = work.model.graph;
  const auto is_variable_node = [&](NodeId id) { return graph.node(id).op->has(Trait::variable); };
  if (std::ranges::none_of(graph.nodes(), is_variable_node)) return;
  const ModelHandles handles(work.model);
  VariableChooser chooser(work);
  std::vector<NodeId> variables;
  for (const HandleGroup& group : handles.main.groups) {
    if (std::ranges::any_of(group.holders, is_variable_node) && chooser.may_freeze(group))
      variables.insert(variables.end(), group.holders.begin(), group.holders.end());
  }
  chooser.report();
  if (variables.empty()) return;
  check_frozen_size(graph, variables);
  note_lost_writers(work, variables);
  const std::map<NodeId, Tensor> values = read_variables(work, variables);
  ValueTypes types;
  for (const auto& [id, value] : values) {
    ValueType& type =
        types.try_emplace(*handles.main.find({id}), ValueType{value.dtype(), value.dims()}).first->second;
    type.shape = type.shape.relax(value.dims());
  }
  replace_handles(work.model, handles, types, values, work.journal);
}

}  // namespace graft
