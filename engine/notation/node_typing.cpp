#include "engine/notation/node_typing.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/name_references.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

/// The type of a bare value at this argument, once the typed inputs have had their say.
DType bare_type(const Node& node, const ArgDef& argument, size_t item, DType own) {
  if (argument.type != DType::invalid) return argument.type;
  if (!argument.type_list_attr.empty()) {
    const AttrValue* types = node.attrs.find(argument.type_list_attr);
    return types != nullptr && item < types->list().size() ? types->list()[item].dtype() : own;
  }
  if (const AttrValue* given = node.attrs.find(argument.type_attr)) return given->dtype();
  const AttrDef* definition = node.op->find_attr(argument.type_attr);
  if (definition == nullptr || definition->allowed.empty()) return own;
  for (const DType candidate : {own, DType::int64, DType::float32}) {
    if (std::ranges::count(definition->allowed, AttrValue(candidate)) > 0) return candidate;
  }
  return own;
}

AttrValue coerce_to_kind(AttrValue::Kind kind, const AttrValue& value) {
  using Kind = AttrValue::Kind;
  if (kind == Kind::real && value.kind() == Kind::integer) return static_cast<float>(value.integer());
  if (kind == Kind::function && value.kind() == Kind::text) return FunctionRef{value.text()};
  if (kind == Kind::dtype && value.kind() == Kind::text && parse_dtype(value.text()))
    return *parse_dtype(value.text());
  if (kind == Kind::shape && value.kind() == Kind::list) return Shape(value.integers());
  if (kind == Kind::shape && (value.kind() == Kind::none || value == AttrValue(unknown_dim))) return Shape();
  return value;
}

AttrValue coerce_item(const Op& op, const AttrDef& definition, const AttrValue& written) {
  AttrValue value = coerce_to_kind(definition.kind, written);
  if (value.kind() == AttrValue::Kind::placeholder) return value;
  if (value.kind() != definition.kind) {
    fail("attribute '{}' of {} takes {} values, not {}", definition.name, op.name, to_string(definition.kind),
         to_string(value));
  }
  if (!definition.allowed.empty() && std::ranges::count(definition.allowed, value) == 0) {
    fail("attribute '{}' of {} is one of {}, not {}", definition.name, op.name,
         to_string(AttrValue(definition.allowed)), to_string(value));
  }
  return value;
}

}  // namespace

std::string describe_inputs(const Op& op) {
  std::vector<std::string> names = mapped(op.inputs, [&](const ArgDef& argument) {
    return argument.is_list() ? "[" + argument.name + "]" : argument.name;
  });
  return fmt::format("{}({})", op.name, join(names, ", "));
}

bool takes_list_at(const Op& op, size_t place, size_t written_count) {
  return written_count == op.inputs.size() && op.inputs[place].is_list();
}

std::vector<int> group_inputs(const Op& op, std::span<const int> written) {
  if (!op.has_signature()) return {};
  std::vector<int> groups(op.inputs.size(), 1);
  if (written.size() == op.inputs.size()) {
    for (size_t i = 0; i < written.size(); ++i) {
      if (written[i] == single_input) continue;
      if (!op.inputs[i].is_list())
        fail("input '{}' of {} is one tensor, not a list", op.inputs[i].name, op.name);
      groups[i] = written[i];
    }
    return groups;
  }
  const bool is_flat = std::ranges::count(written, single_input) == std::ssize(written);
  const auto surplus = static_cast<int>(std::ssize(written) - std::ssize(op.inputs) + 1);
  if (!is_flat || surplus < 0 || std::ranges::count_if(op.inputs, &ArgDef::is_list) != 1) {
    fail("{} takes {}, not {}", describe_inputs(op), counted(std::ssize(op.inputs), "input"), written.size());
  }
  groups[std::ranges::find_if(op.inputs, &ArgDef::is_list) - op.inputs.begin()] = surplus;
  return groups;
}

std::vector<DType> settle_types(Node& node, std::span<const int> groups, std::span<const InputType> inputs) {
  std::vector<DType> types = mapped(inputs, &InputType::dtype);
  if (!node.op->has_signature()) return types;

  std::vector<std::vector<DType>> grouped(groups.size());
  const auto for_each_input = [&](const auto& visit) {
    for (size_t argument = 0, slot = 0; argument < groups.size(); ++argument) {
      grouped[argument].resize(groups[argument]);
      for (size_t item = 0; item < grouped[argument].size(); ++item) visit(argument, item, slot++);
    }
  };
  for_each_input([&](size_t argument, size_t item, size_t slot) {
    if (!inputs[slot].is_bare) grouped[argument][item] = types[slot];
  });
  infer_attrs(node, grouped);
  // Fractions first, so that `Add(1, 0.5)` is a sum of floats.
  for (const bool fractions : {true, false}) {
    for_each_input([&](size_t argument, size_t item, size_t slot) {
      if (!inputs[slot].is_bare || is_floating(inputs[slot].dtype) != fractions) return;
      types[slot] = grouped[argument][item] = bare_type(node, node.op->inputs[argument], item, types[slot]);
      infer_attrs(node, grouped);
    });
  }
  return types;
}

void check_attrs_present(const Node& node) {
  for (const AttrDef& definition : node.op->attrs) {
    if (node.find_attr(definition.name) == nullptr) {
      fail("{} needs the attribute '{}'", node.op->name, definition.name);
    }
  }
}

DType own_type(const Tensor& values) {
  if (values.dtype() == DType::float64) return DType::float32;
  if (values.dtype() != DType::int64) return values.dtype();
  const auto fits = [](int64_t value) { return std::in_range<int32_t>(value); };
  return std::ranges::all_of(values.values<int64_t>(), fits) ? DType::int32 : DType::int64;
}

Tensor bare_as(const Tensor& values, DType dtype) {
  dtype = without_reference(dtype);
  if (values.dtype() == dtype) return values;
  if (values.size() == 0) return Tensor::zeros(dtype, values.dims());
  const auto is_number = [](DType type) { return is_floating(type) || is_integer(type); };
  if (is_number(values.dtype()) && is_number(dtype)) {
    Tensor converted = cast(values, dtype);
    if (is_floating(dtype) || to_doubles(converted) == to_doubles(values)) return converted;
  }
  fail("{} cannot be of type {}", format_values(values, 8), to_string(dtype));
}

AttrValue coerce_attr(const Op& op, std::string_view name, const AttrValue& value) {
  if (name == output_shapes_attr) {
    return mapped(value.list(),
                  [&](const AttrValue& item) { return coerce_to_kind(AttrValue::Kind::shape, item); });
  }
  if (name.starts_with('_') || !op.has_signature()) return value;
  const AttrDef* definition = op.find_attr(name);
  if (definition == nullptr) {
    const std::vector<std::string> names = mapped(op.attrs, &AttrDef::name);
    throw Error(fmt::format("{} has no attribute '{}'", op.name, name), did_you_mean(name, names));
  }
  if (!definition->is_list || value.kind() == AttrValue::Kind::placeholder) {
    return coerce_item(op, *definition, value);
  }
  if (value.kind() != AttrValue::Kind::list) {
    fail("attribute '{}' of {} is a list, not {}", name, op.name, to_string(value));
  }
  return mapped(value.list(), [&](const AttrValue& item) { return coerce_item(op, *definition, item); });
}

bool follows_from_inputs(const Op& op, std::string_view attr) {
  return std::ranges::any_of(op.inputs, [&](const ArgDef& argument) {
    return argument.type_attr == attr || argument.number_attr == attr || argument.type_list_attr == attr;
  });
}

}  // namespace graft
