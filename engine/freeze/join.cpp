#include "engine/freeze/join.h"

#include <algorithm>
#include <set>

#include "engine/analysis/shapes.h"
#include "engine/base/error.h"
#include "engine/freeze/state.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/calls.h"
#include "engine/graph/name_references.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

/// With one signature, whose keys are the names of its nodes. Variables stay, for `freeze` to judge later.
Model prepared_for_import(Model other) {
  FreezeOptions options{.freeze_variables = false, .for_saved_model = true, .keep_reference = false};
  options.signature = default_signature(other);
  Journal unread(Journal::Detail::counts);
  Model prepared = freeze(std::move(other), options, unread).model;
  if (prepared.signatures.size() > 1)
    fail("the model to import has several signatures, and none is 'serving_default'");
  return prepared;
}

Signature* main_signature(Model& model) {
  const auto found = model.signatures.find(default_signature(model));
  return found != model.signatures.end() ? &found->second : nullptr;
}

class Importer {
 public:
  Importer(Model& into, Model other, std::string prefix)
      : into_(into), other_(std::move(other)), prefix_(std::move(prefix)) {
    for (const auto& [name, function] : other_.functions) {
      function_names_[name] = free_name(name, [&](const std::string& candidate) {
        return into_.functions.contains(candidate) ||
               (candidate != name && other_.functions.contains(candidate));
      });
    }
  }

  void add_nodes() {
    const Graph& from = other_.graph;
    std::vector<NodeId> copies(from.id_limit());
    for (const NodeId id : from.nodes()) {
      Node node = separated(from.node(id));
      node.name = prefix_ + node.name;
      if (into_.graph.find(node.name))
        throw Error(fmt::format("cannot import '{}': that name is taken", node.name),
                    "choose another prefix");
      follow_colocation(node, prefixed());
      copies[id] = into_.graph.add(std::move(node));
    }
    for (const NodeId id : from.nodes()) {
      std::vector<Port> inputs = from.input_ports(id);
      for (Port& input : inputs) input.node = copies[input.node];
      into_.graph.set_inputs(copies[id], inputs);
      for (const NodeId control : from.control_inputs(id))
        into_.graph.add_control(copies[control], copies[id]);
    }
    for (const NodeId id : from.nodes()) {
      if (from.node(id).is("Placeholder")) keep_scalar(into_, copies[id]);
    }
  }

  void map_inputs(const std::vector<std::pair<std::string, std::string>>& input_map, Step& step) {
    std::vector<std::pair<Port, Port>> pairs;
    ShapeInference shapes(into_);
    for (const auto& [from, to] : input_map) {
      const bool is_imported = find_node_of(other_.graph, from).has_value();
      const Port input = tensor_called(is_imported ? prefix_ + from : from);
      pairs.emplace_back(input, tensor_called(to));
      if (!closed_.insert(into_.graph.name(input)).second) fail("the input '{}' is mapped twice", from);
      check_fit(input, pairs.back().second, shapes);
      const Shape given = shapes.shape(pairs.back().second);
      if (shapes.shape(input).merge(given) == given) continue;
      widened_.push_back(pairs.back().second.node);
      into_.notes.push_back(
          fmt::format("'{}' took only {}, but '{}' is {}; to have other sizes tried, first rewrite its model "
                      "with --inputs",
                      from, to_string(shapes.shape(input)), to, to_string(given)));
    }
    for (const auto& [input, source] : pairs) {
      if (closed_.contains(into_.graph.name(source)))
        fail("'{}' is mapped itself, so nothing can be mapped to it", into_.graph.name(source));
    }
    for (const auto& [input, source] : pairs) connect(input, source, step);
    topological_order(into_.graph);
  }

  /// Once nothing can fail any more.
  void add_the_rest(Journal& journal) {
    for (auto& [name, function] : other_.functions) {
      function.name = function_names_.at(name);
      function.gradient =
          other_.functions.contains(function.gradient) ? function_names_.at(function.gradient) : "";
      for (const NodeId id : function.body.nodes())
        function.body.update(id, separated(function.body.node(id)));
    }
    for (auto& [name, function] : other_.functions) {
      record_added_function(journal, StepKind::import, function);
      into_.functions.emplace(function_names_.at(name), std::move(function));
    }
    follow_references(other_, prefixed());
    for (auto& [name, saved] : other_.variables) saved.key = prefix_ + saved.key;
    into_.variables.merge(other_.variables);
    into_.tables.merge(other_.tables);
    for (Asset& asset : other_.assets) add_asset(std::move(asset));
    for (std::string& name : other_.boundary.initializers)
      into_.boundary.initializers.push_back(std::move(name));
    into_.files.insert(into_.files.end(), other_.files.begin(), other_.files.end());
    extend_signatures();
    for (const NodeId id : widened_) {
      for (const Use use : std::vector(into_.graph.uses(id).begin(), into_.graph.uses(id).end()))
        forget_recorded_shapes(into_, into_.graph, use.node);
    }
    if (!widened_.empty()) restate_shapes(into_);
  }

