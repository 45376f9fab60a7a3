#include "engine/verify/compare_models.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "engine/base/text.h"
#include "engine/definitions/expansion.h"
#include "engine/graph/calls.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"
#include "engine/verify/model_matching.h"
#include "engine/verify/stand_ins.h"
#include "engine/verify/untaken_branches.h"

namespace graft {
namespace {

/// Of the main graph, in the order they run; without those that the other model has under the same name.
std::vector<std::string> unshared_random_ops(const Model& model, const Model& other) {
  std::vector<std::string> names;
  for (const NodeId id : topological_order(model.graph)) {
    const Node& node = model.graph.node(id);
    const std::optional<NodeId> counterpart = other.graph.find(node.name);
    if (node.op->has(Trait::random) && !(counterpart && other.graph.node(*counterpart).op == node.op))
      names.push_back(node.name);
  }
  return names;
}

/// What the nodes that both models name alike gave in the last of the calls.
std::unordered_map<std::string, Tensors> shared_results(const ModelPair& pair,
                                                        std::string Counterpart::* side,
                                                        std::span<const ModelCall> calls, uint64_t seed) {
  const bool is_reference = side == &Counterpart::reference;
  const Model& model = is_reference ? pair.reference : pair.candidate;
  const Model& other = is_reference ? pair.candidate : pair.reference;
  std::unordered_map<std::string, Tensors> results;
  SessionOptions options{.seed = seed};
  options.limits = trial_limits();
  if (!is_reference) options.random_names = pair.random_names;
  options.observer = [&](const std::string& function, NodeId id, std::span<const Tensor> outputs) {
    if (!function.empty() || !other.graph.find(model.graph.name(id))) return;
    results.try_emplace(model.graph.name(id), outputs.begin(), outputs.end());
  };
  Session session(model, options);
  for (const ModelCall& call : calls) {
    results.clear();
    const EntryPoint& entry = pair.entry_points[call.entry];
    session.try_run(feeds_for(entry, call.inputs, model, side), fetches_for(entry, side));
  }
  return results;
}

/// Goes back from the output that differs, as far as tensors that agree. Of those passed on the way, the
/// first to be computed is where the models part; a name that merely means something else in each is not
/// passed.
std::optional<Difference> find_divergence(const ModelPair& pair, const TrialReport& report,
                                          const Tolerance& tolerance, uint64_t seed) {
  const Graph& graph = pair.reference.graph;
  const auto expected = shared_results(pair, &Counterpart::reference, report.calls, seed);
  const auto actual = shared_results(pair, &Counterpart::result, report.calls, seed);
  const EntryPoint& entry = pair.entry_points[report.calls.back().entry];
  const std::string& output =
      std::ranges::find(entry.outputs, report.difference->output, &Counterpart::label)->reference;
  const TensorName start = parse_tensor_name(output);
  std::vector<Port> pending{{graph.node_named(start.node), start.port}};
  std::unordered_set<Port> seen;
  std::unordered_map<NodeId, Difference> differing;
  while (!pending.empty()) {
    const Port port = pending.back();
    pending.pop_back();
    if (!seen.insert(port).second) continue;
    const auto value_in = [&](const auto& results) {
      const auto found = results.find(graph.name(port.node));
      return found != results.end() && port.index < std::ssize(found->second) ? found->second[port.index]
                                                                              : Tensor();
    };
    const Tensor a = value_in(expected);
    const Tensor b = value_in(actual);
    if (a.valid() && b.valid() && !a.object() && !b.object()) {
      std::optional<Difference> difference = compare_tensors(a, b, tolerance.rough()).difference;
      if (!difference) continue;
      difference->output = graph.name(port);
      difference->trial = report.difference->trial;
      differing.emplace(port.node, *difference);
    }
    for (const Port input : graph.inputs(port.node)) pending.push_back(input);
  }
  for (const NodeId id : topological_order(graph)) {
    if (const auto found = differing.find(id); found != differing.end()) return found->second;
  }
  return std::nullopt;
}

/// An output that inputs should move, but that never moved, agrees whatever lies before it.
void note_unmoved_outputs(const ModelPair& pair, const TrialReport& report, Verdict& verdict) {
  const Graph& graph = pair.reference.graph;
  std::vector<std::string> unmoved;
  for (size_t index = 0; index < pair.entry_points.size() && report.trials > 1; ++index) {
    const EntryPoint& entry = pair.entry_points[index];
    std::vector<NodeId> inputs;
    inputs.reserve(entry.inputs.size());
    for (const Counterpart& input : entry.inputs) inputs.push_back(graph.tensor_named(input.reference).node);
    const std::vector<bool> is_fed = descendants(graph, inputs);
    const std::vector<OutputTally>& tallies = report.outputs[index];
    for (size_t i = 0; i < tallies.size(); ++i) {
      if (tallies[i].is_same || !is_stuck(tallies[i], tallies)) continue;
      if (is_fed[graph.node_named(parse_tensor_name(entry.outputs[i].reference).node)])
        unmoved.push_back(entry.outputs[i].label);
    }
  }
  if (!unmoved.empty())
    note_gap(verdict,
             fmt::format("{} agreed, but had the same value whatever the inputs", list_some(unmoved, 4)));
}

/// Inputs must suit both models: a converter may have fixed a dimension that A leaves open.
std::vector<InputPlan> plan_shared_inputs(const MatchedModels& matched, const Feeds& feeds,
                                          std::vector<std::string>& notes) {
  std::vector<InputPlan> plans = plan_inputs(matched.a, matched.entry_points, &Counterpart::reference, feeds);
  DomainFinder finder(matched.b);
  for (size_t entry = 0; entry < plans.size(); ++entry) {
    for (size_t i = 0; i < plans[entry].specs.size(); ++i) {
      InputSpec& spec = plans[entry].specs[i];
      const std::string& name = matched.entry_points[entry].inputs[i].result;
      if (name.empty()) continue;
      const InputSpec in_b =
          describe_input(matched.b, finder, matched.b.graph.tensor_named(name), spec.label);
      spec.domain.add_interests_of(in_b.domain);
      const Shape shared = spec.shape.merge(in_b.shape).value_or(spec.shape);
      if (shared == spec.shape) continue;
      notes.push_back(fmt::format("B takes '{}' only in the shape {}, and A in {}", spec.label,
                                  to_string(shared), to_string(spec.shape)));
      spec.shape = shared;
    }
  }
  return plans;
}

/// As `tf.saved_model.load` does, so that an order that rests on such an edge does not count as kept.
void drop_doubled_controls(Model& model) {
  for (const NodeId id : model.graph.nodes()) {
    for (const NodeId control : doubled_controls(model.graph, id, model.functions))
      model.graph.remove_control(control, id);
  }
}

/// Gives the names of the definitions that this took.
std::vector<std::string> expand_both(MatchedModels& matched) {
  std::set<std::string> names;
  std::set<std::string> gaps;
  for (Model* model : {&matched.a, &matched.b}) {
    names.merge(definitions_in(*model));
    gaps.merge(expand_definitions(*model).gaps);
  }
  matched.gaps.insert(matched.gaps.end(), gaps.begin(), gaps.end());
  return {names.begin(), names.end()};
}

Verdict judge_models(const ModelPair& pair, const std::vector<InputPlan>& plans,
                     const ModelTrialOptions& options) {
  const TrialReport report = run_model_trials(pair, plans, options);
  Verdict verdict = verdict_of(report, pair.entry_points, options);
  count_decisions(report.decisions, {"in A,", "in B,"}, verdict);
  if (report.difference) {
    if (!report.is_race)
      verdict.first_divergence = find_divergence(pair, report, options.tolerance, options.verifying.seed);
    if (!pair.random_names.empty()) {
      verdict.reasons.emplace_back(
          "random ops with different names were paired by their order, and may not draw alike");
    }
  }
  if (verdict.status != Verdict::Status::equivalent || report.is_same) return verdict;
  if (report.unstable > 0) note_gap(verdict, describe_instability(report));
  note_unmoved_outputs(pair, report, verdict);
  ModelTrialOptions repeating = options;
  repeating.used_feeds = nullptr;
  const RunTrials run = [&](const ModelPair& tried) { return run_model_trials(tried, plans, repeating); };
  if (const std::vector<std::string> idle = differences_on_untaken_branches(pair, report, run);
      !idle.empty()) {
    note_gap(verdict,
             fmt::format("the models may differ on a branch that no trial took, at {}; take it with --feeds",
                         list_some(idle, 4)));
  }
  return verdict;
}

}  // namespace

Verdict compare_models(Model a, Model b, const CompareModelsOptions& match, const VerifyOptions& options) {
  for (Model* model : {&a, &b}) {
    use_definitions(*model, match.definitions);
    drop_doubled_controls(*model);
  }
  MatchedModels matched = match_models(std::move(a), std::move(b), match);
  const std::vector<std::string> definitions = expand_both(matched);
  ModelPair pair{matched.a, matched.b, matched.entry_points};
  const std::vector<std::string> random_in_a = unshared_random_ops(matched.a, matched.b);
  const std::vector<std::string> random_in_b = unshared_random_ops(matched.b, matched.a);
  for (size_t i = 0; i < std::min(random_in_a.size(), random_in_b.size()); ++i)
    pair.random_names[random_in_b[i]] = random_in_a[i];

  if (options.used_feeds != nullptr) *options.used_feeds = matched.as_loaded;
  Effort effort(options);
  const ModelTrialOptions trials{options, chosen_tolerance(options, Tolerance::of_rounded_model()), effort,
                                 true};
  std::vector<std::string> notes = matched.notes;
  const auto judge = [&](const ModelPair& tried, const std::vector<InputPlan>& plans) {
    return judge_models(tried, plans, trials);
  };
  const std::vector<InputPlan> plans = plan_shared_inputs(matched, options.feeds, notes);
  Verdict verdict = judge_with_stand_ins(pair, plans, judge);
  verdict.basis.definitions = definitions;
  add_extra_calls(pair, plans, trials, verdict);
  note_unfinished_search(verdict, effort);
  for (const std::string& gap : matched.gaps) note_gap(verdict, gap);
  verdict.reasons.insert(verdict.reasons.end(), notes.begin(), notes.end());
  return verdict;
}

}  // namespace graft
