#include "engine/notation/statement_builder.h"

#include <algorithm>
#include <map>

#include "engine/base/hash.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

bool is_written_constant(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::literal || syntax.kind == Syntax::Kind::list ||
         syntax.is_call("Const") || syntax.is_call("random") ||
         (syntax.kind == Syntax::Kind::constant && syntax.operands[0].is_name("_"));
}

bool holds_only_values(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::literal ||
         (syntax.kind == Syntax::Kind::list && std::ranges::all_of(syntax.operands, holds_only_values));
}

}  // namespace

const Op& resolve_op(const Word& name, std::span<const std::string> custom_ops) {
  if (const Op* op = find_op(name.text)) return *op;
  if (std::ranges::count(custom_ops, name.text) > 0) return op_named(name.text);
  std::vector<std::string> known = op_names();
  known.insert(known.end(), custom_ops.begin(), custom_ops.end());
  const std::string nearest = did_you_mean(name.text, known);
  fail_at(name.span, fmt::format("unknown op '{}'", name.text),
          nearest.empty() ? "list a custom op under 'ops:', or give its signature with --op-defs" : nearest);
}

const std::string* explicit_name(const Syntax& call) {
  const Syntax* name = call.keyword("name");
  const Op* op = name != nullptr ? find_op(call.words[0].text) : nullptr;
  return name == nullptr || (op != nullptr && op->find_attr("name") != nullptr) ? nullptr : name->string();
}

Port StatementBuilder::add(const Assignment& statement) {
  if (statement.port) fail_at(statement.span, "a graph names whole nodes, not their outputs");
  // So that `expect` gets the same values by repeating a statement of `given`.
  next_seed_ = hash_bytes(statement.target.text);
  const Port port = tensor(statement.value, statement.target.text);
  if (!statement.target.text.empty()) tensors_[statement.target.text] = port;
  return port;
}

Port StatementBuilder::tensor_named(const std::string& name) const {
  const TensorName tensor = parse_tensor_name(name);
  const auto found = tensors_.find(tensor.node);
  if (found == tensors_.end()) return graph_.tensor_named(name);
  if (tensor.port == 0) return found->second;
  return graph_.tensor_named(to_string(TensorName{graph_.name(found->second.node), tensor.port}));
}

void StatementBuilder::close_loops() {
  for (const auto& [use, name] : loops_) graph_.set_input(use.node, use.slot, reference(*name));
}

Port StatementBuilder::tensor(const Syntax& syntax, const std::string& name) {
  using Kind = Syntax::Kind;
  if (syntax.kind == Kind::name) return reference(syntax);
  if (syntax.kind == Kind::port) return output(syntax, name);
  if (is_written_constant(syntax)) return blaming(syntax.span, [&] { return constant(syntax, name); });
  if (syntax.kind == Kind::call && syntax.words.size() == 1) {
    const Word& callee = syntax.words[0];
    return operation(options_.lenient ? op_named(callee.text) : resolve_op(callee, options_.custom_ops),
                     syntax, name);
  }
  if (const auto op = op_of_arithmetic(syntax); !op.empty()) return operation(op_named(op), syntax, name);
  fail_at(syntax.span, "a graph cannot hold this", "expected an op, a name, a constant or one of + - * /");
}

Port StatementBuilder::reference(const Syntax& syntax) {
  if (const auto found = tensors_.find(syntax.text); found != tensors_.end()) return found->second;
  const bool is_declared = declared_.contains(syntax.text);
  if (const std::optional<NodeId> id = graph_.find(syntax.text); id && is_declared) return {*id};
  if (syntax.text == "_")
    fail_at(syntax.span, "a graph cannot hold '_'", "'const _' stands for any constant");
  if (!options_.lenient || is_declared) {
    std::vector<std::string> names(declared_.begin(), declared_.end());
    std::ranges::sort(names);
    const std::string nearest = is_declared ? "" : did_you_mean(syntax.text, names);
    fail_at(syntax.span, fmt::format("'{}' is not defined", syntax.text),
            nearest.empty() ? fmt::format("an input is written {} = Placeholder(dtype=float32, shape=[2, 3])",
                                          syntax.text)
                            : nearest);
  }
  const NodeId id = insert(make_node("", "Placeholder", {{"dtype", DType::float32}}), syntax, syntax.text);
  untyped_[id];
  return tensors_[syntax.text] = {id};
}

