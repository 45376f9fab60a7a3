#include "engine/rule_tests/pattern_outline.h"

#include <algorithm>
#include <array>

#include "engine/base/vectors.h"
#include "engine/interpreter/kernel.h"
#include "engine/notation/node_typing.h"

namespace graft {
namespace {

/// The commonest first.
constexpr std::array outlined_types{DType::float32, DType::int32,   DType::int64,   DType::boolean,
                                    DType::string,  DType::float64, DType::float16, DType::bfloat16,
                                    DType::uint8,   DType::int8,    DType::int16,   DType::uint16,
                                    DType::uint32,  DType::uint64};

/// Types that are yet to be chosen, in classes that must be equal.
class OpenTypes {
 public:
  /// An empty `allowed` allows all.
  size_t add(const AttrValue::List& allowed = {}) {
    std::vector<DType>& types = allowed_.emplace_back(outlined_types.begin(), outlined_types.end());
    std::erase_if(types, [&](DType type) {
      return !allowed.empty() && std::ranges::count(allowed, AttrValue(type)) == 0;
    });
    classes_.push_back(classes_.size());
    return classes_.back();
  }

  void equate(size_t a, size_t b) {
    const auto [kept, merged] = std::minmax({classes_[a], classes_[b]});
    if (kept == merged) return;
    std::erase_if(allowed_[kept],
                  [&](DType type) { return std::ranges::count(allowed_[merged], type) == 0; });
    std::ranges::replace(classes_, merged, kept);
  }

  DType choose(size_t type, Choices& choices) const {
    const std::vector<DType>& allowed = allowed_[classes_[type]];
    if (allowed.empty()) fail("no type suits all of the pattern's ops");
    if (allowed.size() == 1) return allowed[0];
    const Choices::Key key{"type", classes_[type]};
    Random random = choices.stream(key);
    if (choices.is_plain(key) || random.one_in(3)) return allowed[0];
    return allowed[random.below(std::min<int64_t>(std::ssize(allowed), random.one_in(2) ? 7 : 14))];
  }

 private:
  std::vector<size_t> classes_;
  std::vector<std::vector<DType>> allowed_;
};

/// For a pattern that takes any op.
const std::vector<const Op*>& pure_ops() {
  static const std::vector<const Op*> ops = [] {
    std::vector<const Op*> all =
        mapped(kernel_names(), [](const std::string& name) { return &op_named(name); });
    std::erase_if(all, [](const Op* op) { return op->effect != Effect::none || op->flow != Flow::none; });
    return all;
  }();
  return ops;
}

bool takes_indices(const Op& op, const ArgDef& argument) {
  const AttrDef* attr = op.find_attr(argument.type_attr);
  if (attr == nullptr) return is_integer(argument.type);
  // Bitwise ops take all integers as their data.
  return !attr->allowed.empty() && (attr->name != "T" || attr->allowed.size() <= 2) &&
         std::ranges::all_of(attr->allowed, is_integer, &AttrValue::dtype);
}

class Outliner {
 public:
  explicit Outliner(Choices& choices) : choices_(choices) {}

  PatternOutline build(const Pattern& pattern) && {
    for (const NodePattern& part : pattern.nodes) add_part(part);
    for (size_t i = 0; i < outline_.leaves.size(); ++i)
      outline_.leaves[i].dtype = types_.choose(leaf_types_[i], choices_);
    for (size_t i = 0; i < outline_.parts.size(); ++i) settle(i);
    return std::move(outline_);
  }

 private:
  using Operand = PatternOutline::Operand;
  struct PartTypes {
    std::map<std::string, size_t> attrs{};
    std::vector<size_t> operands{};
    std::vector<int> groups{};
  };

  void add_part(const NodePattern& wanted) {
    const size_t place = outline_.parts.size();
    const std::vector<const Op*>& ops = wanted.ops.empty() ? pure_ops() : wanted.ops;
    const Op& op = *(ops.size() == 1 ? ops[0] : choices_.stream({"op", place}).pick(ops));
    if (!op.has_signature()) fail("the pattern names no known op");
    outline_.parts.push_back({{"", &op}});
    part_types_.emplace_back();
    add_type_attrs(wanted, op);
    part_types_.back().groups = group_inputs(op, add_operands(wanted.inputs, std::ssize(op.inputs)));
    constrain_operands(op);
    if (wanted.slot != no_slot)
      bound_.try_emplace(wanted.slot, std::vector{Operand{.part = static_cast<int>(place)}});
  }

