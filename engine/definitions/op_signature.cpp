#include "engine/definitions/op_signature.h"

#include <algorithm>
#include <array>
#include <set>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/definitions/body.h"
#include "engine/notation/literals.h"
#include "engine/notation/node_typing.h"
#include "engine/ops/traits.h"

// There is no type inference here. The body is built for sample nodes, one for each type, and the signature
// says what was seen: which types build, and what the outputs then are.

namespace graft {
namespace {

using AttrKind = AttrValue::Kind;

/// In the order they are tried. Errors are reported for the first.
constexpr std::array tried_types{DType::float32, DType::float64, DType::float16,   DType::bfloat16,
                                 DType::int32,   DType::int64,   DType::int16,     DType::int8,
                                 DType::uint8,   DType::uint16,  DType::uint32,    DType::uint64,
                                 DType::boolean, DType::string,  DType::complex64, DType::complex128};

/// Errors of graph notation leave the remedy unsaid, where it does not know that it is in a definition.
Error with_hints(const Error& error) {
  std::vector<Diagnostic> problems = error.diagnostics();
  for (Diagnostic& problem : problems) {
    const auto is_named = [&](DType dtype) {
      return problem.message.find(to_string(dtype)) != std::string::npos;
    };
    if (!problem.hint.empty()) continue;
    problem.hint =
        std::ranges::any_of(tried_types, is_named)
            ? "Cast(a, DstT=T) gives a tensor the inputs' type; inputs of several types need --op-defs"
            : "an op takes inputs by position and attributes by name, and its outputs count from 0";
  }
  return Error(std::move(problems));
}

/// A node for which the body builds.
struct SampleNode {
  Node node;
  DefinitionBody body;

