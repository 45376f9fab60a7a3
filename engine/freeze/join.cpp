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

using NamesToMap = std::vector<std::pair<std::string, std::string>>;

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

bool leaves_a_size_open(const Shape& former, const Shape& given) {
  for (int axis = 0; axis < former.rank(); ++axis) {
    if (!given.has_rank() || (given.dim(axis) == unknown_dim && former.dim(axis) != unknown_dim)) return true;
  }
  return false;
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

  std::optional<ResizedJoin> map_inputs(const NamesToMap& input_map, Step& step) {
    std::vector<std::pair<Port, Port>> pairs;
    std::vector<Cut> resized;
    ShapeInference shapes(into_);
    for (const auto& [from, to] : input_map) {
      const Port source = tensor_called(to, &Signature::outputs);
      const Port input = input_called(from, source, input_map);
      pairs.emplace_back(input, source);
      if (!closed_.insert(into_.graph.name(input)).second) fail("the input '{}' is mapped twice", from);
      check_fit(input, source, shapes);
      const Shape given = shapes.shape(source);
      if (shapes.shape(input).merge(given) == given) continue;
      widened_.push_back(source.node);
      if (!shapes.shape(input).is_compatible_with(given))
        resized.push_back({.tensor = into_.graph.name(input), .shape = given});
      if (!leaves_a_size_open(shapes.shape(input), given)) continue;
      into_.notes.push_back(
          fmt::format("'{}' took only {}, but '{}' is {}; to have other sizes tried, first rewrite its model "
                      "with --inputs",
                      from, to_string(shapes.shape(input)), to, to_string(given)));
    }
    for (const auto& [input, source] : pairs) {
      if (closed_.contains(into_.graph.name(source)))
        fail("'{}' is mapped itself, so nothing can be mapped to it", into_.graph.name(source));
    }
    std::optional<ResizedJoin> join;
    if (!resized.empty()) join = left_apart(std::move(resized));
    for (const auto& [input, source] : pairs) connect(input, source, step);
    topological_order(into_.graph);
    return join;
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

  /// A key comes before a node, and where an input and an output share one, that on the `preferred` side.
  std::optional<Port> find_tensor(const std::string& name, SignatureTensors Signature::* preferred) const {
    const Signature* own = main_signature(into_);
    const Signature& imported = other_.signatures.begin()->second;
    for (const auto side : {preferred, &Signature::outputs, &Signature::inputs}) {
      if (const auto tensor = own != nullptr ? tensor_of_key(own->*side, name) : std::nullopt)
        return into_.graph.tensor_named(*tensor);
      if (!name.starts_with(prefix_)) continue;
      if (const auto tensor = tensor_of_key(imported.*side, name.substr(prefix_.size())))
        return into_.graph.tensor_named(prefix_ + *tensor);
    }
    return find_node_of(into_.graph, name) ? std::optional(into_.graph.tensor_named(name)) : std::nullopt;
  }

  Port tensor_called(const std::string& name, SignatureTensors Signature::* preferred) const {
    const std::optional<Port> found = find_tensor(name, preferred);
    return found ? *found : into_.graph.tensor_named(name);
  }

  /// Where both models have the name, it is the imported one's, unless that makes no sense.
  Port input_called(const std::string& name, Port source, const NamesToMap& input_map) const {
    const Graph& graph = into_.graph;
    const std::optional<Port> imported = find_tensor(prefix_ + name, &Signature::inputs);
    if (!imported) return tensor_called(name, &Signature::inputs);
    const std::optional<Port> own = find_tensor(name, &Signature::inputs);
    if (!own) return *imported;
    const auto is_input = [&](Port port) { return graph.node(port.node).op->has(Trait::placeholder); };
    const bool is_mapped_apart =
        std::ranges::any_of(input_map, [&](const auto& pair) { return pair.first == prefix_ + name; });
    const bool feeds_source = ancestors(graph, std::span(&source.node, 1))[imported->node];
    const bool only_own_is_input =
        is_input(*own) && !is_input(*imported) && graph.name(source.node).starts_with(prefix_);
    return is_mapped_apart || feeds_source || only_own_is_input ? *own : *imported;
  }

  /// Before the inputs are connected.
  ResizedJoin left_apart(std::vector<Cut> inputs) const {
    ResizedJoin join{into_, std::move(inputs)};
    Journal unread(Journal::Detail::counts);
    Importer(join.apart, other_, prefix_).add_the_rest(unread);
    return join;
  }

  void check_fit(Port input, Port source, ShapeInference& shapes) const {
    const Graph& graph = into_.graph;
    const DType wanted = without_reference(graph.dtype(input));
    const DType given = without_reference(graph.dtype(source));
    const Shape wanted_shape = shapes.shape(input);
    const bool types_fit = wanted == given || wanted == DType::invalid || given == DType::invalid;
    const int given_rank = shapes.shape(source).rank();
    if (types_fit && (!wanted_shape.has_rank() || given_rank < 0 || wanted_shape.rank() == given_rank))
      return;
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
    step.replace({input.node, 0}, source);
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

std::optional<ResizedJoin> import_model(Model& into, Model other, const std::string& prefix,
                                        const std::vector<std::pair<std::string, std::string>>& input_map,
                                        Journal& journal) {
  if (!is_legal_node_name(prefix)) fail("the prefix '{}' is not a legal node name", prefix);
  Importer importer(into, prepared_for_import(std::move(other)),
                    prefix.ends_with('/') ? prefix : prefix + "/");
  Step step(journal, StepKind::import, into.graph);
  importer.add_nodes();
  std::optional<ResizedJoin> resized = importer.map_inputs(input_map, step);
  step.commit();
  importer.add_the_rest(journal);
  return resized;
}

}  // namespace graft
