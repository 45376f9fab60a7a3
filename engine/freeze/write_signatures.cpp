#include <unordered_set>

#include "engine/analysis/shapes.h"
#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/freeze/state.h"
#include "engine/graph/signatures.h"

namespace graft {
namespace {

/// Python's loader takes a name without a port for the node, and gives None for it.
std::string with_port(const Graph& graph, const std::string& tensor) {
  const TensorName name = parse_tensor_name(tensor);
  if (output_count(graph.node(graph.node_named(name.node))) == 0) return name.node;
  return fmt::format("{}:{}", name.node, name.port);
}

class SignatureWriter {
 public:
  explicit SignatureWriter(const Model& model) : model_(model) {}

  SignatureTensors rewritten(const SignatureTensors& declared, const std::vector<Endpoint>& endpoints,
                             bool are_inputs) {
    SignatureTensors tensors;
    for (const Endpoint& endpoint : endpoints) {
      if (endpoint.key.empty()) continue;
      SignatureTensor& entry = tensors.try_emplace(endpoint.key, declared.at(endpoint.key)).first->second;
      (endpoint.component ? entry.components[*endpoint.component] : entry.tensor) =
          with_port(model_.graph, endpoint.tensor);
      entry.dtype = without_reference(entry.dtype);
      if (entry.dtype == DType::invalid && !endpoint.component &&
          !is_op_to_run(declared.at(endpoint.key), endpoint))
        entry = described(endpoint.tensor);
      if (endpoint.cut && !endpoint.component) entry.shape = described(endpoint.tensor).shape;
    }
    for (const Endpoint& endpoint : endpoints) {
      // A signature has no optional inputs, and nothing to return for a node without outputs.
      const bool has_no_place =
          are_inputs ? node_at(endpoint).is("PlaceholderWithDefault") : !gives_tensors(endpoint);
      if (endpoint.key.empty() && !has_no_place) tensors.emplace(endpoint.tensor, described(endpoint.tensor));
    }
    return tensors;
  }

 private:
  const Node& node_at(const Endpoint& endpoint) const {
    return model_.graph.node(model_.graph.node_named(parse_tensor_name(endpoint.tensor).node));
  }
  bool gives_tensors(const Endpoint& endpoint) const { return output_count(node_at(endpoint)) != 0; }
  /// A signature may list one, without a type and without a port. A key that was asked for has a port.
  bool is_op_to_run(const SignatureTensor& declared, const Endpoint& endpoint) const {
    return !gives_tensors(endpoint) || declared.tensor.find(':') == std::string::npos;
  }

  SignatureTensor described(const std::string& tensor) {
    if (!shapes_) shapes_.emplace(model_);
    const Port port = model_.graph.tensor_named(tensor);
    return {with_port(model_.graph, tensor), without_reference(model_.graph.dtype(port)),
            shapes_->shape(port)};
  }

  const Model& model_;
  std::optional<ShapeInference> shapes_;
};

void write_signatures(Freezing& work) {
  Model& model = work.model;
  std::map<std::string, Signature> signatures;
  SignatureWriter writer(model);
  for (const Entry& entry : work.entries) {
    const bool is_bare = entry.signature.empty();
    if (is_bare && !work.options.for_saved_model) continue;
    Signature signature = is_bare ? Signature() : model.signatures.at(entry.signature);
    if (is_bare) signature.method = predict_method;
    signature.inputs = writer.rewritten(signature.inputs, entry.inputs, true);
    signature.outputs = writer.rewritten(signature.outputs, entry.outputs, false);
    signatures[is_bare ? default_signature_name : entry.signature] = std::move(signature);
  }
  model.signatures = std::move(signatures);
  if (work.options.for_saved_model && model.tags.empty()) model.tags = {"serve"};
}

std::vector<std::string> names_in(const std::vector<Entry>& entries, std::vector<Endpoint> Entry::* side,
                                  std::string Endpoint::* name) {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const Entry& entry : entries) {
    for (const Endpoint& endpoint : entry.*side) {
      if (seen.insert(endpoint.*name).second) names.push_back(endpoint.*name);
    }
  }
  return names;
}

void write_boundary(Boundary& boundary, const std::vector<Entry>& entries, std::string Endpoint::* name) {
  boundary.inputs = names_in(entries, &Entry::inputs, name);
  boundary.outputs = names_in(entries, &Entry::outputs, name);
}

std::vector<Counterpart> counterparts_of(const std::vector<Endpoint>& endpoints) {
  return mapped(endpoints, [&](const Endpoint& endpoint) {
    return Counterpart{endpoint.reference, endpoint.tensor, label_of(endpoint)};
  });
}

}  // namespace

std::vector<EntryPoint> publish_entries(Freezing& work) {
  write_boundary(work.model.boundary, work.entries, &Endpoint::tensor);
  if (work.reference) write_boundary(work.reference->boundary, work.entries, &Endpoint::reference);
  write_signatures(work);
  return mapped(work.entries, [&](const Entry& entry) {
    return EntryPoint{entry.signature, counterparts_of(entry.inputs), counterparts_of(entry.outputs)};
  });
}

}  // namespace graft