Port StatementBuilder::output(const Syntax& syntax, const std::string& name) {
  const NodeId id = tensor(syntax.operands[0], name).node;
  const std::optional<int> count = output_count(graph_.node(id));
  if (count && syntax.port >= *count) {
    fail_at(syntax.span, fmt::format("{} has {}", graph_.node(id).op->name, counted(*count, "output")));
  }
  return {id, syntax.port};
}

Port StatementBuilder::constant(const Syntax& syntax, const std::string& name) {
  std::optional<WrittenConstant> value;
  Node node = make_node("", "Const", {{"dtype", DType::int32}});
  if (syntax.kind != Syntax::Kind::constant) {
    value.emplace(syntax, next_seed_);
    const Syntax* inner = syntax.keyword("value");
    if (syntax.is_call("random") || (inner != nullptr && inner->is_call("random"))) ++next_seed_;
    node = make_const("", value->as(value->dtype()));
  }
  set_keywords(node, syntax);
  const NodeId id = insert(std::move(node), syntax, name);
  if (!value) open_types_[{id}] = graph_.dtype({id});
  if (value && !value->is_typed()) untyped_[id] = std::move(value);
  return {id};
}

Port StatementBuilder::operation(const Op& op, const Syntax& syntax, const std::string& name) {
  const Inputs inputs = inputs_of(op, syntax);
  Node node{.name = "", .op = &op};
  set_keywords(node, syntax);
  const Attrs written = node.attrs;
  blaming(syntax.span, [&] { settle(node, inputs); });
  const NodeId id = insert(std::move(node), syntax, name, inputs.ports);
  if (std::ranges::any_of(inputs.ports, [&](Port port) { return open_types_.contains(port); }))
    leave_types_open(id, written);
  for (const auto& [slot, source] : inputs.loops)
    loops_.emplace_back(Use{id, static_cast<uint32_t>(slot)}, source);
  return {id};
}

StatementBuilder::Inputs StatementBuilder::inputs_of(const Op& op, const Syntax& syntax) {
  Inputs inputs;
  const auto add_input = [&](const Syntax& input) {
    const bool closes_loop = op.flow == Flow::merge && input.kind == Syntax::Kind::name &&
                             declared_.contains(input.text) && !tensors_.contains(input.text) &&
                             !graph_.find(input.text);
    if (closes_loop) inputs.loops.emplace_back(inputs.ports.size(), &input);
    inputs.ports.push_back(closes_loop ? Port{} : tensor(input));
    if (!closes_loop && output_count(graph_.node(inputs.ports.back().node)) == 0) {
      fail_at(input.span, "this node has no output", "a control input is written ^name");
    }
  };
  const auto is_data = [](const Syntax& operand) { return operand.kind != Syntax::Kind::control; };
  const auto count = static_cast<size_t>(std::ranges::count_if(syntax.operands, is_data));
  for (const Syntax& operand : syntax.operands) {
    if (!is_data(operand)) continue;
    const bool is_list = operand.kind == Syntax::Kind::list &&
                         (takes_list_at(op, inputs.written.size(), count) || !holds_only_values(operand));
    inputs.written.push_back(is_list ? static_cast<int>(operand.operands.size()) : single_input);
    for (const Syntax& input : is_list ? std::span(operand.operands) : std::span(&operand, 1))
      add_input(input);
  }
  return inputs;
}

void StatementBuilder::settle(Node& node, const Inputs& inputs) {
  std::vector<InputType> types = mapped(inputs.ports, [&](Port port) { return type_of(port); });
  const std::vector<DType> settled = settle_types(node, group_inputs(*node.op, inputs.written), types);
  for (size_t slot = 0; slot < settled.size(); ++slot) {
    const Port port = inputs.ports[slot];
    fix_type(port.node, settled[slot]);
    if (const InputType type = type_of(port);
        !type.is_bare && without_reference(type.dtype) != without_reference(settled[slot])) {
      fail("'{}' cannot be both {} and {}", graph_.name(port), to_string(type.dtype),
           to_string(settled[slot]));
    }
  }
  check_attrs_present(node);
  output_count(node);
}

