#include "engine/io/checkpoint/partitions.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <utility>

#include "engine/io/wire/wire.h"
#include "engine/ops/traits.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

std::string spec_of(const Slice& slice) {
  std::vector<std::string> extents(slice.whole.size());
  for (size_t axis = 0; axis < extents.size(); ++axis)
    extents[axis] = fmt::format("{},{}", slice.starts[axis], slice.lengths[axis]);
  return extents.empty() ? "" : fmt::format("{} {}", fmt::join(slice.whole, " "), fmt::join(extents, ":"));
}

/// Where part `wanted` lies, if parts 0, 1 and so on make up the whole along this axis.
std::optional<Slice> slice_along(size_t axis, const std::map<int, Shape>& parts, int wanted,
                                 const Dims& whole) {
  Slice slice = Slice::all_of(whole);
  int64_t start = 0;
  int next = 0;
  for (const auto& [number, shape] : parts) {
    if (number != next++ || !shape.is_fully_known() || shape.rank() != std::ssize(whole)) return std::nullopt;
    Dims dims = shape.dims();
    const int64_t length = std::exchange(dims[axis], whole[axis]);
    if (dims != whole || length > whole[axis] - start) return std::nullopt;
    if (number == wanted) {
      slice.starts[axis] = start;
      slice.lengths[axis] = length;
    }
    start += length;
  }
  return start == whole[axis] ? std::optional(slice) : std::nullopt;
}

}  // namespace

Partitions::Partitions(const Model& model) {
  // What follows the number is the name of a slot, such as an optimizer's.
  static const RE2 part_name(R"((.+)/part_(\d+)((?:/.+)?))");
  for (const NodeId id : model.graph.nodes()) {
    const Node& node = model.graph.node(id);
    std::string whole;
    std::string slot;
    int number = 0;
    if (!node.op->has(Trait::variable) || !RE2::FullMatch(node.name, part_name, &whole, &number, &slot))
      continue;
    whole += slot;
    shapes_[whole][number] = node.attr("shape").shape();
    numbers_[node.name] = number;
    whole_names_[node.name] = std::move(whole);
  }
  if (const auto found = model.collections.find("variables"); found != model.collections.end())
    add_listed(found->second);
}

void Partitions::add_listed(const Collection& variables) {
  pb::CollectionDef collection;
  WireField{variables.carried_fields}.parse_into(collection);
  for (const std::string& encoded : collection.bytes_list().value()) {
    pb::VariableDef variable;
    WireField{encoded}.parse_into(variable);
    const pb::VariableDef::SaveSliceInfo& info = variable.save_slice_info_def();
    const int rank = info.full_shape_size();
    if (info.full_name().empty() || info.var_offset_size() != rank || info.var_shape_size() != rank) continue;
    const std::string node = parse_tensor_name(variable.variable_name()).node;
    whole_names_[node] = info.full_name();
    listed_[node] = {{info.full_shape().begin(), info.full_shape().end()},
                     {info.var_offset().begin(), info.var_offset().end()},
                     {info.var_shape().begin(), info.var_shape().end()}};
  }
}

std::optional<std::string> Partitions::whole_name(const std::string& variable) const {
  const auto found = whole_names_.find(variable);
  return found == whole_names_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> Partitions::slice_spec(const std::string& variable, const Dims& whole) const {
  const std::optional<Slice> slice =
      is_listed(variable) ? listed_.at(variable) : slice_by_shapes(variable, whole);
  return slice && slice->whole == whole ? std::optional(spec_of(*slice)) : std::nullopt;
}

std::optional<Slice> Partitions::slice_by_shapes(const std::string& variable, const Dims& whole) const {
  if (!numbers_.contains(variable)) return std::nullopt;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    if (auto slice = slice_along(axis, shapes_.at(whole_names_.at(variable)), numbers_.at(variable), whole))
      return slice;
  }
  return std::nullopt;
}

}  // namespace graft
