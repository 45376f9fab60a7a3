#include "engine/rule_tests/variation.h"

#include <algorithm>
#include <set>

#include "engine/rule_tests/guessing.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/resizing.h"
#include "engine/verify/inputs/sampling.h"

namespace graft {
namespace {

constexpr int64_t most_varied_elements = 1 << 16;

Tensor constant_value(const Model& model, NodeId id) {
  const Constant* constant = constant_of(model.graph.node(id));
  return constant != nullptr && !constant->is_opaque() && constant->size() <= most_varied_elements
             ? constant->tensor()
             : Tensor();
}

Variation setting(NodeId id, const std::string& name, const AttrValue& value) {
  return [=](Model& model) { model.graph.set_attr(id, name, value); };
}

std::vector<AttrValue> other_integer_lists(const std::vector<int64_t>& list) {
  if (list.empty()) return {AttrValue::List{0}, AttrValue::List{-1}};
  std::vector<AttrValue> others;
  for (size_t i = 0; i < list.size(); ++i) {
    std::vector<int64_t> other = list;
    ++other[i];
    others.push_back(AttrValue::list_of(other));
    if (list.size() != 4 || (i != 1 && i != 2)) continue;
    // Both spatial axes at once, in either layout.
    other[i + 1] = other[i];
    others.push_back(AttrValue::list_of(other));
  }
  return others;
}

std::vector<AttrValue> other_attr_values(const AttrDef& attr, const AttrValue& value) {
  using Kind = AttrValue::Kind;
  if (attr.is_list)
    return attr.kind == Kind::integer ? other_integer_lists(value.integers()) : std::vector<AttrValue>();
  switch (attr.kind) {
    case Kind::boolean: return {!value.boolean()};
    case Kind::text: return attr.allowed;
    case Kind::integer: return {value.integer() + 1, value.integer() - 1, 0, -1};
    case Kind::real: return {0.0F, 0.25F, 1.5F, -0.5F};
    default: return {};
  }
}

/// With the attributes that list a number for each axis.
void change_layout(Graph& graph, NodeId id) {
  const AttrValue* format = graph.node(id).find_attr("data_format");
  if (format == nullptr || (format->text() != "NHWC" && format->text() != "NCHW")) return;
  const bool was_channels_last = format->text() == "NHWC";
  graph.set_attr(id, "data_format", was_channels_last ? "NCHW" : "NHWC");
  for (const char* name : {"strides", "ksize", "dilations"}) {
    const AttrValue* value = graph.node(id).find_attr(name);
    std::vector<int64_t> list = value != nullptr ? value->integers() : std::vector<int64_t>();
    if (list.size() != 4) continue;
    std::rotate(list.begin() + 1, list.begin() + (was_channels_last ? 3 : 2), list.end());
    graph.set_attr(id, name, AttrValue::list_of(list));
  }
}

void vary_attributes(const Node& node, NodeId id, std::vector<Variation>& variations) {
  const auto is_count = [&](const std::string& name) {
    return std::ranges::count(node.op->inputs, name, &ArgDef::number_attr) +
               std::ranges::count(node.op->outputs, name, &ArgDef::number_attr) >
           0;
  };
  for (const AttrDef& attr : node.op->attrs) {
    const AttrValue* value = node.find_attr(attr.name);
    if (value == nullptr || is_without_effect(attr) || attr.name == "explicit_paddings" ||
        is_count(attr.name))
      continue;
    if (attr.name == "data_format") {
      variations.emplace_back([id](Model& model) { change_layout(model.graph, id); });
      variations.emplace_back([](Model& model) {
        for (const NodeId each : model.graph.nodes()) change_layout(model.graph, each);
      });
      continue;
    }
    for (const AttrValue& other : other_attr_values(attr, *value)) {
      if (other == AttrValue("EXPLICIT") && node.op->find_attr("explicit_paddings") != nullptr) {
        variations.emplace_back([id](Model& model) {
          model.graph.set_attr(id, "padding", "EXPLICIT");
          model.graph.set_attr(id, "explicit_paddings", AttrValue::List{0, 0, 1, 0, 0, 2, 0, 0});
        });
      } else if (!(other == *value)) {
        variations.push_back(setting(id, attr.name, other));
      }
    }
  }
}

/// A variation that gives a constant the values that `change` makes of its present ones.
Variation changing(NodeId id, const std::function<void(std::vector<double>&)>& change) {
  return [=](Model& model) {
    const Tensor value = constant_value(model, id);
    if (value.size() == 0) return;
    std::vector<double> values = to_doubles(value);
    change(values);
    model.graph.set_attr(id, "value", cast(Tensor::of(value.dims(), values), value.dtype()));
  };
}

Variation redrawing(NodeId id, Style style, uint64_t seed) {
  return [=](Model& model) {
    Random random(seed);
    const Tensor value = constant_value(model, id);
    if (value.valid())
      model.graph.set_attr(id, "value", draw_tensor(value.dtype(), value.dims(), {}, style, random));
  };
}

void vary_values(const Tensor& value, NodeId id, Random& random, std::vector<Variation>& variations) {
  constexpr int64_t most_single_changes = 8;
  using Values = std::vector<double>;
  if (value.dtype() == DType::boolean)
    variations.push_back(changing(id, [](Values& all) { all.back() = 1 - all.back(); }));
  if (is_floating(value.dtype())) {
    for (const Style style :
         {Style::mixed, Style::ties, Style::small_positive, Style::negative, Style::large, Style::tiny}) {
      variations.push_back(redrawing(id, style, random.bits()));
    }
    for (const double fill : {0, 1, -1})
      variations.push_back(changing(id, [=](Values& all) { std::ranges::fill(all, fill); }));
    variations.push_back(changing(id, [](Values& all) { all.back() += 1; }));
  } else if (is_integer(value.dtype())) {
    for (int64_t i = 0; i < std::min(value.size(), most_single_changes); ++i) {
      for (const double step : {1, -1, -2})
        variations.push_back(changing(id, [=](Values& all) { all[i % all.size()] += step; }));
      if (i > 0)
        variations.push_back(
            changing(id, [=](Values& all) { std::swap(all[(i - 1) % all.size()], all[i % all.size()]); }));
    }
    variations.push_back(
        changing(id, [](Values& all) { std::rotate(all.begin(), all.begin() + 1, all.end()); }));
  }
}

/// Unknown for any node but a Placeholder or a constant of floats.
Shape shape_of_leaf(const Model& model, NodeId id) {
  const Tensor value = constant_value(model, id);
  if (is_floating(value.dtype())) return value.dims();
  return model.graph.node(id).is("Placeholder") ? model.graph.node(id).attr("shape").shape() : Shape();
}

Variation reshaping(NodeId id, const Dims& dims) {
  return [=](Model& model) {
    const Tensor value = constant_value(model, id);
    if (!value.valid()) return model.graph.set_attr(id, "shape", Shape(dims));
    if (!Shape(dims).is_fully_known()) return;
    model.graph.set_attr(id, "value",
                         resized(value.reshaped({value.size()}), {element_count(dims)}).reshaped(dims));
  };
}

/// Those that broadcast against it or against another leaf, and those that inference knows less of.
std::set<Dims> other_shapes(const Dims& dims, const std::set<Dims>& leaves, bool may_be_unknown) {
  std::set<Dims> others = leaves;
  others.insert({{}, {1}, {1, 1}});
  const auto add_with = [&](Dims other, size_t axis, int64_t size) {
    other[axis] = size;
    others.insert(other);
  };
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    add_with(dims, axis, 1);
    if (may_be_unknown) add_with(dims, axis, unknown_dim);
  }
  for (const Dims& leaf : leaves) {
    for (size_t axis = 0; axis < leaf.size(); ++axis) add_with(Dims(leaf.size() - axis, 1), 0, leaf[axis]);
    for (const int64_t size : {1, 2}) {
      Dims larger = leaf;
      larger.insert(larger.begin(), size);
      others.insert(larger);
    }
  }
  if (!dims.empty()) others.insert({Dims(dims.begin() + 1, dims.end()), Dims(dims.rbegin(), dims.rend())});
  if (may_be_unknown) others.insert(Dims(dims.size(), unknown_dim));
  others.erase(dims);
  return others;
}

void vary_shapes(const Model& model, std::vector<Variation>& variations) {
  std::set<Dims> leaves;
  for (const NodeId id : model.graph.nodes()) {
    const Shape shape = shape_of_leaf(model, id);
    if (!shape.has_rank()) continue;
    Dims dims = shape.dims();
    leaves.insert(dims);
    std::ranges::replace(dims, unknown_dim, 2);
    leaves.insert(dims);
  }
  for (const NodeId id : model.graph.nodes()) {
    const Shape shape = shape_of_leaf(model, id);
    if (!shape.has_rank()) continue;
    const bool is_fed = model.graph.node(id).is("Placeholder");
    for (const Dims& dims : other_shapes(shape.dims(), leaves, is_fed)) {
      if (is_fed || Shape(dims).is_fully_known()) variations.push_back(reshaping(id, dims));
    }
  }
  for (const int64_t from : sizes_in(model)) {
    for (const int64_t to : {int64_t{1}, from + 1}) {
      variations.emplace_back([=](Model& varied) { varied = resized(std::move(varied), from, to); });
    }
  }
}

void retype(Model& model, DType from, DType to) {
  for (const NodeId id : model.graph.nodes()) {
    Node node = model.graph.node(id);
    for (const AttrDef& attr : node.op->attrs) {
      const AttrValue* value = node.find_attr(attr.name);
      if (value != nullptr && *value == AttrValue(from)) node.attrs.set(attr.name, to);
    }
    if (const Tensor value = constant_value(model, id); value.dtype() == from)
      node.attrs.set("value", cast(value, to));
    model.graph.update(id, std::move(node));
  }
}

void vary_types(const Model& model, std::vector<Variation>& variations) {
  std::set<DType> used;
  for (const NodeId id : model.graph.nodes()) used.insert(output_dtype(model.graph.node(id), 0));
  for (const DType from : used) {
    if (!is_floating(from) && !is_integer(from)) continue;
    for (const DType to : {DType::float32, DType::float64, DType::float16, DType::int32, DType::int64,
                           DType::int8, DType::uint8}) {
      if (to != from) variations.emplace_back([=](Model& varied) { retype(varied, from, to); });
    }
  }
}

/// The node's consumers need not read its outputs in their order.
void vary_ports(const Node& node, NodeId id, std::vector<Variation>& variations) {
  if (output_count(node).value_or(0) < 2) return;
  variations.emplace_back([id](Model& model) {
    const std::span<const Use> uses = model.graph.uses(id);
    for (const Use use : std::vector(uses.begin(), uses.end())) {
      const int port = model.graph.source(use).index;
      if (port < 2) model.graph.set_input(use.node, use.slot, {id, 1 - port});
    }
  });
}

void vary_ops(const Node& node, NodeId id, const Rule& rule, std::vector<Variation>& variations) {
  std::map<std::string, const Op*> others;
  for (const Pattern& pattern : rule.alternatives) {
    for (const NodePattern& part : pattern.nodes) {
      if (std::ranges::count(part.ops, node.op) == 0) continue;
      for (const Op* op : part.ops) others[op->name] = op;
    }
  }
  others.erase(node.op->name);
  for (const auto& named : others) {
    variations.emplace_back([id, op = named.second](Model& model) {
      Node changed{model.graph.name(id), op};
      for (const auto& [name, value] : model.graph.node(id).attrs) {
        if (op->find_attr(name) != nullptr) changed.attrs.set(name, value);
      }
      model.graph.update(id, std::move(changed));
    });
  }
}

}  // namespace

Variations variations_of(const Model& model, const Rule& rule, Random& random) {
  Variations variations;
  for (const NodeId id : model.graph.nodes()) {
    const Node& node = model.graph.node(id);
    vary_attributes(node, id, variations.attributes);
    const Tensor value = constant_value(model, id);
    vary_values(value, id, random, is_integer(value.dtype()) ? variations.attributes : variations.values);
    vary_ports(node, id, variations.attributes);
    vary_ops(node, id, rule, variations.types);
  }
  vary_shapes(model, variations.shapes);
  vary_types(model, variations.types);
  variations.square = [](Model& varied) {
    constexpr int64_t side = 3;
    for (const int64_t from : sizes_in(varied)) varied = resized(std::move(varied), from, side);
  };
  variations.scramble = [seed = random.bits()](Model& varied) {
    for (const NodeId id : varied.graph.nodes()) {
      const Tensor value = constant_value(varied, id);
      if (!is_floating(value.dtype()) || value.size() < 2) continue;
      // A variance must stay positive.
      const bool is_positive = std::ranges::min(to_doubles(value)) >= 0;
      redrawing(id, is_positive ? Style::small_positive : Style::mixed, seed + id)(varied);
    }
  };
  return variations;
}

}  // namespace graft
