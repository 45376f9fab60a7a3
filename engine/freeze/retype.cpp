#include "engine/freeze/retype.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/base/text.h"
#include "engine/freeze/call_graph.h"
#include "engine/freeze/nesting.h"
#include "engine/freeze/step.h"
#include "proto/graph.pb.h"

namespace graft {
namespace {

/// Sets one item of a list attribute, if the list is there and that long.
void set_item(Attrs& attrs, std::string_view name, size_t index, AttrValue item) {
  const AttrValue* list = attrs.find(name);
  if (list == nullptr || list->kind() != AttrValue::Kind::list || index >= list->list().size()) return;
  AttrValue::List items = list->list();
  items[index] = std::move(item);
  attrs.set(name, std::move(items));
}

/// With another op and its attributes, keeping the name, the device and the annotations.
Node recast(const Node& node, std::string_view op, Attrs attrs) {
  for (const auto& [key, value] : node.attrs) {
    if (key.starts_with('_') && !key.starts_with("_handle_")) attrs.set(key, value);
  }
  return {node.name, &op_named(op), std::move(attrs), node.device, node.extras};
}

/// Changes the nodes of one graph that take or give the handle of a frozen variable.
class GraphRetyper {
 public:
  GraphRetyper(Graph& graph, const HandleFlow& flow, const ValueTypes& types)
      : graph_(graph), flow_(flow), types_(types), nesting_(graph) {}

  const ValueType* type_of(Port port) const {
    const std::optional<size_t> group = flow_.find(port);
    const auto found = group ? types_.find(*group) : types_.end();
    return found == types_.end() ? nullptr : &found->second;
  }

  void retype(NodeId id) {
    const Node& node = graph_.node(id);
    const bool takes = std::ranges::any_of(graph_.inputs(id), [&](Port in) { return type_of(in) != nullptr; });
    if (takes && node.op->effect == Effect::read && !node.is("RefIdentity")) return replace_read(id);
    const bool is_legacy = node.op->name.starts_with("Ref") && node.op->origin == Op::Origin::builtin;
    if (is_legacy && takes) return graph_.update(id, {node.name, &op_named(node.op->name.substr(3)), node.attrs, node.device, node.extras});
    Node retyped = node;
    retype_arguments(retyped, id, node.op->inputs, true);
    retype_arguments(retyped, id, node.op->outputs, false);
    if (retyped.attrs != node.attrs) graph_.update(id, std::move(retyped));
  }

 private:
  /// Sets the attributes that declare the types of the frozen inputs, or outputs.
  void retype_arguments(Node& node, NodeId id, const std::vector<ArgDef>& arguments, bool inputs) const {
    int position = 0;
    for (const ArgDef& argument : arguments) {
      const bool is_list = !argument.type_list_attr.empty();
      AttrValue::List dtypes = is_list ? node.attr(argument.type_list_attr).list() : AttrValue::List();
      for (int i = 0, length = argument_length(node, argument); i < length; ++i, ++position) {
        const ValueType* type = type_of(inputs ? graph_.input(id, position) : Port{id, position});
        if (type == nullptr) continue;
        if (is_list) dtypes[i] = type->dtype;
        if (!argument.type_attr.empty()) node.attrs.set(argument.type_attr, type->dtype);
        if (!inputs) describe_output(node, position, *type);
      }
      if (is_list) node.attrs.set(argument.type_list_attr, std::move(dtypes));
    }
    const AttrValue* read_only = node.attrs.find("_read_only_resource_inputs");
    if (!inputs || read_only == nullptr) return;
    std::vector<int64_t> slots = read_only->integers();
    std::erase_if(slots, [&](int64_t slot) {
      return slot >= 0 && slot < position && type_of(graph_.input(id, slot)) != nullptr;
    });
    node.attrs.set("_read_only_resource_inputs", AttrValue::list_of(slots));
  }

  /// A handle is recorded as a scalar, with the value's type and shape on the side.
  static void describe_output(Node& node, int port, const ValueType& type) {
    set_item(node.attrs, "_output_shapes", port, type.shape);
    set_item(node.attrs, "output_shapes", port, type.shape);
    if (node.is("FakeParam")) node.attrs.set("shape", type.shape.is_fully_known() ? type.shape : Shape::scalar());
    node.attrs.erase("_handle_dtypes");
    node.attrs.erase("_handle_shapes");
  }

