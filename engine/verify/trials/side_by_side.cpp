#include "engine/verify/trials/side_by_side.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/trials/error_sizes.h"
#include "engine/verify/trials/orders.h"

namespace graft {
namespace {

using ResultKind = OutputResult::Kind;

/// Whether one run can bear on the next.
bool keeps_state(const ModelPair& pair, std::string Counterpart::* side) {
  return writes_state(pair.model(side), output_nodes(pair, side)) || draws_random_numbers(pair, side);
}

bool is_computed(const Fetched& fetched) { return fetched.outcome == Fetched::Outcome::computed; }

std::string describe_fetched(const Fetched& fetched) {
  if (fetched.outcome == Fetched::Outcome::dead) return "no value (a branch not taken)";
  if (is_computed(fetched) && !fetched.value.valid()) return "no error";
  return is_computed(fetched) ? describe_type(fetched.value) : fmt::format("an error ({})", fetched.problem);
}

bool is_saturated(const Tensor& tensor) {
  constexpr double margin = 1e-4;
  return std::ranges::none_of(to_doubles(tensor), [](double value) {
    return std::abs(value) > margin && std::abs(value) < 1 - margin;
  });
}

bool is_constant(const ModelPair& pair, const Counterpart& output) {
  return std::ranges::any_of(std::array{&Counterpart::reference, &Counterpart::result}, [&](auto side) {
    const Graph& graph = pair.model(side).graph;
    return graph.node(forwarded_source(graph, graph.tensor_named(output.*side)).node).is("Const");
  });
}

/// Attention over a long sequence grows with its square, and the budget is checked only between nodes.
void refuse_huge_output(const Node& node, std::span<const Tensor> inputs) {
  constexpr int64_t most_elements = 1 << 24;
  constexpr int64_t most_growth = 64;
  const int64_t largest_input = std::ranges::max(inputs, {}, &Tensor::size).size();
  if (largest_output(node, inputs).value_or(0) > std::max(most_elements, most_growth * largest_input))
    unsupported("its result would be too large");
}

bool broke_off(const Fetched& fetched) { return fetched.outcome > Fetched::Outcome::dead; }

OutputResult judge(const Fetched& expected, const Fetched& actual, const Tolerance& tolerance) {
  if (expected.outcome == Fetched::Outcome::failed) return {ResultKind::failed, expected.problem};
  for (const Fetched* side : {&expected, &actual}) {
    if (side->outcome != Fetched::Outcome::unsupported) continue;
    return {.kind = ResultKind::unsupported,
            .reason = side->problem,
            .is_one_sided = is_computed(expected) || is_computed(actual)};
  }
  if (expected.outcome != actual.outcome) {
    const Difference difference{
        .output = {}, .expected = describe_fetched(expected), .actual = describe_fetched(actual)};
    return {.kind = ResultKind::differed, .comparison = {.difference = difference, .is_exact = false}};
  }
  if (!is_computed(expected)) return {ResultKind::inconclusive, "it lies on a branch that no trial took"};
  if (!expected.value.valid() && !actual.value.valid()) return {};
  if (expected.value.object()) {
    return {ResultKind::unsupported,
            fmt::format("values of type {} cannot be compared", to_string(expected.value.dtype()))};
  }
  OutputResult result{.comparison = compare_tensors(expected.value, actual.value, tolerance),
                      .value = expected.value,
                      .outputs = {expected.value, actual.value}};
  if (result.comparison.difference) result.kind = ResultKind::differed;
  return result;
}

/// Takes back an agreement that proves nothing.
void question_agreement(OutputResult& result, const Tensor& cause, const Tensor& other_cause,
                        const Tolerance& tolerance) {
  if (result.value.size() == 0) {
    result.reason = "it was empty";
  } else if (!result.comparison.has_finite_value) {
    result.reason = "it held only NaN and infinities";
  } else if (cause.valid() && other_cause.valid() &&
             !compare_tensors(cause, other_cause, tolerance.rough()).difference) {
    // A flat softmax hides as much as a saturated one, so what went in is what counts, where both sides have
    // it.
    result.value = cause;
  } else if (cause.valid() && is_saturated(result.value)) {
    result.reason = "it was saturated, which hides what comes before it";
  }
  if (!result.reason.empty()) result.kind = ResultKind::inconclusive;
}

/// An activation with bounds shrinks a tensor's largest magnitude, but not the errors of the elements that
/// pass it. So a few of those may exceed a tolerance that all kept before it.
bool differs_only_by_bounds(const OutputResult& result, const SideRun& reference, const SideRun& candidate,
                            const Tolerance& tolerance) {
  const auto& [expected, actual] = result.outputs;
  if (!tolerance.is_estimate || !expected.valid() || !actual.valid()) return false;
  const Tensor cause = reference.log.before_bounds(expected);
  const Tensor other_cause = candidate.log.before_bounds(actual);
  if (!cause.valid() || !other_cause.valid() || compare_tensors(cause, other_cause, tolerance).difference)
    return false;
  ErrorSizes errors;
  errors.add(expected, actual);
  const std::optional<double> mean = errors.relative_mean();
  return mean && *mean <= tolerance.of_peak;
}

}  // namespace

Feeds feeds_for(const EntryPoint& entry, const Tensors& inputs, const Model& model,
                std::string Counterpart::* side) {
  Feeds feeds;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = entry.inputs[i].*side;
    if (inputs[i].valid() && !name.empty() && find_node_of(model.graph, name)) feeds[name] = inputs[i];
  }
  return feeds;
}

