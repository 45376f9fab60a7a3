#include <algorithm>

#include "engine/interpreter/executor.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

using StepKind = PlanStep::Kind;

std::shared_ptr<Resource> resource_in(const EdgeValue& value) {
  if (value.tensor.dtype() != DType::resource) return nullptr;
  return std::dynamic_pointer_cast<Resource>(value.tensor.object());
}

/// A failure ends TensorFlow's whole run, so nothing hides it. What the interpreter lacks does not matter
/// to a node that is dead anyway.
int blocking_strength(const EdgeValue& value) {
  if (value.is_live()) return 0;
  if (value.state == EdgeValue::State::dead) return 2;
  return value.is_failure() ? 3 : 1;
}

bool has_references(const std::vector<ArgDef>& arguments) {
  return std::ranges::any_of(arguments, &ArgDef::is_reference);
}

}  // namespace

EdgeValue EdgeValue::lost_to_exception(std::string_view place) {
  const auto lost = [&](bool is_unsupported, std::string_view message) {
    return lost_to(
        std::make_shared<RunProblem>(RunProblem{is_unsupported, fmt::format("{}: {}", place, message)}));
  };
  try {
    throw;
  } catch (const Unsupported& error) {
    return lost(true, error.what());
  } catch (const Error& error) {
    return lost(false, error.what());
  } catch (const std::bad_alloc&) {
    return lost(true, "out of memory");
  } catch (const std::length_error&) {
    return lost(true, "out of memory");
  }
}

Tensor EdgeValue::read() const {
  if (state != State::reference) return tensor;
  const std::shared_ptr<Resource> resource = resource_in(*this);
  if (resource->unknown_because) throw Unsupported(resource->unknown_because->message);
  return resource->read();
}

Activation::Activation(Executor& executor, const Plan& plan, const std::string& function, EdgeValues given)
    : executor_(executor),
      plan_(plan),
      function_(function),
      given_(std::move(given)),
      slots_(plan.last_use.size()) {}

EdgeValues Activation::run() {
  run_steps(plan_.frames.front(), true);
  EdgeValues fetched;
  fetched.reserve(plan_.fetched.size());
  for (const Slot slot : plan_.fetched) fetched.push_back(slot == no_index ? EdgeValue{} : slots_[slot]);
  return fetched;
}

const EdgeValue* Activation::run_steps(const PlanFrame& frame, bool is_first_iteration) {
  const bool is_loop = frame.parent != no_index;
  for (const uint32_t index : frame.order) {
    const PlanStep& step = plan_.steps[index];
    try {
      run_step(step, is_first_iteration);
    } catch (const std::exception&) {
      const EdgeValue lost = EdgeValue::lost_to_exception(place_of(step));
      mark_unknown_written_resources(step, lost);
      fill(step, lost);
    }
    for (Slot slot = step.first_output; is_loop && slot < step.end_of_slots(); ++slot) {
      if (slots_[slot].is_failure()) return &slots_[slot];
    }
    release(index);
  }
  return nullptr;
}

void Activation::run_step(const PlanStep& step, bool is_first_iteration) {
  if (step.kind == StepKind::frame) return run_frame(step);
  if (step.kind == StepKind::merge) return run_merge(step);
  if (step.kind == StepKind::enter && !is_first_iteration &&
      !plan_.node(step).attr("is_constant").boolean()) {
    return fill(step, {});
  }
  if (const EdgeValue* cause = blocker(step)) {
    // An Exit keeps what an earlier iteration gave it.
    if (step.kind == StepKind::exit && cause->state == EdgeValue::State::dead) return;
    mark_unknown_written_resources(step, *cause);
    return fill(step, EdgeValue(*cause));
  }
  if (step.has_token) slots_[step.token()] = EdgeValue::of({});
  switch (step.kind) {
    case StepKind::kernel: run_kernel(step); break;
    case StepKind::switch_: run_switch(step); break;
    case StepKind::feed: output(step, 0) = given_[step.index]; break;
    case StepKind::argument:
      if (step.index >= given_.size() || function_.empty()) fail("there is no such argument");
      output(step, 0) = given_[step.index];
      break;
    case StepKind::call:
    case StepKind::conditional:
    case StepKind::while_: run_functions(step); break;
    default:
      // On a CPU these share the variable's memory, so a reference stays one.
      for (uint32_t port = 0; port < step.output_count; ++port) output(step, port) = input(step, port);
  }
  if (executor_.options.observer) observe(step);
}