  void replace_read(NodeId id) {
    const Node node = graph_.node(id);
    const DType dtype = type_of(graph_.input(id, 0)) != nullptr ? type_of(graph_.input(id, 0))->dtype : DType::invalid;
    const AttrValue* declared = node.op->find_attr("dtype") != nullptr ? node.find_attr("dtype") : nullptr;
    if (declared != nullptr && declared->dtype() != dtype)
      fail("'{}' reads a variable of {} as {}", node.name, to_string(dtype), to_string(declared->dtype()));
    if (node.is("ReadVariableOp")) {
      graph_.update(id, recast(node, "Identity", {{"T", dtype}}));
    } else if (node.is("ResourceGather")) {
      replace_gather(id, dtype);
    } else if (node.is("ResourceGatherNd")) {
      graph_.update(id, recast(node, "GatherNd", {{"Tparams", dtype}, {"Tindices", node.attr("Tindices")}}));
    } else if (node.is("VariableShape")) {
      graph_.update(id, recast(node, "Shape", {{"T", dtype}, {"out_type", node.attr("out_type")}}));
    } else if (node.is("DisableCopyOnRead")) {
      replace_by_source(id, recast(node, "NoOp", {}), dtype);
    } else if (node.is("VarIsInitializedOp") || node.is("IsVariableInitialized")) {
      replace_by_source(id, recast(node, "Const", {{"dtype", DType::boolean}, {"value", Tensor::scalar(true)}}), dtype);
    } else {
      unsupported("cannot freeze the variable that '{}' ({}) reads", node.name, node.op->name);
    }
  }

  void replace_gather(NodeId id, DType dtype) {
    const Node node = graph_.node(id);
    const int64_t batch_dims = node.attr("batch_dims").integer();
    Node axis_node = make_const(graph_.unique_name(node.name + "/axis"), Tensor::scalar(static_cast<int32_t>(batch_dims)));
    axis_node.device = node.device;
    const NodeId axis = graph_.add(std::move(axis_node));
    // Without an input, a constant would lie outside the loop.
    if (nesting_.in_loop(id)) graph_.add_control(graph_.input(id, 1).node, axis);
    Attrs attrs{{"Tparams", dtype}, {"Tindices", node.attr("Tindices")}, {"Taxis", DType::int32}};
    if (batch_dims != 0) attrs.set("batch_dims", batch_dims);
    graph_.update(id, recast(node, "GatherV2", std::move(attrs)));
    graph_.set_inputs(id, std::vector{graph_.input(id, 0), graph_.input(id, 1), Port{axis}});
  }

  /// By a node without inputs, which has to stay in its branch or loop.
  void replace_by_source(NodeId id, Node source, DType dtype) {
    if (nesting_.in_loop_or_branch(id)) {
      const Node anchor = make_identity(graph_.unique_name(source.name + "/anchor"), dtype);
      graph_.add_control(graph_.add(anchor, {graph_.input(id, 0)}), id);
    }
    graph_.set_inputs(id, {});
    graph_.update(id, std::move(source));
  }

  Graph& graph_;
  const HandleFlow& flow_;
  const ValueTypes& types_;
  Nesting nesting_;
};

/// What the stored signature says of arguments and results that are no longer handles.
void retype_signature(Function& function, const GraphRetyper& retyper) {
  pb::FunctionDef carried;
  if (!carried.ParseFromString(function.carried_fields)) return;
  const auto forget_handle = [](auto& arguments, size_t index) {
    if (std::cmp_less(index, arguments.size())) arguments[index].clear_handle_data();
  };
  pb::OpDef signature = carried.signature();
  for (size_t i = 0; i < function.arguments.size(); ++i) {
    const ValueType* type = retyper.type_of({function.arguments[i]});
    if (type == nullptr) continue;
    set_item(function.attrs, "_input_shapes", i, type->shape);
    forget_handle(*signature.mutable_input_arg(), i);
    auto& ids = *carried.mutable_resource_arg_unique_id();
    ids.erase(std::remove_if(ids.begin(), ids.end(), [&](const auto& id) { return id.key() == i; }), ids.end());
  }
  for (size_t i = 0; i < function.results.size(); ++i) {
    if (retyper.type_of(function.body.input(function.results[i], 0)) != nullptr)
      forget_handle(*signature.mutable_output_arg(), i);
  }
  if (carried.has_signature()) *carried.mutable_signature() = std::move(signature);
  function.carried_fields = carried.SerializeAsString();
}

/// Works from callers to callees, so that all that is asked of a function is known before it changes.
class ModelRetyper {
 public:
  ModelRetyper(Model& model, const ModelHandles& handles, Journal& journal)
      : model_(model), handles_(handles), journal_(journal) {}

