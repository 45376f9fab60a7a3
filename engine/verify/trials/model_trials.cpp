#include "engine/verify/trials/model_trials.h"

#include <algorithm>
#include <array>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"
#include "engine/ops/traits.h"
#include "engine/tensor/convert.h"
#include "engine/verify/trials/orders.h"
#include "engine/verify/trials/structure.h"

namespace graft {
namespace {

/// Numbers take the input's type where that loses nothing but a float's last digits.
Tensor fitted_feed(const Tensor& value, const InputSpec& spec) {
  Tensor fitted = value;
  const auto is_number = [](DType dtype) { return is_integer(dtype) || is_floating(dtype); };
  if (is_number(value.dtype()) && is_number(spec.dtype)) {
    const Tensor converted = cast(value, spec.dtype);
    if (is_floating(spec.dtype) || identical(cast(converted, value.dtype()), value)) fitted = converted;
  }
  if (fitted.dtype() != spec.dtype || !spec.shape.is_compatible_with(fitted.dims())) {
    fail("input '{}' takes {}, but the feed is {}", spec.label, describe_type(spec.dtype, spec.shape),
         describe_type(value));
  }
  return fitted;
}

bool names_input(const std::string& key, const Counterpart& input) {
  const auto is_tensor = [&](const std::string& name) {
    return !name.empty() && (name == key || name + ":0" == key || name == key + ":0");
  };
  return spells_label(key, input.label) || is_tensor(input.result) || is_tensor(input.reference);
}

void give_feeds(const Feeds& feeds, std::span<const EntryPoint> entry_points, std::vector<InputPlan>& plans) {
  for (const auto& [key, value] : feeds) {
    std::vector<std::string> labels;
    bool is_used = false;
    std::optional<Error> misfit;
    for (size_t entry = 0; entry < plans.size(); ++entry) {
      InputPlan& plan = plans[entry];
      for (size_t i = 0; i < plan.specs.size(); ++i) {
        labels.push_back(plan.specs[i].label);
        if (!names_input(key, entry_points[entry].inputs[i])) continue;
        // Signatures may use one key for inputs of different kinds.
        try {
          const Tensor fitted = fitted_feed(value, plan.specs[i]);
          plan.given.resize(plan.specs.size());
          plan.given[i] = fitted;
          is_used = true;
        } catch (const Error& error) {
          misfit = error;
        }
      }
    }
    if (is_used) continue;
    if (misfit) throw Error(*misfit);
    throw Error(fmt::format("the feed '{}' is not an input of the model", key),
                labels.empty() ? "it has no inputs" : "its inputs are " + list_some(labels));
  }
}

Shape shape_in_signature(const Model& model, const EntryPoint& entry, const std::string& key) {
  const auto signature = model.signatures.find(entry.signature);
  if (signature == model.signatures.end()) return {};
  const auto input = signature->second.inputs.find(key);
  return input == signature->second.inputs.end() ? Shape() : input->second.shape;
}

bool computes_something(const Op& op) {
  return op.flow == Flow::none && !op.forwards_inputs && op.call == Op::Call::none &&
         !op.has(Trait::placeholder) && !op.has(Trait::structural);
}

std::string describe_obstacle(const OutputTally& tally) {
  if (tally.obstacle == OutputResult::Kind::failed) {
    return fmt::format("the original failed on every generated input ({}); give one with --feeds",
                       tally.reason);
  }
  return tally.obstacle == OutputResult::Kind::unsupported ? tally.reason : "in every trial " + tally.reason;
}

/// "x[1-4, 3]".
std::string describe_sizes(const std::pair<const std::string, std::pair<Dims, Dims>>& input) {
  const auto& [least, most] = input.second;
  std::vector<std::string> axes;
  for (size_t axis = 0; axis < least.size(); ++axis)
    axes.push_back(least[axis] == most[axis] ? std::to_string(least[axis])
                                             : fmt::format("{}-{}", least[axis], most[axis]));
  return fmt::format("{}[{}]", input.first, join(axes, ", "));
}

/// With `is_known_same`, only freezing is left to check, which is wrong on all inputs or on none.
TrialReport try_models(const ModelPair& pair, std::vector<InputPlan> plans, const ModelTrialOptions& options,
                       bool is_known_same) {
  static constexpr std::array styles{
      Style::mixed,    Style::ties,  Style::small_positive, Style::thresholds, Style::tiny,      Style::large,
      Style::negative, Style::mixed, Style::thresholds,     Style::mixed,      Style::thresholds};
  constexpr int64_t work = work_per_second / 10;
  TrialOptions trials{.tolerance = options.tolerance,
                      .seed = options.verifying.seed,
                      .styles = styles,
                      .least = is_known_same ? 1 : 2,
                      .most = is_known_same ? 2 : 8,
                      .work = work,
                      .most_extra = 24,
                      .insists = options.insists && !is_known_same,
                      .steers = options.steers && !is_known_same,
                      .spare_work = work / 2,
                      .counts = options.counts,
                      .effort = &options.effort,
                      .reports = true};
  if (options.verifying.trials > 0) {
    trials.least = trials.most = options.verifying.trials;
    trials.most_extra = 0;
  }
  trials.wants_more = [&](const SideBySide& sides) {
    // A small model has few elements with which to meet each case, and costs next to nothing.
    return sides.work() < work / 50 || !idle_nodes(pair.candidate, sides.candidate_coverage()).empty() ||
           !idle_nodes(pair.reference, sides.reference_coverage()).empty();
  };
  TrialReport report = run_trials(pair, std::move(plans), trials);
  if (report.difference) return report;
  report.difference = difference_by_order(pair, report.calls, options.verifying.seed);
  report.is_race = report.difference.has_value();
  return report;
}

}  // namespace

std::vector<InputPlan> plan_inputs(const Model& guide, std::span<const EntryPoint> entry_points,
                                   std::string Counterpart::* side, const Feeds& feeds) {
  DomainFinder finder(guide);
  std::vector<InputPlan> plans;
  for (const EntryPoint& entry : entry_points) {
    InputPlan& plan = plans.emplace_back();
    for (const Counterpart& input : entry.inputs) {
      InputSpec spec = describe_input(guide, finder, guide.graph.tensor_named(input.*side), input.label);
      spec.shape = spec.shape.merge(shape_in_signature(guide, entry, input.label)).value_or(spec.shape);
      plan.specs.push_back(std::move(spec));
    }
    find_roomy_sizes(called_by(entry, guide, side), plan.specs);
  }
  give_feeds(feeds, entry_points, plans);
  return plans;
}

Tolerance chosen_tolerance(const VerifyOptions& options, const Tolerance& standard) {
  if (!options.rtol && !options.atol) return standard;
  return {.rtol = options.rtol.value_or(0), .atol = options.atol.value_or(0), .rounds = standard.rounds};
}

TrialReport run_model_trials(const ModelPair& pair, std::vector<InputPlan> plans,
                             const ModelTrialOptions& options) {
  const Sameness nearest = compare_structure(options.frozen != nullptr ? *options.frozen : pair);
  std::optional<Sameness> sameness;
  if (options.frozen == nullptr) sameness = nearest;
  if (!sameness && nearest.is_complete) sameness = compare_structure(pair);
  TrialReport report;
  if (sameness && sameness->is_complete && options.verifying.feeds.empty() && options.verifying.trials == 0) {
    for (const EntryPoint& entry : pair.entry_points) report.outputs.emplace_back(entry.outputs.size());
  } else {
    report = try_models(pair, std::move(plans), options, nearest.is_complete);
  }
  for (size_t entry = 0; entry < report.outputs.size() && !report.difference; ++entry) {
    for (size_t i = 0; i < report.outputs[entry].size(); ++i) {
      OutputTally& tally = report.outputs[entry][i];
      if (!sameness && !tally.agreed && nearest.outputs[entry][i]) sameness = compare_structure(pair);
      tally.is_same = sameness && sameness->outputs[entry][i];
    }
  }
  report.is_same = nearest.is_complete && !report.difference;
  report.nodes = nearest.nodes;
  report.same_nodes = nearest.same_nodes;
  return report;
}

Verdict verdict_of(const TrialReport& report, std::span<const EntryPoint> entry_points,
                   const ModelTrialOptions& options) {
  Verdict verdict{.seed = options.verifying.seed, .trials = report.trials, .difference = report.difference};
  DType coarsest = DType::invalid;
  for (const std::vector<OutputTally>& tallies : report.outputs) {
    for (const OutputTally& tally : tallies)
      coarsest = std::ranges::max(coarsest, tally.first_value.dtype(), {}, precision_of);
  }
  verdict.basis = {report.nodes, report.same_nodes, mapped(report.input_sizes, describe_sizes),
                   report.trials > 0 ? describe(options.tolerance, coarsest) : "", report.steered_runs};
  std::map<std::string, std::vector<std::string>> unchecked;
  for (size_t entry = 0; entry < entry_points.size(); ++entry) {
    for (size_t i = 0; i < report.outputs[entry].size(); ++i) {
      const OutputTally& tally = report.outputs[entry][i];
      OutputCheck check{entry_points[entry].outputs[i].label,
                        entry_points[entry].signature,
                        tally.agreed || tally.is_same || tally.obstacle == OutputResult::Kind::differed,
                        {},
                        tally.max_error};
      if (!check.checked && report.difference) {
        check.reason = "the trials stopped at the first difference";
      } else if (!check.checked) {
        check.reason = describe_obstacle(tally);
        unchecked[check.reason].push_back(check.output);
      }
      if (check.max_error > verdict.max_error) {
        verdict.max_error = check.max_error;
        verdict.max_error_output = check.output;
      }
      verdict.outputs.push_back(std::move(check));
    }
  }
  const bool checked_any = std::ranges::any_of(verdict.outputs, &OutputCheck::checked);
  verdict.status = report.difference ? Verdict::Status::different
                   : checked_any     ? Verdict::Status::equivalent
                                     : Verdict::Status::unverified;
  if (report.is_race)
    verdict.reasons.emplace_back(
        "that is in an order of reads and writes that TensorFlow may take, and that the original rules out");
  if (verdict.outputs.empty()) verdict.reasons.emplace_back("the model has no outputs");
  for (const auto& [reason, outputs] : unchecked) {
    note_gap(verdict, fmt::format("{} not checked: {}", list_some(outputs, 4), reason));
  }
  return verdict;
}

std::string describe_instability(const TrialReport& report) {
  return fmt::format("an output differed in {}, but {}", counted(report.unstable, "run"), report.instability);
}

void count_decisions(const DecisionTally& decisions, const std::array<std::string, 2>& sides,
                     Verdict& verdict) {
  Basis& basis = verdict.basis;
  if (!decisions.gap.empty() && std::ranges::count(verdict.reasons, decisions.gap) == 0 &&
      !verdict.difference)
    note_gap(verdict, decisions.gap);
  basis.decisions_seen += decisions.seen;
  basis.decisions_limited += decisions.limited;
  for (const DecisionTally::Unseen& unseen : decisions.unseen)
    basis.decisions_unseen.push_back(fmt::format("{} {}", sides[unseen.side], unseen.text));
}

void note_unfinished_search(Verdict& verdict, const Effort& effort) {
  constexpr size_t most_named = 3;
  if (verdict.status == Verdict::Status::different) return;
  const std::vector<std::string>& unseen = verdict.basis.decisions_unseen;
  for (const std::string& decision : std::span(unseen).first(std::min(unseen.size(), most_named)))
    note_gap(verdict, decision + "; give such an input with --feeds");
  if (unseen.size() > most_named)
    note_gap(verdict, fmt::format("nor did {} go every way",
                                  counted(std::ssize(unseen) - most_named, "more decision")));
  const auto says_so = [](const std::string& reason) { return reason.ends_with(budget_ran_out); };
  if (effort.is_spent() && std::ranges::none_of(verdict.reasons, says_so))
    note_gap(verdict, std::string(budget_ran_out));
}

void note_gap(Verdict& verdict, std::string reason) {
  verdict.reasons.push_back(std::move(reason));
  if (verdict.status == Verdict::Status::equivalent) verdict.status = Verdict::Status::partial;
}

NodePlaces idle_nodes(const Model& model, const Coverage& coverage) {
  NodePlaces idle;
  std::vector<const Function*> pending;
  std::set<std::string> reached;
  const auto visit = [&](const Function* function, const std::vector<NodeId>& roots) {
    const Graph& graph = function != nullptr ? function->body : model.graph;
    const std::string name = function != nullptr ? function->name : "";
    const std::vector<bool> needed =
        ancestors(graph, roots,
                  function != nullptr ? std::vector<NodeId>() : find_nodes_of(graph, model.boundary.inputs));
    for (const NodeId id : graph.nodes()) {
      if (!needed[id]) continue;
      const std::vector<std::string> called = called_functions(graph.node(id), model.functions);
      for (const std::string& callee : called) {
        const auto found = model.functions.find(callee);
        if (found != model.functions.end() && reached.insert(callee).second)
          pending.push_back(&found->second);
      }
      if (called.empty() && computes_something(*graph.node(id).op) && !coverage.ran(name, id))
        idle.emplace(name, id);
    }
  };
  visit(nullptr, find_nodes_of(model.graph, model.boundary.outputs));
  while (!pending.empty()) {
    const Function* function = pending.back();
    pending.pop_back();
    std::vector<NodeId> roots = function->results;
    roots.push_back(function->control_sink);
    visit(function, roots);
  }
  return idle;
}

}  // namespace graft
