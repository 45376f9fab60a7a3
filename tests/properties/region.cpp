#include "tests/properties/region.h"

#include <algorithm>
#include <array>

namespace graft::testing {
namespace {

/// Groups the inputs by argument: a list takes all that the other arguments leave.
std::vector<std::vector<DType>> argument_types(const Graph& graph, const Op& op,
                                               const std::vector<Port>& ports) {
  std::vector<std::vector<DType>> types;
  auto next = ports.begin();
  for (const ArgDef& argument : op.inputs) {
    std::vector<DType>& own = types.emplace_back();
    const size_t count = argument.is_list() ? ports.size() + 1 - op.inputs.size() : 1;
    while (own.size() < count) own.push_back(graph.dtype(*next++));
  }
  return types;
}

Guarded second_output(Guarded first) {
  first.port.index = 1;
  return first;
}

}  // namespace

void Region::grow(size_t most_statements) {
  constexpr std::array plain = {&Region::arithmetic,    &Region::arithmetic,   &Region::layer,
                                &Region::rearrangement, &Region::forwarding,   &Region::forwarding,
                                &Region::stray,         &Region::read_weights, &Region::touch_state};
  constexpr std::array nested = {&Region::conditional,
                                 &Region::conditional,
                                 &Region::loop,
                                 &Region::call,
                                 &Region::functional_conditional,
                                 &Region::functional_loop};
  for (size_t left = depth_ == 0 && !pivot_ ? most_statements : draft_.below(most_statements + 1); left > 0;
       --left) {
    if (draft_.statements_left-- <= 0) return;
    // Orderings are lost most easily where reads and writes follow each other closely.
    while (has_state() && draft_.chance(35)) touch_state();
    const bool nests = depth_ < 3 && draft_.chance(30);
    (this->*(nests ? nested[draft_.below(nested.size())] : plain[draft_.below(plain.size())]))();
  }
}

Guarded Region::add(std::string_view op, const Inputs& inputs, Attrs attrs, const Inputs& controls) {
  // Rules single out the nodes that inlining leaves by their names.
  const std::string stem =
      op == "NoOp" && draft_.chance(50) ? "Func/input_control_node/_" : std::string(op) + "_";
  Node node = make_node(stem + std::to_string(draft_.names++), op, std::move(attrs));
  if (draft_.chance(5) && op != "VarHandleOp" && op != "VariableV2") node.device = "/device:CPU:0";
  std::vector<Port> ports;
  for (const Guarded& input : inputs) ports.push_back(input.port);
  infer_attrs(node, argument_types(graph_, *node.op, ports));
  Guarded added{{graph_.add(std::move(node), ports)}};
  for (const Guarded& control : controls) graph_.add_control(control.port.node, added.port.node);
  for (const Inputs* sources : {&inputs, &controls}) {
    for (const Guarded& source : *sources) {
      added.guard.insert(source.guard.begin(), source.guard.end());
      added.is_exact = added.is_exact && source.is_exact;
    }
  }
  return added;
}

Guarded Region::compute(std::string_view op, const Inputs& inputs, Attrs attrs) {
  Inputs controls;
  if (pivot_ && (inputs.empty() ? in_loop_ || draft_.chance(70) : draft_.chance(10)))
    controls.push_back(*pivot_);
  while (draft_.chance(12)) controls.push_back(pick(anchors_));
  if (!inputs.empty() && draft_.chance(15)) {
    const Guarded twin = add(op, inputs, attrs, draft_.chance(70) ? controls : Inputs());
    anchors_.push_back(twin);
    constexpr std::array give_matrices = {"Neg",       "AddV2",          "Mul", "Maximum", "MatMul",
                                          "Transpose", "ReadVariableOp", "If"};
    if (std::ranges::count(give_matrices, op) > 0) values_.push_back(twin);
  }
  return anchors_.emplace_back(add(op, inputs, std::move(attrs), controls));
}

Guarded Region::constant(const Tensor& tensor) {
  return compute("Const", {}, {{"dtype", tensor.dtype()}, {"value", tensor}});
}

Guarded Region::float_constant(const Dims& dims) {
  constexpr std::array choices = {0.0F, 1.0F, 1.0F, -1.0F, 0.5F, -0.25F, 0.7F, -0.0F};
  std::vector<float> values(element_count(dims), choices[draft_.below(choices.size())]);
  if (draft_.chance(60)) std::ranges::generate(values, [&] { return choices[draft_.below(choices.size())]; });
  return constant(Tensor::of(dims, values));
}

Guarded Region::pick(const Inputs& pool) {
  const Guard present = pivot_ ? pivot_->guard : Guard();
  std::vector<const Guarded*> usable;
  for (const Guarded& candidate : pool) {
    if (candidate.is_exact && std::ranges::includes(present, candidate.guard)) usable.push_back(&candidate);
  }
  // Recent tensors are favoured, so that chains grow long.
  const size_t reach = draft_.chance(60) ? std::min<size_t>(usable.size(), 2) : usable.size();
  return *usable[usable.size() - 1 - draft_.below(reach)];
}

Guarded Region::value() {
  return draft_.chance(15) ? values_.emplace_back(float_constant({2, 2})) : pick(values_);
}

Guarded Region::predicate() {
  if (draft_.chance(15)) predicates_.push_back(constant(Tensor::scalar(draft_.chance(50))));
  if (draft_.chance(15))
    predicates_.push_back(compute(draft_.chance(50) ? "LogicalNot" : "Identity", {pick(predicates_)}));
  if (draft_.chance(25)) {
    const Guarded total = compute("Sum", {value(), constant(Tensor::of<int32_t>({2}, {0, 1}))});
    predicates_.push_back(compute("Less", {total, constant(Tensor::scalar(0.137F))}));
  }
  return pick(predicates_);
}

Guarded Region::tied(const Guarded& result) {
  Inputs controls = effects_;
  if (pivot_ && result.guard != pivot_->guard) controls.push_back(*pivot_);
  if (controls.empty() && draft_.chance(70)) return result;
  if (!controls.empty() && draft_.chance(40)) controls = {add("NoOp", {}, {}, controls)};
  return add("Identity", {result}, {}, controls);
}

void Region::arithmetic() {
  constexpr std::array unary = {"Neg", "Neg", "Relu", "Tanh", "Abs", "Sin", "ZerosLike", "Sigmoid"};
  constexpr std::array binary = {"AddV2", "Add", "Sub", "Mul", "Mul", "Maximum", "AddN"};
  if (draft_.chance(35)) return values_.push_back(compute(unary[draft_.below(unary.size())], {value()}));
  if (draft_.chance(10)) return values_.push_back(compute("SelectV2", {predicate(), value(), value()}));
  const std::string_view op = binary[draft_.below(binary.size())];
  Inputs operands = {value(),
                     op != "AddN" && draft_.chance(40) ? float_constant(Dims(draft_.below(2), 2)) : value()};
  if (draft_.chance(30)) std::swap(operands[0], operands[1]);
  values_.push_back(compute(op, operands));
  // Loops would otherwise run values up to infinity, where nothing can be compared.
  if (in_loop_ || depth_ > 1) values_.back() = compute("Tanh", {values_.back()});
}

void Region::layer() {
  const auto keep = [&](const Guarded& result) { return values_.emplace_back(result); };
  Guarded x =
      keep(compute("MatMul", {value(), float_constant({2, 2})}, {{"transpose_b", draft_.chance(30)}}));
  if (draft_.chance(70)) x = keep(compute(draft_.chance(70) ? "BiasAdd" : "AddV2", {x, float_constant({2})}));
  if (draft_.chance(40))
    x = keep(compute("AddV2", {keep(compute("Mul", {x, float_constant({2})})), float_constant({2})}));
  if (draft_.chance(60)) keep(compute("Relu", {x}));
}

void Region::rearrangement() {
  const auto integers = [&](const std::vector<int32_t>& values) {
    return constant(Tensor::of({std::ssize(values)}, values));
  };
  const auto axis = [&] { return constant(Tensor::scalar(static_cast<int32_t>(draft_.below(2)))); };
  Guarded x = value();
  switch (draft_.below(6)) {
    case 0: do { x = compute("Transpose", {x, draft_.chance(70) ? integers({1, 0}) : integers({0, 1})});
      } while (draft_.chance(50));
      break;
    case 1:
      x = compute("Reshape", {compute("Reshape", {x, integers({-1})}), compute("Shape", {value()})});
      break;
    case 2: x = compute("Fill", {compute("Shape", {x}), float_constant({})}); break;
    case 3:
      x = compute("Cast", {x}, {{"DstT", draft_.chance(50) ? DType::float64 : DType::float32}});
      x = compute("Cast", {x}, {{"DstT", DType::float32}});
      break;
    case 4: {
      const Guarded halves = compute("Unpack", {x}, {{"num", 2}});
      x = compute("Pack", {compute("Identity", {second_output(halves)}), halves});
      break;
    }
    default: {
      const Guarded along = axis();
      const Guarded halves = compute("Split", {along, x}, {{"num_split", 2}});
      x = compute("ConcatV2",
                  {draft_.chance(50) ? halves : second_output(halves), second_output(halves), along});
    }
  }
  values_.push_back(x);
}

void Region::forwarding() {
  constexpr std::array forwarders = {"Identity", "Identity", "Identity", "StopGradient", "Snapshot"};
  if (draft_.chance(25)) {
    Inputs controls = {pick(anchors_)};
    while (draft_.chance(50)) controls.push_back(pick(anchors_));
    const Guarded gate = anchors_.emplace_back(add("NoOp", {}, {}, controls));
    values_.push_back(add(draft_.chance(50) ? "Identity" : "Neg", {value()}, {}, {gate}));
  } else if (draft_.chance(25)) {
    const Guarded both = compute("IdentityN", {value(), value()});
    values_.insert(values_.end(), {both, second_output(both)});
  } else {
    values_.push_back(compute(forwarders[draft_.below(forwarders.size())], {value()}));
  }
}

/// Uses tensors of any branch, as only hand-made graphs do.
void Region::stray() {
  const auto any = [&](const Inputs& pool) { return pool[draft_.below(pool.size())]; };
  const Guarded a = any(values_);
  const Guarded b = any(values_);
  const bool exclusive = std::ranges::any_of(
      a.guard, [&](const auto& test) { return b.guard.contains({test.first, !test.second}); });
  if (exclusive && !in_loop_) {
    const Guarded merged = add("Merge", {a, b}, {}, draft_.chance(30) ? Inputs{any(anchors_)} : Inputs());
    values_.push_back({merged.port, {}, false});
    anchors_.push_back(values_.back());
  } else if (draft_.chance(10) && !in_loop_) {
    const Guarded trigger = add("ControlTrigger", {}, {}, {any(anchors_)});
    values_.push_back(add("Neg", {a}, {}, {{trigger.port}}));
  } else if (draft_.chance(40)) {
    values_.push_back(add("Mul", {a, b}));
  } else if (draft_.chance(50)) {
    const Guarded both = add("IdentityN", {a, b});
    values_.push_back(draft_.chance(50) ? both : second_output(both));
  } else {
    values_.push_back(add("Const", {},
                          {{"dtype", DType::float32}, {"value", Tensor::zeros(DType::float32, {2, 2})}},
                          {any(anchors_)}));
  }
}

void Region::read_weights() {
  if (&graph_ == &draft_.model.graph && !in_loop_ && draft_.chance(20)) {
    const Attrs seeded = {{"dtype", DType::float32}, {"seed", ++draft_.names}};
    return values_.push_back(add("RandomUniform", {constant(Tensor::of<int32_t>({2}, {2, 2}))}, seeded));
  }
  const Guarded handle = draft_.chance(20) ? compute("Identity", {weights_}) : weights_;
  const Attrs typed = {{"dtype", DType::float32}};
  values_.push_back(draft_.chance(70) ? compute("ReadVariableOp", {handle}, typed)
                                      : compute("ResourceGather",
                                                {handle, constant(Tensor::of<int32_t>({2}, {1, 0}))}, typed));
}

void Region::assertion() {
  const Guarded holds = compute("LogicalOr", {predicate(), predicate()});
  effects_.push_back(add("Assert", {holds, value()}, {}, pivot_ ? Inputs{*pivot_} : Inputs()));
}

/// A tensor that shares the reference variable's memory, and may have been made long before it is used.
Guarded Region::reference_alias() {
  if (aliases_.empty()) aliases_ = {*reference_};
  if (draft_.chance(30))
    aliases_.push_back(add(draft_.chance(70) ? "Identity" : "StopGradient", {pick(aliases_)}));
  if (pivot_ && draft_.chance(50)) {
    const auto [test, side] = *pivot_->guard.begin();
    Guarded switched = add("Switch", {pick(aliases_), {test, pivot_->guard}}, {}, {*pivot_});
    switched.port.index = side ? 1 : 0;
    aliases_.push_back(switched);
  }
  return pick(aliases_);
}

void Region::touch_state() {
  if (!has_state()) return draft_.has_assertions ? assertion() : arithmetic();
  const bool by_reference = !counter_ || (reference_ && draft_.chance(40));
  const bool writes = draft_.chance(55);
  Inputs controls = writes || effects_.empty() ? effects_ : Inputs{effects_.front()};
  if (pivot_) controls.push_back(*pivot_);
  if (!controls.empty() && draft_.chance(30)) controls = {add("NoOp", {}, {}, controls)};
  if (writes) {
    const std::string op =
        std::string(draft_.chance(50) ? "Assign" : "AssignAdd") + (by_reference ? "" : "VariableOp");
    effects_ = {add(op, {by_reference ? *reference_ : *counter_, value()}, {}, controls)};
    return;
  }
  const Guarded read = by_reference
                           ? add("Neg", {reference_alias()}, {}, controls)
                           : add("ReadVariableOp", {*counter_}, {{"dtype", DType::float32}}, controls);
  effects_.push_back(values_.emplace_back(read));
}

}  // namespace graft::testing
