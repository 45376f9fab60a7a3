#include <algorithm>

#include "engine/base/text.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/domain.h"

// What each kind of consumer asks of the tensor that it reads.

namespace graft {
namespace {

constexpr int64_t most_thresholds = 16;

std::optional<int64_t> known_dim(const Shape& shape, int64_t axis) {
  const int64_t dim = shape.dim(axis);
  return dim > 0 ? std::optional(dim) : std::nullopt;
}

std::optional<int64_t> known_integer(const TensorFacts& facts) {
  return facts.value.valid() ? std::optional(to_integer(facts.value)) : std::nullopt;
}

Domain::Role role_of_argument(const Node& node, const std::string& argument) {
  const auto is_among = [&](std::string_view names) {
    return !argument.empty() && std::ranges::count(split(names, ' '), argument) > 0;
  };
  if (node.op->has(Trait::takes_sparse)) {
    if (is_among("indices sparse_indices input_indices a_indices sp_indices"))
      return Domain::Role::coordinates;
    if (is_among("dense_shape output_shape input_shape a_shape sp_shape shape shapes"))
      return Domain::Role::extent;
  }
  if (argument == "segment_ids" && !node.op->has(Trait::indexes_segments)) return Domain::Role::sorted;
  if (node.is("StringToNumber")) return Domain::Role::numeral;
  if (node.is("DecodeWav")) return Domain::Role::sound;
  static const std::vector<std::string> structure = split(
      "shape dims dim axis axes dimension perm paddings crops block_shape begin end strides size size_splits "
      "multiples reduction_indices split_dim concat_dim k depth num_segments input_sizes start limit delta "
      "num num_elements element_shape max_num_elements output_shape new_shape s0 s1 ksize",
      ' ');
  return std::ranges::count(structure, argument) > 0 ? Domain::Role::structure : Domain::Role::data;
}

}  // namespace

bool gives_structure(const Node& node, size_t slot) {
  return role_of_argument(node, argument_at(node, slot).name) == Domain::Role::structure;
}

std::optional<int64_t> DomainFinder::index_limit(const Trace& trace, Use use) {
  // For a table whose size only a run gives.
  constexpr int64_t cautious = 2;
  const Node& node = graph_of(trace.function).node(use.node);
  const std::string& op = node.op->name;
  const auto other = [&](size_t slot) -> const TensorFacts& { return operand(trace, use.node, slot); };
  if (use.slot == 0) {
    if (op == "OneHot") return known_integer(other(1));
    if (node.op->call == Op::Call::case_) return std::ssize(node.attr("branches").list());
    return std::nullopt;
  }
  if (use.slot != 1) return std::nullopt;
  if (op == "GatherV2")
    return known_dim(other(0).shape, known_integer(other(2)).value_or(0)).value_or(cautious);
  if (node.op->has(Trait::indexes_rows)) return known_dim(other(0).shape, 0).value_or(cautious);
  if (op == "ResourceGather") {
    return known_dim(other(0).content_shape, node.attr("batch_dims").integer()).value_or(cautious);
  }
  if (node.op->has(Trait::indexes_elements)) {
    const Shape table = op == "ResourceGatherNd" ? other(0).content_shape : other(0).shape;
    const int64_t indexed =
        std::min<int64_t>(known_dim(other(1).shape, -1).value_or(table.rank()), table.rank());
    int64_t least = indexed > 0 ? INT64_MAX : cautious;
    for (int64_t axis = 0; axis < indexed; ++axis)
      least = std::min(least, known_dim(table, axis).value_or(cautious));
    return least;
  }
  if (node.op->has(Trait::indexes_segments)) return known_integer(other(2)).value_or(cautious);
  if (op == "DynamicPartition") return node.attr("num_partitions").integer();
  if (node.op->has(Trait::indexes_columns)) {
    return known_dim(other(0).shape, 1).value_or(cautious);
  }
  return std::nullopt;
}

void DomainFinder::note_bounds(const Trace& trace, Use use, Domain& domain) {
  const Node& node = graph_of(trace.function).node(use.node);
  const Domain::Role role = role_of_argument(node, argument_at(node, use.slot).name);
  // The parts of a sparse tensor are also sliced for shapes and segment ids.
  const bool is_sparse_part = domain.role == Domain::Role::coordinates || domain.role == Domain::Role::extent;
  if (role != Domain::Role::data && !is_sparse_part) domain.role = role;
  if (!trace.same_values) return;
  domain.divides = domain.divides || (use.slot == 1 && node.op->has(Trait::divides));
  if (const std::optional<int64_t> limit = index_limit(trace, use); limit && *limit > 0) {
    domain.limit = std::min(domain.limit.value_or(INT64_MAX), std::max<int64_t>(*limit - trace.offset, 1));
  }
}

void DomainFinder::note_values(const Trace& trace, Use use, Domain& domain) {
  const Node& node = graph_of(trace.function).node(use.node);
  const auto add_threshold = [&](double value) {
    if (std::ssize(domain.thresholds) < most_thresholds) domain.thresholds.push_back(value);
  };
  if (node.op->has(Trait::compares)) {
    for (size_t slot = 0; slot < 3; ++slot) {
      const Tensor& other = slot == use.slot ? Tensor() : operand(trace, use.node, slot).value;
      if (!other.valid() || other.size() == 0 || other.size() > most_thresholds) continue;
      if (other.dtype() == DType::string) {
        domain.keys.push_back(other);
      } else {
        std::ranges::for_each(to_doubles(other), add_threshold);
      }
    }
  } else if (node.is("Relu6")) {
    add_threshold(6);
  } else if (node.is("Bucketize")) {
    for (const AttrValue& boundary : node.attr("boundaries").list()) add_threshold(boundary.real());
  } else if (node.op->has(Trait::looks_up) && use.slot == 1) {
    const auto [function, table] = origin(trace, use.node, 0);
    for (const Tensor& keys : table_keys_.of(graph_of(function).node(table.node)))
      domain.keys.push_back(keys);
  } else if (node.op->has(Trait::splits_text) && use.slot == 0) {
    for (const Tensor& keys : table_keys_.all()) domain.keys.push_back(keys);
  } else if (node.op->has(Trait::parses_examples) && use.slot == 0 && !within_example_) {
    note_features(trace, use.node, domain);
  }
}

void DomainFinder::note_shape(const Trace& trace, Use use, Domain& domain) {
  const Node& node = graph_of(trace.function).node(use.node);
  if (domain.fitting_shape.has_rank() || use.slot > 1) return;
  const auto other = [&]() -> const TensorFacts& { return operand(trace, use.node, 1 - use.slot); };
  if (node.op->has(Trait::multiplies_matrices)) {
    const bool flipped[] = {node.attr("transpose_a").boolean(), node.attr("transpose_b").boolean()};
    const auto inner_axis = [&](uint32_t slot) { return (slot == 0) != flipped[slot] ? 1 : 0; };
    Dims dims(2, unknown_dim);
    dims[inner_axis(use.slot)] = other().shape.dim(inner_axis(1 - use.slot));
    domain.fitting_shape = dims;
  } else if (use.slot == 0 && node.op->has(Trait::convolves)) {
    Dims dims(4, unknown_dim);
    dims[node.attr("data_format").text() == "NCHW" ? 1 : 3] = other().shape.dim(2);
    domain.fitting_shape = dims;
  } else if (use.slot == 0 && node.is("Reshape") && other().value.valid()) {
    Dims dims = to_integers(other().value);
    for (int64_t& dim : dims) dim = std::max(dim, unknown_dim);
    domain.fitting_shape = dims;
  } else if (node.op->has(Trait::broadcasts) && other().shape.rank() > 0) {
    Dims dims = other().shape.dims();
    if (dims.size() == 1) dims.insert(dims.begin(), unknown_dim);
    std::ranges::replace(dims, 1, unknown_dim);
    domain.fitting_shape = dims;
  }
}

void DomainFinder::note_features(const Trace& trace, NodeId parser, Domain& domain) {
  const Graph& graph = graph_of(trace.function);
  const Node& node = graph.node(parser);
  Tensors operands;
  for (size_t slot = 0; slot < graph.inputs(parser).size(); ++slot)
    operands.push_back(operand(trace, parser, slot).value);
  within_example_ = true;
  for (const ParsedFeature& feature : parsed_features(node, operands)) {
    const Trace values{trace.function, {parser, static_cast<int>(feature.port)}, trace.caller, trace.call};
    domain.features.push_back({feature, std::make_shared<const Domain>(follow(values))});
  }
  within_example_ = false;
  domain.role = Domain::Role::example;
  domain.fitting_shape = node.op->name.starts_with("ParseSingle") ? Shape::scalar() : Shape::of_rank(1);
}

}  // namespace graft
