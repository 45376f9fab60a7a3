#include "engine/freeze/steps/specialize.h"

#include <algorithm>
#include <unordered_set>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/calls.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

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
    for (const auto& [id, value] : values) retyper.make_constant(id, value);
    step.commit();
  }

  void retype_functions() {
    for (const std::string& name : std::vector(handles_.order.rbegin(), handles_.order.rend())) {
      const std::vector<Variant> variants = std::move(variants_[name]);
      for (size_t i = 1; i < variants.size(); ++i) clone(name, variants[i].name);
      for (const Variant& variant : variants) {
        Function& function = model_.functions.at(variant.name);
        GraphRetyper retyper(function.body, handles_.functions.at(name), variant.types);
        retyper.retype_input_shapes(function);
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
      if (!holds_state(*graph.node(id).op)) retyper.retype(id);
    }
  }

  void choose_variants(Graph& graph, NodeId id, const GraphRetyper& retyper) {
    if (called_functions(graph.node(id), model_.functions).empty()) return;
    std::map<std::string, ValueTypes> asked;
    for (const Binding& binding : bindings_of(graph, id, model_.functions)) {
      const Function& function = *binding.function;
      const auto ask = [&](Port inner, Port outer) {
        const std::optional<size_t> group = handles_.functions.at(function.name).find(inner);
        if (group && retyper.type_of(outer) != nullptr)
          asked[function.name][*group] = *retyper.type_of(outer);
      };
      for (size_t i = 0; i < function.arguments.size(); ++i)
        ask({function.arguments[i]}, graph.input(id, first_argument(graph.node(id)) + i));
      for (size_t i = 0; binding.gives_outputs && i < function.results.size(); ++i)
        ask(function.body.input(function.results[i], 0), {id, static_cast<int>(i)});
    }
    Node node = graph.node(id);
    if (rename_callees(node, model_.functions,
                       [&](const std::string& name) { return variant_of(name, asked[name]); }))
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
    const auto is_taken = [&](const std::string& n) {
      return model_.functions.contains(n) || clones_.contains(n);
    };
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
