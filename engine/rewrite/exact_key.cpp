#include "engine/rewrite/exact_key.h"

#include "engine/rewrite/expressions/evaluator.h"

namespace graft {

void ExactKey::add(std::string_view text) {
  add(text.size());
  bytes_ += text;
}

void ExactKey::add(const Pattern& pattern) {
  add(pattern.nodes.size());
  for (const NodePattern& node : pattern.nodes) {
    add_each(node.ops);
    add(node.slot);
    add_each(node.inputs);
    add(node.attrs.size());
    for (const AttrPattern& attr : node.attrs) {
      add(std::string_view(attr.name));
      add(attr.value);
    }
  }
}

void ExactKey::add(const InputPattern& input) {
  add(input.kind);
  add(input.slot);
  add(input.constant);
  add(input.node);
  add(input.port);
  add(input.number);
  add_each(input.items);
  add(input.values.valid());
  if (!input.values.valid()) return;
  add_each(input.values.dims());
  add_each(input.values.values<double>());
}

void ExactKey::add(const Term& term) {
  add(term.kind);
  add(literal_value(term.literal));
  add(term.slot);
  add(term.port);
  add(std::string_view(term.text));
  add(term.op);
  add_each(term.operands);
  add_each(term.keywords);
}

void ExactKey::add(const Value& value) {
  const auto add_as = [&](char kind, auto content) {
    add(kind);
    add(content);
  };
  if (value.is_unknown()) return add('?');
  if (value.is<Value::None>()) return add('-');
  if (const auto* truth = value.get<bool>()) return add_as('b', *truth);
  if (const auto* whole = value.get<int64_t>()) return add_as('i', *whole);
  if (const auto* real = value.get<double>()) return add_as('r', *real);
  if (const auto* text = value.get<std::string>()) return add_as('t', std::string_view(*text));
  if (const auto* dtype = value.get<DType>()) return add_as('d', *dtype);
  if (const auto* node = value.get<Value::NodeRef>()) return add_as('n', node->id);
  if (const auto* attrs = value.get<Value::AttrsOf>()) return add_as('a', attrs->node.get());
  if (const auto* port = value.get<Port>()) {
    add_as('p', port->node);
    return add(port->index);
  }
  if (const auto* items = value.get<Value::List>()) {
    add('l');
    return add_each(*items);
  }
  is_whole_ = false;
}

}  // namespace graft
