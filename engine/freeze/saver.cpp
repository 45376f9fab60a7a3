#include <set>

#include "engine/freeze/state.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/calls.h"
#include "engine/graph/resources.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

/// Keeps one entry for the nodes that are one variable or table.
template <typename Saved>
void drop_aliases(const Graph& graph, std::map<std::string, Saved>& saved) {
  std::set<std::string> seen;
  std::erase_if(saved, [&](const auto& entry) {
    const auto identity = resource_identity(graph.node(graph.node_named(entry.first)));
    return identity && !seen.insert(*identity).second;
  });
}

/// Builds what `tf.train.Saver` would: one RestoreV2 and one SaveV2 for all tensors.
class SaverBuilder {
 public:
  explicit SaverBuilder(Model& model) : model_(model), graph_(model.graph) {}

  void build() {
    for (auto& [name, saved] : model_.variables) list(saved, name, dtype_attr(name, "dtype"));
    for (auto& [name, saved] : model_.tables) {
      list(saved.keys, name + "-keys", dtype_attr(name, "key_dtype"));
      list(saved.values, name + "-values", dtype_attr(name, "value_dtype"));
    }
    const NodeId fallback = add_strings("filename", Tensor::scalar<std::string>("model"));
    const NodeId filename = add("Const", "PlaceholderWithDefault",
                                {{"dtype", DType::string}, {"shape", Shape::scalar()}}, {{fallback}});
    const Dims count{std::ssize(keys_)};
    saved_ = {{filename},
              {add_strings("tensor_names", Tensor::of(count, keys_))},
              {add_strings("shape_and_slices", Tensor::zeros(DType::string, count))}};
    restored_.node = add("RestoreV2", "RestoreV2", {{"dtypes", AttrValue::list_of(dtypes_)}}, saved_);
    for (const auto& [name, saved] : model_.variables) connect_variable(graph_.node_named(name));
    for (const auto& [name, saved] : model_.tables) connect_table(graph_.node_named(name));

    const NodeId restore = add("restore_all", "NoOp", {}, {});
    for (const NodeId assignment : assignments_) graph_.add_control(assignment, restore);
    const NodeId save = add("SaveV2", "SaveV2", {{"dtypes", AttrValue::list_of(dtypes_)}}, saved_);
    const NodeId done = add("control_dependency", "Identity", {{"T", DType::string}}, {{filename}});
    graph_.add_control(save, done);
    model_.saver = {graph_.name(filename) + ":0", graph_.name(done) + ":0", graph_.name(restore)};
    if (variables_.has_bytes_list()) model_.collections["variables"] = {{}, variables_.SerializeAsString()};
  }

 private:
  DType dtype_attr(const std::string& node, std::string_view attr) const {
    return without_reference(graph_.node(graph_.node_named(node)).attr(attr).dtype());
  }

  /// The parts of a partitioned variable were slices of one tensor, "w[0,10]", and are now tensors of their
  /// own.
  void list(SavedTensor& saved, const std::string& fallback, DType dtype) {
    const bool keeps_key = !saved.key.empty() && !saved.key.ends_with(']');
    saved.key = free_name(keeps_key ? saved.key : fallback,
                          [&](const std::string& key) { return taken_.contains(key); });
    taken_.insert(saved.key);
    keys_.push_back(saved.key);
    dtypes_.push_back(dtype);
  }

  NodeId add(const std::string& name, std::string_view op, Attrs attrs, const std::vector<Port>& inputs) {
    return graph_.add(make_node(graph_.unique_name("save/" + name), op, std::move(attrs)), inputs);
  }

  NodeId add_strings(const std::string& name, const Tensor& value) {
    return graph_.add(make_const(graph_.unique_name("save/" + name), value));
  }

  Port next_restored() { return {restored_.node, restored_.index++}; }

  void connect_variable(NodeId variable) {
    const bool is_resource = graph_.node(variable).is("VarHandleOp");
    const Attrs type{{is_resource ? "dtype" : "T", dtypes_[restored_.index]}};
    Attrs assign_attrs = type;
    if (!is_resource) assign_attrs.set("validate_shape", false);
    const NodeId read = add("read", is_resource ? "ReadVariableOp" : "Identity", type, {{variable}});
    const NodeId assign = add("Assign", is_resource ? "AssignVariableOp" : "Assign", assign_attrs,
                              {{variable}, next_restored()});
    saved_.push_back({read});
    assignments_.push_back(assign);
    pb::VariableDef definition;
    definition.set_variable_name(graph_.name(variable) + ":0");
    definition.set_initializer_name(graph_.name(assign));
    definition.set_snapshot_name(graph_.name(read) + ":0");
    definition.set_is_resource(is_resource);
    variables_.mutable_bytes_list()->add_value(definition.SerializeAsString());
  }

  void connect_table(NodeId table) {
    const std::string version = graph_.dtype({table}) == DType::resource ? "V2" : "";
    const DType keys = dtypes_[restored_.index];
    const DType values = dtypes_[restored_.index + 1];
    const NodeId contents =
        add("export", "LookupTableExport" + version, {{"Tkeys", keys}, {"Tvalues", values}}, {{table}});
    saved_.insert(saved_.end(), {{contents, 0}, {contents, 1}});
    assignments_.push_back(add("import", "LookupTableImport" + version, {{"Tin", keys}, {"Tout", values}},
                               {{table}, next_restored(), next_restored()}));
  }

  Model& model_;
  Graph& graph_;

  std::set<std::string> taken_;
  std::vector<std::string> keys_;
  std::vector<DType> dtypes_;
  /// The inputs of the SaveV2, and the next output of the RestoreV2.
  std::vector<Port> saved_;
  Port restored_;
  std::vector<NodeId> assignments_;
  /// Python makes a variable object of each entry.
  pb::CollectionDef variables_;
};

}  // namespace

void add_saver(Model& model, Journal& journal) {
  if (model.variables.empty() && model.tables.empty()) return;
  drop_aliases(model.graph, model.variables);
  drop_aliases(model.graph, model.tables);
  Step step(journal, StepKind::saver, model.graph);
  SaverBuilder(model).build();
  step.commit();
}

}  // namespace graft
