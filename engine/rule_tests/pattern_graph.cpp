#include <algorithm>
#include <map>

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/notation/literals.h"
#include "engine/notation/node_typing.h"
#include "engine/rule_tests/variation.h"
#include "engine/tensor/convert.h"
#include "engine/verify/inputs/sampling.h"

namespace graft {
namespace {

/// float32 wherever the op takes it.
DType preferred_type(const Op& op, const ArgDef& argument) {
  if (argument.type != DType::invalid) return argument.type;
  const AttrDef* attr = op.find_attr(argument.type_attr);
  if (attr == nullptr || attr->allowed.empty()) return DType::float32;
  for (const DType dtype : {DType::float32, DType::int32}) {
    if (std::ranges::count(attr->allowed, AttrValue(dtype)) > 0) return dtype;
  }
  return attr->allowed[0].dtype();
}

std::optional<AttrValue> value_of_term(const Term& term) {
  if (term.kind == Term::Kind::list) {
    return mapped(term.operands,
                  [&](const Term& item) { return AttrValue(value_of_term(item).value_or(1)); });
  }
  if (term.kind != Term::Kind::literal || term.literal == Literal()) return std::nullopt;
  return attr_of_literal(term.literal);
}

class PatternGraph {
 public:
  Model build(const Pattern& pattern) && {
    for (const NodePattern& part : pattern.nodes) add_node(part);
    for (const NodeId id : nodes_) {
      if (!model_.graph.has_consumers(id)) model_.boundary.outputs.push_back(model_.graph.name(id));
    }
    return std::move(model_);
  }

 private:
  void add_node(const NodePattern& part) {
    if (part.ops.empty() || !part.ops[0]->has_signature()) fail("the pattern names no known op");
    const Op& op = *part.ops[0];
    std::vector<Port> inputs;
    std::vector<int> written;
    for (const InputPattern& input : part.inputs) {
      const ArgDef& argument = op.inputs.at(std::min(written.size(), op.inputs.size() - 1));
      const size_t before = inputs.size();
      add_inputs(input, preferred_type(op, argument),
                 !argument.type_attr.empty() && argument.type_attr != "T", inputs);
      if (input.kind == InputPattern::Kind::list) {
        written.push_back(static_cast<int>(inputs.size() - before));
      } else {
        written.resize(written.size() + inputs.size() - before, single_input);
      }
    }
    Node node{model_.graph.unique_name("y"), &op};
    for (const AttrPattern& attr : part.attrs) {
      if (const auto value = value_of_term(attr.value))
        node.attrs.set(attr.name, coerce_attr(op, attr.name, *value));
    }
    // Only the outermost Cast goes back to float32, so that the types of a chain can be varied apart.
    if (node.is("Cast") && node.attrs.find("DstT") == nullptr) {
      node.attrs.set("DstT",
                     model_.graph.dtype(inputs.at(0)) == DType::float32 ? DType::float64 : DType::float32);
    }
    std::vector<InputType> types =
        mapped(inputs, [&](Port input) { return InputType{model_.graph.dtype(input)}; });
    settle_types(node, group_inputs(op, written), types);
    check_attrs_present(node);
    nodes_.push_back(model_.graph.add(std::move(node), inputs));
    if (part.slot != no_slot) bound_[part.slot] = {nodes_.back()};
  }

  void add_inputs(const InputPattern& input, DType dtype, bool is_parameter, std::vector<Port>& inputs) {
    using Kind = InputPattern::Kind;
    if (input.kind == Kind::node) {
      inputs.push_back({nodes_.at(input.node), input.port});
    } else if (input.kind == Kind::number) {
      inputs.push_back(
          add_constant(cast(input.values.valid() ? input.values : Tensor::scalar(input.number), dtype)));
    } else if (input.kind == Kind::list) {
      for (const InputPattern& item : input.items) add_inputs(item, dtype, is_parameter, inputs);
    } else if (input.kind == Kind::rest) {
      inputs.insert(inputs.end(),
                    {add_leaf(input, dtype, is_parameter), add_leaf(input, dtype, is_parameter)});
    } else {
      if (input.slot == no_slot || !bound_.contains(input.slot))
        bound_[input.slot] = add_leaf(input, dtype, is_parameter);
      inputs.push_back(bound_[input.slot]);
    }
  }

  Port add_leaf(const InputPattern& input, DType dtype, bool is_parameter) {
    const Dims square{3, 3};
    if (is_parameter && is_integer(dtype)) return add_constant(Tensor::zeros(dtype, {}));
    if (input.constant && can_draw(dtype))
      return add_constant(draw_tensor(dtype, square, {}, Style::mixed, random_));
    model_.boundary.inputs.push_back(model_.graph.unique_name("x"));
    return {model_.graph.add(make_placeholder(model_.boundary.inputs.back(), dtype, square))};
  }

  Port add_constant(const Tensor& value) {
    return {model_.graph.add(make_const(model_.graph.unique_name("c"), value))};
  }

  Model model_;
  Random random_{0};
  std::vector<NodeId> nodes_;
  std::map<Slot, Port> bound_;
};

}  // namespace

std::optional<Model> graph_from_pattern(const Pattern& pattern) {
  const auto takes_too_many = [](const NodePattern& part) {
    return !part.inputs.empty() && !part.ops.empty() && part.ops[0]->inputs.empty();
  };
  if (std::ranges::any_of(pattern.nodes, takes_too_many)) return std::nullopt;
  try {
    return PatternGraph().build(pattern);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace graft