  DType output_type(size_t port) const { return body.graph.dtype(body.outputs[port]); }
};

std::optional<SampleNode> try_sample(const Definition& definition, const Node& node) {
  try {
    return SampleNode{node, build_body(definition, node)};
  } catch (const Error&) {
    return std::nullopt;
  }
}

Node with_attr(Node node, const std::string& name, AttrValue value) {
  node.attrs.set(name, std::move(value));
  return node;
}

AttrDef attr_with_default(const Syntax& keyword) {
  const std::string hint = "a default is a number, a bool, a text, a type, or a list of one of these";
  AttrValue value;
  try {
    value = written_attr(keyword.operands[0]);
  } catch (const Error&) {
    fail_at(keyword.span, fmt::format("'{}' cannot have this default", keyword.text), hint);
  }
  AttrDef attr{.name = keyword.text, .kind = value.kind(), .is_list = value.kind() == AttrKind::list};
  if (attr.is_list) {
    const std::vector<AttrKind> kinds = mapped(value.list(), &AttrValue::kind);
    // Reals come after integers among the kinds, so [1, 0.5] is a list of reals.
    attr.kind = kinds.empty() ? AttrKind::integer : std::ranges::max(kinds);
  }
  if (attr.kind == AttrKind::none || attr.kind > AttrKind::shape)
    fail_at(keyword.span, fmt::format("'{}' cannot have this default", keyword.text), hint);
  attr.default_value = std::move(value);
  return attr;
}

bool holds_unknown(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::unknown || std::ranges::any_of(syntax.operands, holds_unknown);
}

void set_default(Op& op, const Syntax& keyword) {
  if (op.find_attr(keyword.text)->kind != AttrKind::shape && holds_unknown(keyword)) {
    fail_at(keyword.span, fmt::format("'{}' cannot have this default", keyword.text),
            "'?' is a dimension of a shape, as in shape([?, 3]); give a value");
  }
  const AttrValue value =
      blaming(keyword.span, [&] { return coerce_attr(op, keyword.text, written_attr(keyword.operands[0])); });
  AttrDef& attr = *std::ranges::find(op.attrs, keyword.text, &AttrDef::name);
  attr.default_value = value;
}

/// Whether the body would build if only this input were a float, as for a table and its indices.
bool builds_with_one_float(const Definition& definition, size_t input) {
  Op op = definition.op;
  op.inputs[input] = {op.inputs[input].name, DType::float32};
  return try_sample(definition, {"", &op, {{"T", DType::int32}}}).has_value();
}

/// A body such as `x + Shape(x)` builds for int32, but by accident.
bool mixes_types(const Definition& definition, const std::vector<SampleNode>& samples) {
  const DType first = samples[0].node.attr("T").dtype();
  if (first == DType::float32 || first == DType::boolean || first == DType::string) return false;
  for (size_t input = 0; input < definition.inputs.size() && definition.inputs.size() > 1; ++input) {
    if (builds_with_one_float(definition, input)) return true;
  }
  return samples.size() == 1;
}

std::vector<SampleNode> samples_by_type(const Definition& definition) {
  Node node{"", &definition.op, {{"T", tried_types[0]}}};
  // A default such as 2.0 would pass for an integer, which the attribute's other values do not.
  for (const AttrDef& attr : definition.op.attrs) {
    if (attr.kind == AttrKind::real && !attr.is_list) node.attrs.set(attr.name, 0.5F);
  }
  std::vector<SampleNode> samples;
  for (const DType dtype : tried_types) {
    if (auto sample = try_sample(definition, with_attr(node, "T", dtype)))
      samples.push_back(std::move(*sample));
  }
  // This fails, with what is wrong for the usual type.
  if (samples.empty() || mixes_types(definition, samples)) build_body(definition, node);
  return samples;
}

/// Other values of the attributes on which the number or the types of the outputs could depend.
void add_samples_by_attr(const Definition& definition, std::vector<SampleNode>& samples) {
  const Node usual = samples[0].node;
  for (const AttrDef& attr : definition.op.attrs) {
    if (attr.is_list || !attr.default_value) continue;
    AttrValue::List others;
    if (attr.kind == AttrKind::integer)
      others = {attr.default_value->integer() ^ 1, attr.default_value->integer() ^ 2};
    if (attr.kind == AttrKind::dtype) others.assign(tried_types.begin(), tried_types.end());
    for (const AttrValue& value : others) {
      if (auto sample = try_sample(definition, with_attr(usual, attr.name, value)))
        samples.push_back(std::move(*sample));
    }
  }
}

/// After the statement, the list's items or the last op's own outputs, where those have names.
std::vector<std::string> output_names(const Assignment& last, const DefinitionBody& body) {
  const size_t count = body.outputs.size();
  const auto name_of = [](const Syntax& syntax) {
    return syntax.kind == Syntax::Kind::name ? syntax.text : "";
  };
  std::vector<std::string> names = {last.target.text.empty() ? name_of(last.value) : last.target.text};
  if (last.value.kind == Syntax::Kind::list && (count > 1 || last.target.text.empty())) {
    names = mapped(last.value.operands, name_of);
  } else if (count > 1) {
    names = mapped(body.graph.node(body.outputs[0].node).op->outputs, &ArgDef::name);
  }
  const std::set<std::string> distinct(names.begin(), names.end());
  if (names.size() == count && distinct.size() == count && !distinct.contains("")) return names;
  names.resize(count);
  for (size_t port = 0; port < count; ++port)
    names[port] = count == 1 ? "output" : fmt::format("output_{}", port);
  return names;
}

ArgDef output_argument(std::string name, size_t port, const std::vector<SampleNode>& samples) {
  for (const AttrDef& attr : samples[0].node.op->attrs) {
    const auto follows = [&](const SampleNode& sample) {
      return sample.node.attr(attr.name) == AttrValue(sample.output_type(port));
    };
    if (std::ranges::all_of(samples, follows)) return {.name = std::move(name), .type_attr = attr.name};
  }
  const DType dtype = samples[0].output_type(port);
  if (std::ranges::all_of(samples,
                          [&](const SampleNode& sample) { return sample.output_type(port) == dtype; }))
    return {std::move(name), dtype};
  throw Error(fmt::format("the type of output {} is neither T, nor an attribute, nor fixed", port),
              "give the op's signature with --op-defs");
}

DefinitionBody derive_signature(Definition& definition, const Syntax& heading) {
  Op& op = definition.op;
  op.attrs = {{.name = "T", .kind = AttrKind::dtype}};
  for (const Syntax& parameter : heading.operands) {
    definition.inputs.push_back({parameter.text, parameter.span});
    op.inputs.push_back({.name = parameter.text, .type_attr = "T"});
  }
  if (op.inputs.empty())
    fail_at(heading.span, fmt::format("{} has no input", op.name),
            "a parameter without a default is an input");
  for (const Syntax& keyword : heading.keywords) {
    op.attrs.push_back(attr_with_default(keyword));
    set_default(op, keyword);
  }
  std::vector<SampleNode> samples = samples_by_type(definition);
  op.attrs[0].allowed = mapped(samples, [](const SampleNode& sample) { return sample.node.attr("T"); });
  add_samples_by_attr(definition, samples);
  const Assignment& last = definition.statements.back();
  const std::vector<std::string> names = output_names(last, samples[0].body);
  if (std::ranges::any_of(
          samples, [&](const SampleNode& sample) { return sample.body.outputs.size() != names.size(); })) {
    fail_at(last.span, "the number of outputs depends on an attribute",
            "list them, as in [n:0, n:1], or give the op's signature with --op-defs");
  }
  for (size_t port = 0; port < names.size(); ++port)
    op.outputs.push_back(blaming(last.span, [&] { return output_argument(names[port], port, samples); }));
  return std::move(samples[0].body);
}

void fit_inputs(Definition& definition, const Syntax& heading) {
  const Op& op = definition.op;
  const std::string hint = fmt::format("its signature is {}", describe_inputs(op));
  for (const Syntax& parameter : heading.operands) {
    if (op.find_attr(parameter.text) != nullptr) continue;
    const auto named = std::ranges::find(op.inputs, parameter.text, &ArgDef::name);
    if (named != op.inputs.end() && named - op.inputs.begin() != std::ssize(definition.inputs))
      fail_at(parameter.span, fmt::format("{} takes '{}' at another place", op.name, parameter.text), hint);
    definition.inputs.push_back({parameter.text, parameter.span});
  }
  if (definition.inputs.size() != op.inputs.size()) {
    fail_at(heading.span,
            fmt::format("{} takes {}, not {}", op.name, counted(std::ssize(op.inputs), "input"),
                        definition.inputs.size()),
            hint);
  }
}

void fit_defaults(Op& op, const Syntax& heading, const Op& stated) {
  for (const Syntax& keyword : heading.keywords) {
    const AttrDef* attr = stated.find_attr(keyword.text);
    if (attr == nullptr) {
      const std::vector<std::string> names = mapped(op.attrs, &AttrDef::name);
      fail_at(keyword.span, fmt::format("the signature of {} has no attribute '{}'", op.name, keyword.text),
              names.empty() ? "it has none" : "it has " + list_some(names));
    }
    set_default(op, keyword);
    if (!attr->default_value || attr->default_value == op.find_attr(keyword.text)->default_value) continue;
    fail_at(keyword.span,
            fmt::format("in the signature of {}, '{}' has the default {}", op.name, keyword.text,
                        to_string(*attr->default_value)),
            "write that one, or none");
  }
}

/// Values to try for an attribute of a stated signature, the likeliest first.
AttrValue::List sample_values(const AttrDef& attr) {
  AttrValue::List values = attr.allowed;
  if (values.empty() && attr.kind == AttrKind::dtype) values.assign(tried_types.begin(), tried_types.end());
  if (attr.default_value && (attr.is_list || attr.kind != AttrKind::dtype)) return {*attr.default_value};
  if (values.empty()) {
    switch (attr.kind) {
      case AttrKind::integer: values = {std::clamp<int64_t>(attr.minimum.value_or(2), 2, 64)}; break;
      case AttrKind::real: values = {1.0F}; break;
      case AttrKind::boolean: values = {false}; break;
      case AttrKind::text: values = {"", "VALID", "NHWC"}; break;
      case AttrKind::shape: values = {Shape{1}}; break;
      default: values = {AttrPlaceholder{attr.name}};
    }
  }
  std::ranges::stable_partition(values,
                                [](const AttrValue& value) { return value == AttrValue(DType::float32); });
  if (!attr.is_list) return values;
  const auto length = static_cast<size_t>(std::clamp<int64_t>(attr.minimum.value_or(2), 2, 64));
  return mapped(values, [&](const AttrValue& value) { return AttrValue(AttrValue::List(length, value)); });
}

/// The definition need not cover all that the signature allows, but it must cover something.
DefinitionBody first_fitting_body(const Definition& definition) {
  constexpr int most_samples = 1024;
  const std::vector<AttrValue::List> values = mapped(definition.op.attrs, sample_values);
  std::vector<Diagnostic> first_problems;
  for (size_t sample = 0; sample < most_samples; ++sample) {
    Node node{"", &definition.op};
    size_t rest = sample;
    for (size_t attr = 0; attr < values.size(); rest /= values[attr++].size())
      node.attrs.set(definition.op.attrs[attr].name, values[attr][rest % values[attr].size()]);
    if (rest > 0) break;
    try {
      DefinitionBody body = build_body(definition, node);
      blaming(definition.statements.back().span, [&] { check_outputs(body, node); });
      return body;
    } catch (const Error& error) {
      if (first_problems.empty()) first_problems = error.diagnostics();
    }
  }
  throw Error(std::move(first_problems));
}

DefinitionBody fit_signature(Definition& definition, const Syntax& heading, const Op& stated) {
  if (stated.stateful || takes_state(stated)) {
    fail_at(heading.span, fmt::format("the signature of {} says that it has state", stated.name),
            "only an op whose outputs follow from its inputs can be defined");
  }
  definition.op = stated;
  definition.has_stated_signature = true;
  fit_inputs(definition, heading);
  fit_defaults(definition.op, heading, stated);
  return first_fitting_body(definition);
}

/// Notes the parameters that are attributes, and gives the heading with their names as the op has them.
Syntax take_attrs(Definition& definition, Syntax heading, const Op* stated) {
  for (std::vector<Syntax>* parameters : {&heading.operands, &heading.keywords}) {
    for (Syntax& parameter : *parameters) {
      const std::string name = parameter.text.substr(parameter.text.starts_with('_') ? 1 : 0);
      if (parameters == &heading.operands && (stated == nullptr || stated->find_attr(name) == nullptr))
        continue;
      definition.attrs.push_back({parameter.text, parameter.span});
      parameter.text = name;
    }
  }
  return heading;
}

}  // namespace

void settle_signature(Definition& definition, const Syntax& written, const Op* stated) {
  const Syntax heading = take_attrs(definition, written, stated);
  DefinitionBody body;
  try {
    body = stated != nullptr ? fit_signature(definition, heading, *stated)
                             : derive_signature(definition, heading);
  } catch (const Error& error) {
    throw with_hints(error);
  }
  definition.op.origin = Op::Origin::taught;
  definition.op.effect = Effect::none;
  for (const NodeId id : body.graph.nodes()) {
    const Op& inner = *body.graph.node(id).op;
    const Definition* used = definition_of(inner);
    definition.op.rounding = std::max(definition.op.rounding, inner.rounding);
    definition.size += used != nullptr ? used->size : 1;
    definition.depth = std::max(definition.depth, used != nullptr ? used->depth + 1 : 1);
  }
}

}  // namespace graft
