#include <array>

#include "tests/properties/region.h"

namespace graft::testing {
namespace {

Guarded output_of(Guarded node, int index) {
  node.port.index = index;
  return node;
}

Guarded side_of(const Guarded& switch_node, Port predicate, bool side) {
  Guarded taken = output_of(switch_node, side ? 1 : 0);
  taken.guard.emplace(predicate, side);
  return taken;
}

AttrValue two_floats() { return AttrValue::list_of(std::vector{DType::float32, DType::float32}); }

}  // namespace

void Region::conditional() {
  const Guarded test = predicate();
  const Guarded pivots = compute("Switch", {test, test});
  const Guarded data = compute("Switch", {value(), test});
  const std::optional<Guarded> outer_pivot = pivot_;
  const Inputs outer_effects = effects_;
  std::array<Inputs, 2> results;
  bool has_effects = false;
  ++depth_;
  for (const bool side : {false, true}) {
    pivot_ = add("Identity", {side_of(pivots, test.port, side)}, {},
                 outer_pivot ? Inputs{*outer_pivot} : Inputs());
    anchors_.push_back(*pivot_);
    values_.push_back(side_of(data, test.port, side));
    effects_ = outer_effects;
    grow(3);
    has_effects = has_effects || effects_.size() != outer_effects.size() ||
                  (!effects_.empty() && effects_[0].port != outer_effects[0].port);
    for (Inputs& merged : results) merged.push_back(tied(value()));
  }
  --depth_;
  pivot_ = outer_pivot;
  effects_ = outer_effects;
  for (const Inputs& merged : results) {
    const Guarded merge =
        values_.emplace_back(Guarded{add("Merge", merged).port, pivot_ ? pivot_->guard : Guard()});
    anchors_.push_back(merge);
    if (has_effects) effects_ = {merge};
  }
  if (draft_.chance(15)) {
    const Guarded which = compute("Cast", {output_of(values_.back(), 1)}, {{"DstT", DType::float32}});
    values_.push_back(compute("AddV2", {value(), which}));
  }
}

void Region::loop() {
  const std::string frame = "frame" + std::to_string(draft_.names++);
  // A loop's inputs must be all live or all dead, and are there before any of it starts.
  const auto enter = [&](const Guarded& outer, bool is_constant) -> Guarded {
    const Attrs attrs = {{"frame_name", frame}, {"is_constant", is_constant}, {"parallel_iterations", 1}};
    return {add("Enter", {tied(outer)}, attrs).port};
  };
  Region body(draft_, graph_, depth_ + 1);
  body.in_loop_ = true;
  body.weights_ = enter(weights_, true);
  if (counter_) body.counter_ = enter(*counter_, true);
  body.values_ = {enter(value(), true)};
  body.predicates_ = {enter(predicate(), true)};
  Inputs merges;
  for (const Guarded& initial : {constant(Tensor::scalar(0)), value(), value()}) {
    const Guarded entered = enter(initial, false);
    merges.push_back(body.add("Merge", {entered, entered}));
  }
  body.pivot_ = body.anchors_.emplace_back(merges[0]);
  const Guarded bound = body.constant(Tensor::scalar(static_cast<int32_t>(draft_.below(4))));
  const Guarded goes_on = body.add("LoopCond", {body.add("Less", {merges[0], bound})});
  Inputs exits;
  Inputs variables;
  for (const Guarded& merge : merges) {
    const Guarded switched = body.add("Switch", {merge, goes_on});
    exits.push_back({body.add("Exit", {switched}).port, pivot_ ? pivot_->guard : Guard()});
    variables.push_back(body.add("Identity", {side_of(switched, goes_on.port, true)}));
  }
  body.pivot_ = variables[0];
  body.anchors_ = variables;
  body.values_.insert(body.values_.end(), {variables[1], variables[2]});
  // The first value carries the order of side effects from one iteration to the next.
  if (counter_) body.effects_ = {variables[1]};
  body.grow(4);
  const Inputs next = {body.add("AddV2", {variables[0], body.constant(Tensor::scalar(1))}),
                       body.tied(body.value()), body.tied(body.value())};
  for (size_t i = 0; i < next.size(); ++i)
    graph_.set_input(merges[i].port.node, 1, body.add("NextIteration", {next[i]}).port);
  values_.insert(values_.end(), {exits[1], exits[2]});
  anchors_.push_back(exits[draft_.below(exits.size())]);
  if (counter_) effects_ = {exits[1]};
}

Function& Region::new_function() {
  const std::string name = "function" + std::to_string(draft_.names++);
  return draft_.model.functions[name] = Function::named(name);
}

Region Region::function_region(Function& function, const std::vector<DType>& leading) {
  Region body(draft_, function.body, depth_ + 1);
  const auto argument = [&](DType dtype) -> Guarded {
    return {{function.add_argument("arg" + std::to_string(function.arguments.size()), dtype)}};
  };
  for (const DType dtype : leading) {
    const Guarded added = body.anchors_.emplace_back(argument(dtype));
    if (dtype == DType::float32) body.values_.push_back(added);
  }
  body.predicates_ = {argument(DType::boolean)};
  body.weights_ = argument(DType::resource);
  if (counter_) body.counter_ = argument(DType::resource);
  function.stateful = true;
  return body;
}

Region::Inputs Region::with_shared_arguments(Inputs leading) {
  leading.insert(leading.end(), {predicate(), weights_});
  if (counter_) leading.push_back(*counter_);
  return leading;
}

void Region::finish_function(Function& function, const Inputs& results) {
  for (const Guarded& result : results) {
    function.add_result("result" + std::to_string(function.results.size()), graph_.dtype(result.port),
                        result.port);
  }
  for (const Guarded& effect : effects_) graph_.add_control(effect.port.node, function.control_sink);
}

std::string Region::random_function() {
  Function& function = new_function();
  Region body = function_region(function, {DType::float32, DType::float32});
  body.grow(4);
  body.finish_function(function, {body.value(), body.value()});
  return function.name;
}

void Region::add_caller(std::string_view op, const Inputs& inputs, Attrs attrs, bool is_stateful) {
  Inputs controls = is_stateful ? effects_ : Inputs();
  if (pivot_ && is_stateful) controls.push_back(*pivot_);
  const Guarded caller =
      is_stateful ? add(op, inputs, std::move(attrs), controls) : compute(op, inputs, std::move(attrs));
  if (is_stateful) effects_ = {caller};
  values_.insert(values_.end(), {caller, output_of(caller, 1)});
}

void Region::call() {
  const Attrs attrs = {{"f", FunctionRef{random_function()}}, {"Tout", two_floats()}};
  do {
    add_caller("StatefulPartitionedCall", with_shared_arguments({value(), value()}), attrs,
               counter_.has_value());
  } while (draft_.chance(25));
}

void Region::functional_conditional() {
  const Attrs attrs = {{"then_branch", FunctionRef{random_function()}},
                       {"else_branch", FunctionRef{random_function()}},
                       {"Tout", two_floats()}};
  do {
    add_caller("If", with_shared_arguments({predicate(), value(), value()}), attrs, counter_.has_value());
  } while (draft_.chance(25));
}

void Region::functional_loop() {
  const std::vector<DType> leading = {DType::float32, DType::float32, DType::int32};
  Function& condition = new_function();
  Region test = function_region(condition, leading);
  const Guarded bound = test.constant(Tensor::scalar(static_cast<int32_t>(draft_.below(4))));
  test.finish_function(condition, {test.compute("Less", {{{condition.arguments[2]}}, bound})});

  Function& function = new_function();
  Region body = function_region(function, leading);
  body.grow(4);
  const Guarded count = body.add("AddV2", {{{function.arguments[2]}}, body.constant(Tensor::scalar(1))});
  body.finish_function(function, body.with_shared_arguments({body.value(), body.value(), count}));
  add_caller("While", with_shared_arguments({value(), value(), constant(Tensor::scalar(0))}),
             {{"cond", FunctionRef{condition.name}},
              {"body", FunctionRef{function.name}},
              {"parallel_iterations", 1}},
             counter_.has_value());
}

}  // namespace graft::testing
