#pragma once

#include <map>
#include <memory>

#include "engine/interpreter/budget.h"
#include "engine/interpreter/instances.h"
#include "engine/interpreter/plan.h"
#include "engine/interpreter/state.h"

namespace graft {

/// What travels along an edge.
struct EdgeValue {
  enum class State : uint8_t {
    /// Also what a slot holds before it is written.
    dead,
    live,
    /// `tensor` is the handle of a reference variable, to be read by the op that computes with it.
    reference,
    /// `problem` says why there is no value.
    lost,
  };

  State state = State::dead;
  Tensor tensor{};
  std::shared_ptr<const RunProblem> problem{};

  static EdgeValue of(Tensor tensor) { return {State::live, std::move(tensor)}; }
  static EdgeValue lost_to(std::shared_ptr<const RunProblem> problem) {
    return {State::lost, {}, std::move(problem)};
  }
  /// From the exception that is being handled, with `place` in front.
  static EdgeValue lost_to_exception(std::string_view place);

  bool is_live() const { return state == State::live || state == State::reference; }
  bool is_failure() const { return problem && !problem->is_unsupported; }
  /// Of a live value; a reference is read now.
  Tensor read() const;
};

using EdgeValues = std::vector<EdgeValue>;

/// What all the runs of a session share.
class Executor {
 public:
  Executor(const Model& source, SessionOptions session_options);

  /// Runs a function. Its results are followed by the token of the nodes that must run.
  EdgeValues call(const Function& function, EdgeValues arguments);
  /// Each takes the node's inputs, and gives what `call` gives.
  EdgeValues run_call(const Node& node, EdgeValues inputs);
  EdgeValues run_conditional(const Node& node, EdgeValues inputs);
  EdgeValues run_while(const Node& node, EdgeValues inputs);

  /// Whether the node, or any function that it runs, might change state.
  bool may_write(const Node& node);

  const Model& model;
  const SessionOptions options;
  SessionState state;
  RunBudget budget;

 private:
  const Plan& plan_of(const Function& function);

  FunctionInstances instances_;
  std::map<const Function*, Plan> function_plans_;
  std::map<std::string, bool> writing_functions_;
};

/// One run of one graph: the main graph, or a function's body.
class Activation {
 public:
  /// `given` holds the feeds or the arguments. `function` is empty for the main graph.
  Activation(Executor& executor, const Plan& plan, const std::string& function, EdgeValues given);

  /// By fetch of the plan.
  EdgeValues run();

 private:
  /// One iteration of a frame, or all of the root. In a loop, stops at a failure and returns it.
  const EdgeValue* run_steps(const PlanFrame& frame, bool is_first_iteration);
  void run_step(const PlanStep& step, bool is_first_iteration);
  void run_frame(const PlanStep& step);
  /// Returns what the Exits that gave nothing are left with.
  EdgeValue iterate(const PlanFrame& frame);
  void run_merge(const PlanStep& step);
  void run_switch(const PlanStep& step);
  void run_kernel(const PlanStep& step);
  void run_functions(const PlanStep& step);

  /// The input that keeps the step from running, or null.
  const EdgeValue* blocker(const PlanStep& step) const;
  void mark_unknown_written_resources(const PlanStep& step, const EdgeValue& cause);
  /// Sets all the step's outputs and its token.
  void fill(const PlanStep& step, const EdgeValue& value);
  void observe(const PlanStep& step);
  void report(const PlanStep& step, std::span<const Tensor> inputs, std::span<const Tensor> outputs) const;
  void release(uint32_t index);
  std::string place_of(const PlanStep& step) const;

  const EdgeValue& input(const PlanStep& step, size_t slot) const { return slots_[plan_.inputs(step)[slot]]; }
  EdgeValue& output(const PlanStep& step, size_t port) { return slots_[step.first_output + port]; }

  Executor& executor_;
  const Plan& plan_;
  const std::string& function_;
  EdgeValues given_;
  EdgeValues slots_;
};

}  // namespace graft