void StatementBuilder::leave_types_open(NodeId id, const Attrs& written) {
  const Node guessed = graph_.node(id);
  std::map<std::string, bool> is_open;
  size_t slot = 0;
  for (const ArgDef& argument : guessed.op->inputs) {
    const std::string& attr = argument.type_list_attr.empty() ? argument.type_attr : argument.type_list_attr;
    AttrValue::List types;
    for (int item = 0; item < argument_length(guessed, argument); ++item, ++slot) {
      const bool is_guess = open_types_.contains(graph_.input(id, slot)) && written.find(attr) == nullptr;
      types.push_back(is_guess ? any_type() : input_dtype(guessed, static_cast<int>(slot)));
      if (!argument.type_attr.empty()) is_open.try_emplace(attr, true).first->second &= is_guess;
    }
    if (!argument.type_list_attr.empty()) graph_.set_attr(id, attr, std::move(types));
  }
  for (const auto& [attr, open] : is_open) {
    if (open) graph_.set_attr(id, attr, any_type());
  }
  for (int port = 0; port < output_count(guessed).value_or(0); ++port) {
    if (graph_.dtype({id, port}) == DType::invalid) open_types_[{id, port}] = output_dtype(guessed, port);
  }
}

InputType StatementBuilder::type_of(Port port) const {
  if (const auto open = open_types_.find(port); open != open_types_.end()) return {open->second, true};
  const DType dtype = port.node == no_node ? DType::invalid : graph_.dtype(port);
  if (dtype != DType::invalid) return {dtype, untyped_.contains(port.node)};
  // Nothing says what a custom op gives, so its own T is the best guess.
  const AttrValue* own = port.node == no_node ? nullptr : graph_.node(port.node).attrs.find("T");
  return {own != nullptr && own->kind() == AttrValue::Kind::dtype ? own->dtype() : DType::float32, true};
}

void StatementBuilder::fix_type(NodeId id, DType dtype) {
  const auto untyped = untyped_.extract(id);
  if (untyped.empty()) return;
  graph_.set_attr(id, "dtype", dtype);
  if (untyped.mapped()) graph_.set_attr(id, "value", untyped.mapped()->as(dtype));
}

void StatementBuilder::set_keywords(Node& node, const Syntax& call) const {
  for (const Syntax& keyword : call.keywords) {
    blaming(keyword.span, [&] {
      const bool is_attr = node.op->find_attr(keyword.text) != nullptr;
      if (keyword.text.empty()) fail("a graph spells its attributes out; '**' is for replacements");
      if (keyword.text == "device" && !is_attr) {
        node.device = written_attr(keyword.operands[0]).text();
      } else if (keyword.text == "name" && !is_attr) {
        node.name = written_attr(keyword.operands[0]).text();
      } else if (!call.is_call("random") && !(node.is("Const") && describes_constant(keyword.text))) {
        node.attrs.set(keyword.text, coerce_attr(*node.op, keyword.text, written_attr(keyword.operands[0])));
      }
    });
  }
}

NodeId StatementBuilder::insert(Node node, const Syntax& syntax, const std::string& name,
                                std::span<const Port> inputs) {
  std::vector<NodeId> controls;
  for (const Syntax& operand : syntax.operands) {
    if (operand.kind == Syntax::Kind::control) controls.push_back(reference(operand.operands[0]).node);
  }
  if (node.name.empty()) node.name = name;
  while (node.name.empty()) {
    const int count = nameless_count_[node.op->name]++;
    const std::string candidate =
        legal_node_name(node.op->name) + (count == 0 ? "" : fmt::format("_{}", count));
    if (!declared_.contains(candidate) && !graph_.find(candidate)) node.name = candidate;
  }
  const NodeId id = blaming(syntax.span, [&] { return graph_.add(std::move(node), inputs); });
  for (const NodeId control : controls) graph_.add_control(control, id);
  return id;
}

}  // namespace graft