std::vector<std::string> fetches_for(const EntryPoint& entry, std::string Counterpart::* side) {
  return mapped(entry.outputs, [&](const Counterpart& output) { return output.*side; });
}

CalledModel called_by(const EntryPoint& entry, const Model& model, std::string Counterpart::* side) {
  const auto port_of = [&](const Counterpart& input) {
    return find_node_of(model.graph, input.*side) ? model.graph.tensor_named(input.*side) : Port{};
  };
  return {model, mapped(entry.inputs, port_of), find_nodes_of(model.graph, fetches_for(entry, side))};
}

std::vector<NodeId> output_nodes(const ModelPair& pair, std::string Counterpart::* side) {
  std::vector<NodeId> outputs;
  for (const EntryPoint& entry : pair.entry_points)
    std::ranges::copy(find_nodes_of(pair.model(side).graph, fetches_for(entry, side)),
                      std::back_inserter(outputs));
  return outputs;
}

bool draws_random_numbers(const ModelPair& pair, std::string Counterpart::* side) {
  return runs_any(pair.model(side), output_nodes(pair, side),
                  [](const Node& node) { return node.op->has(Trait::random); });
}

SideBySide::SideBySide(const ModelPair& pair, Tolerance tolerance, uint64_t seed, Effort* effort)
    : pair_(pair),
      tolerance_(tolerance),
      seed_(seed),
      effort_(effort),
      has_state_(keeps_state(pair, &Counterpart::reference) || keeps_state(pair, &Counterpart::result)) {
  // A node that is fed is not left out, though it does not run.
  for (Side& side : sides_) {
    for (const EntryPoint& entry : pair.entry_points) {
      for (const Port input : called_by(entry, pair.model(side.names), side.names).inputs) {
        if (input.node != no_node) side.coverage.note("", input.node, {});
      }
    }
  }
}

std::unique_ptr<Runner> SideBySide::fresh_runner(const Side& side) const {
  Runner::Options options{.seed = seed_, .effort = effort_};
  if (side.names == &Counterpart::result) options.random_names = pair_.random_names;
  return std::make_unique<Runner>(pair_.model(side.names), std::move(options));
}

void SideBySide::start_afresh() {
  for (Side& side : sides_) side.runner = fresh_runner(side);
  history_.clear();
}

std::vector<Fetched> SideBySide::make_call(const Side& side, Runner& runner, const ModelCall& call,
                                           Runner::Watch watch) const {
  const EntryPoint& entry = pair_.entry_points[call.entry];
  return runner.run(feeds_for(entry, call.inputs, pair_.model(side.names), side.names),
                    fetches_for(entry, side.names), std::move(watch));
}

SideRun SideBySide::run_side(Side& side, Tape* tape) {
  const bool leads = side.names == &Counterpart::reference;
  SideRun run{.outputs = {}, .log = RunLog(tolerance_.is_estimate), .cache = &cache_};
  const auto evaluate_and_log = [&](const Node& node, std::span<const Tensor> inputs) {
    if (history_.back().is_steered) refuse_huge_output(node, inputs);
    Tensors outputs = leads ? cache_.evaluate_and_keep(node, inputs) : cache_.reuse_or_evaluate(node, inputs);
    run.log.note(node, inputs, outputs);
    return outputs;
  };
  const int64_t earlier_work = side.runner->work();
  run.outputs = make_call(side, *side.runner, history_.back(), {evaluate_and_log, &side.coverage, tape});
  if (leads) work_ += side.runner->work() - earlier_work;
  run.repeat = [this, &side](const Runner::Evaluate& last_call, const Runner::Evaluate& earlier_calls) {
    return repeat(side, {last_call}, earlier_calls);
  };
  run.redo = [this, &side, tape](const Runner::Evaluate& evaluate) {
    if (tape != nullptr) tape->clear();
    return repeat(side, {evaluate, nullptr, tape}, {});
  };
  return run;
}

std::vector<Fetched> SideBySide::repeat(Side& side, const Runner::Watch& last_call,
                                        const Runner::Evaluate& earlier_calls) {
  if (!has_state_) return make_call(side, *side.runner, history_.back(), last_call);
  const std::unique_ptr<Runner> runner = fresh_runner(side);
  for (const ModelCall& earlier : std::span(history_).first(history_.size() - 1))
    make_call(side, *runner, earlier, {earlier_calls});
  return make_call(side, *runner, history_.back(), last_call);
}