  void add_type_attrs(const NodePattern& wanted, const Op& op) {
    std::map<std::string, size_t>& attrs = part_types_.back().attrs;
    for (const AttrDef& attr : op.attrs) {
      if (attr.kind == AttrValue::Kind::dtype && !attr.is_list) attrs[attr.name] = types_.add(attr.allowed);
    }
    for (const auto& [name, term] : wanted.attrs) {
      if (!attrs.contains(name)) continue;
      if (const auto* dtype = std::get_if<DType>(&term.literal))
        types_.equate(attrs[name], types_.add({*dtype}));
      if (term.slot != no_slot)
        types_.equate(attrs[name], named_types_.try_emplace(term.slot, attrs[name]).first->second);
    }
  }

  /// Gives them as `group_inputs` wants them. A `...` stands for what is missing to `usual_count`, and for
  /// more where there is a list to take them.
  std::vector<int> add_operands(const std::vector<InputPattern>& inputs, int64_t usual_count) {
    PatternOutline::Part& part = outline_.parts.back();
    std::vector<int> written;
    for (const InputPattern& input : inputs) {
      if (input.kind == InputPattern::Kind::list) {
        written.push_back(static_cast<int>(add_operands(input.items, 1).size()));
        continue;
      }
      int64_t count = 1;
      if (input.kind == InputPattern::Kind::rest) {
        count = std::max<int64_t>(usual_count - std::ssize(inputs) + 1, 0);
        if (std::ranges::any_of(part.node.op->inputs, &ArgDef::is_list))
          count += choices_.stream({"count", outline_.leaves.size()}).below(3);
      }
      for (const Operand& operand : operands_for(input, count)) {
        part.operands.push_back(operand);
        written.push_back(single_input);
      }
    }
    return written;
  }

  std::vector<Operand> operands_for(const InputPattern& input, int64_t count) {
    if (input.kind == InputPattern::Kind::node) return {{.part = input.node, .port = input.port}};
    if (input.slot == no_slot) bound_.erase(no_slot);
    const auto [bound, is_new] = bound_.try_emplace(input.slot);
    for (int64_t i = 0; is_new && i < count; ++i) {
      bound->second.push_back({outline_.leaves.size()});
      outline_.leaves.push_back({&input});
      leaf_types_.push_back(types_.add());
    }
    for (const Operand& operand : bound->second) {
      if (operand.leaf && (input.constant || input.kind == InputPattern::Kind::number))
        outline_.leaves[*operand.leaf].is_constant = true;
    }
    return bound->second;
  }

  size_t type_of(const PartTypes& part, const ArgDef& argument) {
    if (!argument.type_attr.empty()) return part.attrs.at(argument.type_attr);
    return argument.type == DType::invalid ? types_.add() : types_.add({argument.type});
  }

  size_t type_of(const Operand& operand) {
    if (operand.leaf) return leaf_types_[*operand.leaf];
    const std::vector<ArgDef>& outputs = outline_.parts[operand.part].node.op->outputs;
    if (outputs.empty()) fail("the pattern reads a node without outputs");
    const PartTypes& producer = part_types_[operand.part];
    const ArgDef& output = outputs[std::min<size_t>(operand.port, outputs.size() - 1)];
    const bool is_forwarded =
        outline_.parts[operand.part].node.op->forwards_inputs && operand.port < std::ssize(producer.operands);
    return is_forwarded ? producer.operands[operand.port] : type_of(producer, output);
  }

  void constrain_operands(const Op& op) {
    PartTypes& types = part_types_.back();
    for (size_t argument = 0; argument < op.inputs.size(); ++argument) {
      for (int item = 0; item < types.groups[argument]; ++item) {
        const Operand& operand = outline_.parts.back().operands.at(types.operands.size());
        types.operands.push_back(type_of(operand));
        types_.equate(types.operands.back(), type_of(types, op.inputs[argument]));
        if (operand.leaf && takes_indices(op, op.inputs[argument]))
          outline_.leaves[*operand.leaf].is_index = true;
      }
    }
  }

  void settle(size_t place) {
    const PartTypes& types = part_types_[place];
    Node& node = outline_.parts[place].node;
    for (const auto& [name, type] : types.attrs) node.attrs.set(name, types_.choose(type, choices_));
    settle_types(node, types.groups, mapped(types.operands, [&](size_t type) {
                   return InputType{types_.choose(type, choices_)};
                 }));
  }

  Choices& choices_;
  PatternOutline outline_;
  OpenTypes types_;
  std::vector<size_t> leaf_types_;
  std::vector<PartTypes> part_types_;
  std::map<Slot, std::vector<Operand>> bound_;
  std::map<Slot, size_t> named_types_;
};

}  // namespace

PatternOutline outline_pattern(const Pattern& pattern, Choices& choices) {
  return Outliner(choices).build(pattern);
}

}  // namespace graft