 private:
  NewName prefixed() const {
    return [this](const std::string& name) { return std::optional(prefix_ + name); };
  }

  /// So that the two models share no function, loop frame, variable or table by accident.
  Node separated(Node node) const {
    rename_callees(node, other_.functions, [&](const std::string& name) { return function_names_.at(name); });
    if (node.op->flow == Flow::enter) node.attrs.set("frame_name", prefix_ + node.attr("frame_name").text());
    const AttrValue* shared = node.find_attr("shared_name");
    const bool is_shared =
        shared != nullptr && shared->kind() == AttrValue::Kind::text &&
        (holds_state(*node.op) ? resource_identity(node).has_value() : !shared->text().empty());
    if (is_shared && (!shared->text().empty() || node.is("VarHandleOp")))
      node.attrs.set("shared_name", prefix_ + shared->text());
    if (node.is("Placeholder")) node.attrs.set("shape", placeholder_shape(node, other_.producer));
    return node;
  }

  Port tensor_called(const std::string& name) const {
    if (const Signature* signature = main_signature(into_)) {
      for (const auto* side : {&signature->outputs, &signature->inputs}) {
        if (const auto tensor = tensor_of_key(*side, name)) return into_.graph.tensor_named(*tensor);
      }
    }
    return into_.graph.tensor_named(name);
  }

  void check_fit(Port input, Port source, ShapeInference& shapes) const {
    const Graph& graph = into_.graph;
    const DType wanted = without_reference(graph.dtype(input));
    const DType given = without_reference(graph.dtype(source));
    const Shape wanted_shape = shapes.shape(input);
    const bool types_fit = wanted == given || wanted == DType::invalid || given == DType::invalid;
    if (types_fit && wanted_shape.is_compatible_with(shapes.shape(source))) return;
    fail("cannot map '{}', which is {}, to '{}', which is {}", graph.name(input),
         describe_type(wanted, wanted_shape), graph.name(source), describe_type(given, shapes.shape(source)));
  }

  void connect(Port input, Port source, Step& step) {
    Graph& graph = into_.graph;
    graph.redirect(input, source);
    sources_[graph.name(input)] = fmt::format("{}:{}", graph.name(source.node), source.index);
    if (!graph.node(input.node).op->has(Trait::placeholder)) return;
    for (const NodeId consumer : ids_of(graph.control_consumers(input.node)))
      graph.add_control(source.node, consumer);
    step.replace(input.node, source);
    graph.remove(input.node);
  }

  void add_asset(Asset asset) {
    asset.filename = free_name(asset.filename, [&](const std::string& filename) {
      return std::ranges::any_of(
          into_.assets, [&](const Asset& a) { return a.filename == filename && a.path != asset.path; });
    });
    into_.assets.push_back(std::move(asset));
  }

  void extend_signatures() {
    if (Signature* signature = main_signature(into_)) {
      const Signature& imported = other_.signatures.begin()->second;
      for (const auto& [key, input] : imported.inputs) signature->inputs.emplace(prefix_ + key, input);
      for (const auto& [key, output] : imported.outputs) {
        const auto is_it = [&](const auto& mapped) { return mapped.second == output.tensor; };
        if (std::ranges::none_of(sources_, is_it)) signature->outputs.emplace(prefix_ + key, output);
      }
    }
    for (auto& [name, signature] : into_.signatures) {
      const auto plain = [](const SignatureTensor& entry) {
        return to_string(parse_tensor_name(entry.tensor));
      };
      std::erase_if(signature.inputs,
                    [&](const auto& input) { return closed_.contains(plain(input.second)); });
      for (auto& [key, output] : signature.outputs) {
        if (sources_.contains(plain(output))) output.tensor = sources_.at(plain(output));
      }
    }
  }

  Model& into_;
  Model other_;
  /// With its slash.
  std::string prefix_;
  std::map<std::string, std::string> function_names_;
  /// The mapped tensors, and what stands for each.
  std::set<std::string> closed_;
  std::map<std::string, std::string> sources_;
  /// The sources that may have other shapes than the inputs in whose place they stand.
  std::vector<NodeId> widened_;
};

}  // namespace

void import_model(Model& into, Model other, const std::string& prefix,
                  const std::vector<std::pair<std::string, std::string>>& input_map, Journal& journal) {
  if (!is_legal_node_name(prefix)) fail("the prefix '{}' is not a legal node name", prefix);
  Importer importer(into, prepared_for_import(std::move(other)),
                    prefix.ends_with('/') ? prefix : prefix + "/");
  Step step(journal, StepKind::import, into.graph);
  importer.add_nodes();
  importer.map_inputs(input_map, step);
  step.commit();
  importer.add_the_rest(journal);
}

}  // namespace graft