  void retype_main(const ValueTypes& types, const std::map<NodeId, Tensor>& values) {
    Graph& graph = model_.graph;
    GraphRetyper retyper(graph, handles_.main, types);
    Step step(journal_, StepKind::freeze, graph);
    retype_nodes(graph, handles_.main, retyper);
    for (const auto& [id, value] : values) {
      Node constant = recast(graph.node(id), "Const", {{"dtype", value.dtype()}, {"value", value}});
      constant.attrs.erase("_output_shapes");
      graph.update(id, std::move(constant));
    }
    step.commit();
  }

  void retype_functions() {
    for (const std::string& name : handles_.order | std::views::reverse) {
      const std::vector<Variant> variants = std::move(variants_[name]);
      for (const Variant& variant : variants | std::views::drop(1)) clone(name, variant.name);
      for (const Variant& variant : variants) {
        Function& function = model_.functions.at(variant.name);
        GraphRetyper retyper(function.body, handles_.functions.at(name), variant.types);
        if (!variant.types.empty()) retype_signature(function, retyper);
        Step step(journal_, StepKind::freeze, function.body, variant.name);
        retype_nodes(function.body, handles_.functions.at(name), retyper);
        step.commit();
      }
    }
  }

 private:
  struct Variant {
    std::string name;
    ValueTypes types;
  };

  void retype_nodes(Graph& graph, const HandleFlow& flow, GraphRetyper& retyper) {
    if (!model_.functions.empty()) {
      for (const NodeId id : graph.nodes()) choose_variants(graph, id, retyper);
    }
    for (const NodeId id : flow.nodes) {
      if (!holds_state(graph.node(id))) retyper.retype(id);
    }
  }

  void choose_variants(Graph& graph, NodeId id, const GraphRetyper& retyper) {
    if (called_functions(graph.node(id), model_.functions).empty()) return;
    std::map<std::string, ValueTypes> asked;
    for (const Binding& binding : bindings_of(graph, id, model_.functions)) {
      const Function& function = *binding.function;
      const auto ask = [&](Port inner, Port outer) {
        const std::optional<size_t> group = handles_.functions.at(function.name).find(inner);
        if (group && retyper.type_of(outer) != nullptr) asked[function.name][*group] = *retyper.type_of(outer);
      };
      for (size_t i = 0; i < function.arguments.size(); ++i)
        ask({function.arguments[i]}, graph.input(id, binding.first_argument + i));
      for (size_t i = 0; binding.gives_outputs && i < function.results.size(); ++i)
        ask(function.body.input(function.results[i], 0), {id, static_cast<int>(i)});
    }
    Node node = graph.node(id);
    if (rename_callees(node, model_.functions, [&](const std::string& name) { return variant_of(name, asked[name]); }))
      graph.update(id, std::move(node));
  }

  /// Callers that differ only in shapes share a variant.
  std::string variant_of(const std::string& name, const ValueTypes& types) {
    std::vector<Variant>& variants = variants_[name];
    const auto same_dtype = [](const auto& a, const auto& b) {
      return a.first == b.first && a.second.dtype == b.second.dtype;
    };
    for (Variant& variant : variants) {
      if (!std::ranges::equal(variant.types, types, same_dtype)) continue;
      for (auto& [group, type] : variant.types) type.shape = type.shape.relax(types.at(group).shape);
      return variant.name;
    }
    if (std::ssize(variants) == limits::function_variants)
      unsupported("the function '{}' is given its variables in more than {} ways", name, variants.size());
    const auto is_taken = [&](const std::string& n) { return model_.functions.contains(n) || clones_.contains(n); };
    variants.push_back({variants.empty() ? name : *clones_.insert(free_name(name, is_taken)).first, types});
    return variants.back().name;
  }

  void clone(const std::string& name, const std::string& clone_name) {
    Function function = model_.functions.at(name);
    function.name = clone_name;
    record_added_function(journal_, StepKind::freeze, function);
    model_.functions.emplace(clone_name, std::move(function));
  }

  Model& model_;
  const ModelHandles& handles_;
  Journal& journal_;
  /// The first variant is the function itself.
  std::map<std::string, std::vector<Variant>> variants_;
  std::unordered_set<std::string> clones_;
};

}  // namespace

void replace_handles(Model& model, const ModelHandles& handles, const ValueTypes& types,
                     const std::map<NodeId, Tensor>& values, Journal& journal) {
  ModelRetyper retyper(model, handles, journal);
  retyper.retype_main(types, values);
  retyper.retype_functions();
}

}  // namespace graft