const EdgeValue* Activation::blocker(const PlanStep& step) const {
  const bool runs_functions =
      step.kind == StepKind::call || step.kind == StepKind::conditional || step.kind == StepKind::while_;
  const std::span<const Slot> reads = plan_.all_reads(step);
  const EdgeValue* strongest = nullptr;
  for (size_t i = 0; i < reads.size(); ++i) {
    const EdgeValue& value = slots_[reads[i]];
    if (value.is_live()) continue;
    if (value.state == EdgeValue::State::dead && step.kind == StepKind::trigger) continue;
    // These take unknown data as it is: a function may not need it, and a Switch still has a dead side.
    const bool may_be_unknown =
        runs_functions ? i < step.input_count : step.kind == StepKind::switch_ && i != 1;
    if (may_be_unknown && value.problem && value.problem->is_unsupported) continue;
    if (strongest == nullptr || blocking_strength(value) > blocking_strength(*strongest)) strongest = &value;
  }
  return strongest;
}

void Activation::run_switch(const PlanStep& step) {
  const Tensor selector = input(step, 1).read();
  if (selector.rank() != 0) fail("the predicate must be a scalar, not {}", describe_type(selector));
  const int64_t asked = selector.dtype() == DType::boolean ? selector.item<bool>() : to_integer(selector);
  const int64_t taken = asked < 0 || asked >= step.output_count ? int64_t{step.output_count} - 1 : asked;
  report(step, {&selector, 1}, {});
  const EdgeValue* value = &input(step, 0);
  for (const Slot control : plan_.controls(step)) {
    if (slots_[control].problem) value = &slots_[control];
  }
  for (uint32_t port = 0; port < step.output_count; ++port)
    output(step, port) = port == taken ? *value : EdgeValue{};
  if (step.has_token && value->problem) slots_[step.token()] = *value;
}

void Activation::run_merge(const PlanStep& step) {
  const EdgeValue* lost = nullptr;
  for (const Slot slot : plan_.all_reads(step)) {
    if (slots_[slot].problem && (lost == nullptr || slots_[slot].is_failure())) lost = &slots_[slot];
  }
  const std::span<const Slot> inputs = plan_.inputs(step);
  const auto arrived =
      std::ranges::find_if(inputs, [&](Slot slot) { return slots_[slot].state != EdgeValue::State::dead; });
  if (lost != nullptr && (lost->is_failure() || arrived != inputs.end())) return fill(step, *lost);
  if (arrived == inputs.end()) return fill(step, {});
  output(step, 0) = slots_[*arrived];
  output(step, 1) = EdgeValue::of(Tensor::scalar(static_cast<int32_t>(arrived - inputs.begin())));
  if (step.has_token) slots_[step.token()] = EdgeValue::of({});
  if (executor_.options.observer) observe(step);
}

void Activation::run_frame(const PlanStep& step) {
  const PlanFrame& frame = plan_.frames[step.index];
  for (const uint32_t exit : frame.exits) fill(plan_.steps[exit], {});
  EdgeValue rest;
  try {
    const RunBudget::Level level(executor_.budget);
    rest = iterate(frame);
  } catch (const Unsupported&) {
    rest = EdgeValue::lost_to_exception(place_of(step));
  }
  for (const uint32_t next : frame.next_iterations) fill(plan_.steps[next], {});
  if (!rest.problem) return;
  for (const uint32_t exit : frame.exits) {
    if (rest.is_failure() || !output(plan_.steps[exit], 0).is_live()) fill(plan_.steps[exit], rest);
  }
}

EdgeValue Activation::iterate(const PlanFrame& frame) {
  for (bool is_first = true;; is_first = false) {
    if (const EdgeValue* failure = run_steps(frame, is_first)) return *failure;
    EdgeValue unknown;
    bool goes_on = false;
    for (const uint32_t next : frame.next_iterations) {
      const EdgeValue& value = output(plan_.steps[next], 0);
      goes_on = goes_on || value.is_live();
      if (value.problem) unknown = value;
    }
    if (!goes_on) return unknown;
    executor_.budget.spend_step();
  }
}

void Activation::run_kernel(const PlanStep& step) {
  const Node& node = plan_.node(step);
  const bool takes_references = has_references(node.op->inputs);
  Tensors inputs;
  inputs.reserve(step.input_count);
  for (uint32_t slot = 0; slot < step.input_count; ++slot) {
    const EdgeValue& value = input(step, slot);
    const bool wants_reference = takes_references && is_reference(input_dtype(node, static_cast<int>(slot)));
    if (wants_reference && value.state != EdgeValue::State::reference)
      fail("input {} must be a variable", slot);
    const std::shared_ptr<Resource> resource = resource_in(value);
    if (resource && resource->unknown_because)
      return fill(step, EdgeValue::lost_to(resource->unknown_because));
    inputs.push_back(wants_reference ? value.tensor : value.read());
  }
  const auto& evaluate_pure = executor_.options.evaluate_pure;
  const bool is_pure = node.op->effect == Effect::none && !inputs.empty();
  Tensors outputs =
      is_pure && evaluate_pure ? evaluate_pure(node, inputs) : evaluate(node, inputs, &executor_.state);
  if (outputs.size() < step.output_count) unsupported("the kernel gave {} outputs", outputs.size());
  executor_.budget.note_allocated(outputs);
  report(step, inputs, outputs);
  const bool gives_references = has_references(node.op->outputs);
  for (uint32_t port = 0; port < step.output_count; ++port) {
    const bool refers = gives_references && is_reference(output_dtype(node, static_cast<int>(port)));
    output(step, port) = {refers ? EdgeValue::State::reference : EdgeValue::State::live,
                          std::move(outputs[port])};
  }
}