std::vector<OutputResult> SideBySide::run(const ModelCall& call, std::span<Tape> tapes) {
  if (pair_.admits && !pair_.admits(call.inputs)) {
    return std::vector(pair_.entry_points[call.entry].outputs.size(),
                       OutputResult{ResultKind::failed, "the model never has such inputs"});
  }
  // Explaining a difference repeats every call since the start.
  constexpr size_t longest_history = 64;
  if (out_of_step_ || history_.size() >= longest_history) start_afresh();
  if (!has_state_) history_.clear();
  history_.push_back(call);
  const SideRun reference = run_side(sides_[0], tapes.empty() ? nullptr : &tapes[0]);
  const std::vector<Fetched>& expected = reference.outputs;
  const bool has_failed = std::ranges::count(expected, Fetched::Outcome::failed, &Fetched::outcome) > 0;
  const SideRun candidate = std::ranges::all_of(expected, broke_off) && (has_failed || tapes.empty())
                                ? SideRun{expected}
                                : run_side(sides_[1], tapes.empty() ? nullptr : &tapes[1]);
  // A run that broke off may have made some of its writes, and not the same ones on both sides.
  out_of_step_ = has_state_ && (std::ranges::any_of(expected, broke_off) ||
                                std::ranges::any_of(candidate.outputs, broke_off));

  // Where one output fails, TensorFlow gives none.
  const auto failure = std::ranges::find(expected, Fetched::Outcome::failed, &Fetched::outcome);
  std::vector<OutputResult> results;
  for (size_t i = 0; i < expected.size(); ++i) {
    results.push_back(judge(expected[i], candidate.outputs[i], tolerance_));
    if (failure != expected.end() && results[i].kind == ResultKind::differed)
      results[i] = {ResultKind::failed, failure->problem};
  }
  settle_doubts(reference, candidate, !tapes.empty() && !has_failed, results);
  cache_.clear();
  for (size_t i = 0; i < results.size(); ++i) {
    OutputResult& result = results[i];
    if (result.comparison.difference)
      result.comparison.difference->output = pair_.entry_points[call.entry].outputs[i].label;
    // No other input would fill an empty constant.
    if (result.kind != ResultKind::agreed || !result.value.valid() ||
        (result.value.size() == 0 && is_constant(pair_, pair_.entry_points[call.entry].outputs[i])))
      continue;
    question_agreement(result, reference.log.before_saturation(result.value),
                       candidate.log.before_saturation(candidate.outputs[i].value), tolerance_);
  }
  return results;
}

void SideBySide::settle_doubts(const SideRun& reference, const SideRun& candidate, bool is_taped,
                               std::vector<OutputResult>& results) {
  std::vector<double>& usual_sizes = usual_sizes_[history_.back().entry];
  usual_sizes.resize(results.size());
  std::vector<size_t> doubtful;
  for (size_t i = 0; i < results.size(); ++i) {
    if (tolerance_.rounds && usual_sizes[i] == 0 && is_floating(results[i].value.dtype()))
      usual_sizes[i] = typical_magnitude(results[i].value);
    if (results[i].kind == ResultKind::differed) doubtful.push_back(i);
  }
  // Even without doubts, a tape must show the candidate selecting as the reference did.
  if ((doubtful.empty() && !is_taped) || (tolerance_.units == 0 && !tolerance_.rounds)) return;
  const std::vector<Explanation> explanations =
      explain(doubtful, usual_sizes, reference, candidate, tolerance_);
  for (size_t k = 0; k < doubtful.size(); ++k) {
    OutputResult& result = results[doubtful[k]];
    const Explanation& explanation = explanations[k];
    if (explanation.kind == Explanation::Kind::rounding) {
      result.kind = ResultKind::agreed;
      result.comparison.difference.reset();
      result.comparison.max_error = explanation.max_error;
      result.comparison.has_finite_value |= !is_floating(result.value.dtype());
    } else if (explanation.kind == Explanation::Kind::unstable) {
      result = {ResultKind::unstable, explanation.reason, {.is_exact = false}};
    } else if (effort_ != nullptr && effort_->is_spent()) {
      result = {ResultKind::unsupported, std::string(budget_ran_out), {.is_exact = false}};
    } else if (differs_only_by_bounds(result, reference, candidate, tolerance_)) {
      result.kind = ResultKind::unstable;
      result.exceeds_tolerance = true;
      result.comparison.difference.reset();
    } else if (explanation.difference) {
      result.comparison.difference = explanation.difference;
    }
  }
}

std::optional<Difference> difference_after(const ModelPair& pair, std::span<const ModelCall> calls,
                                           const Tolerance& tolerance, uint64_t seed) {
  SideBySide sides(pair, tolerance, seed, nullptr);
  std::vector<OutputResult> results;
  for (const ModelCall& call : calls) results = sides.run(call);
  const auto differed = std::ranges::find(results, ResultKind::differed, &OutputResult::kind);
  return differed == results.end() ? difference_by_order(pair, calls, seed) : differed->comparison.difference;
}

}  // namespace graft