void Activation::run_functions(const PlanStep& step) {
  const Node& node = plan_.node(step);
  EdgeValues inputs;
  for (const Slot slot : plan_.inputs(step)) {
    inputs.push_back(slots_[slot].is_live() ? EdgeValue::of(slots_[slot].read()) : slots_[slot]);
  }
  if (step.kind == StepKind::conditional && inputs.front().is_live())
    report(step, {&inputs.front().tensor, 1}, {});
  const RunBudget::Level level(executor_.budget);
  const SessionState::CallScope scope(executor_.state, node);
  EdgeValues results = step.kind == StepKind::call ? executor_.run_call(node, std::move(inputs))
                       : step.kind == StepKind::conditional
                           ? executor_.run_conditional(node, std::move(inputs))
                           : executor_.run_while(node, std::move(inputs));
  const auto failure = std::ranges::find_if(results, &EdgeValue::is_failure);
  if (failure != results.end()) return fill(step, *failure);
  if (results.size() != step.output_count + 1) {
    fail("the function gives {} results instead of {}", results.size() - 1, step.output_count);
  }
  if (step.has_token && results.back().problem) slots_[step.token()] = results.back();
  for (uint32_t port = 0; port < step.output_count; ++port) output(step, port) = std::move(results[port]);
}

void Activation::mark_unknown_written_resources(const PlanStep& step, const EdgeValue& cause) {
  if (!cause.problem || cause.is_failure() || !executor_.may_write(plan_.node(step))) return;
  for (const Slot slot : plan_.inputs(step)) {
    const std::shared_ptr<Resource> resource = resource_in(slots_[slot]);
    if (resource && !resource->unknown_because) resource->unknown_because = cause.problem;
  }
}

void Activation::fill(const PlanStep& step, const EdgeValue& value) {
  std::fill(slots_.begin() + step.first_output, slots_.begin() + step.end_of_slots(), value);
}

void Activation::observe(const PlanStep& step) {
  if (step.kind == StepKind::feed && output_count(plan_.node(step)).value_or(0) != 1) return;
  // Most nodes have one plain output, which needs no copy.
  if (step.output_count == 1 && output(step, 0).state != EdgeValue::State::reference)
    return executor_.options.observer(function_, step.id, {&output(step, 0).tensor, 1});
  Tensors outputs;
  for (uint32_t port = 0; port < step.output_count; ++port) {
    const EdgeValue& value = output(step, port);
    const bool refers = value.state == EdgeValue::State::reference;
    const bool is_hidden =
        refers && (resource_in(value)->unknown_because || !resource_in(value)->is_readable());
    outputs.push_back(is_hidden ? Tensor() : value.read());
  }
  executor_.options.observer(function_, step.id, outputs);
}

void Activation::report(const PlanStep& step, std::span<const Tensor> inputs,
                        std::span<const Tensor> outputs) const {
  if (executor_.options.on_step) executor_.options.on_step(function_, *plan_.graph, step.id, inputs, outputs);
}

void Activation::release(uint32_t index) {
  const PlanStep& step = plan_.steps[index];
  for (const Slot slot : plan_.all_reads(step)) {
    if (plan_.last_use[slot] == index) slots_[slot] = {};
  }
  for (Slot slot = step.first_output; slot < step.end_of_slots(); ++slot) {
    if (plan_.last_use[slot] == index) slots_[slot] = {};
  }
}

std::string Activation::place_of(const PlanStep& step) const {
  const Node& node = plan_.node(step);
  if (step.kind == StepKind::frame) return fmt::format("loop '{}'", node.attr("frame_name").text());
  if (node.op->has(Trait::placeholder))
    return fmt::format("input '{}'", executor_.options.input_label(node.name));
  const std::string place = fmt::format("node '{}' ({})", node.name, node.op->name);
  return function_.empty() ? place : fmt::format("{} in function '{}'", place, function_);
}

}  // namespace graft
