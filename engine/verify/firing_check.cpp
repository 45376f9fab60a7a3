#include "engine/verify/firing_check.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "engine/analysis/flops.h"
#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/base/parallel.h"
#include "engine/base/vectors.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

constexpr std::string_view no_fitting_inputs = "no generated input suits the nodes it replaced";

/// The last is left out unless an exact rule is tried thoroughly: any regrouping overflows somewhere.
constexpr std::array firing_styles{Style::mixed,      Style::ties,           Style::wide,
                                   Style::thresholds, Style::small_positive, Style::negative,
                                   Style::large,      Style::tiny,           Style::extreme};

std::vector<InputSpec> specs_of(const FiringSides& sides) {
  DomainFinder finder(sides.before);
  std::vector<InputSpec> specs;
  for (size_t i = 0; i < sides.inputs.size(); ++i) {
    const Evidence::Input& input = sides.inputs[i];
    InputSpec spec{sides.entry.inputs[i].label, input.dtype, input.shape};
    spec.domain = finder.domain_of(sides.before.graph.tensor_named(sides.entry.inputs[i].reference));
    spec.value = input.value;
    if (input.elements) spec.elements = *input.elements;
    specs.push_back(std::move(spec));
  }
  return specs;
}

/// Such a value is tied to the shapes of other tensors, in ways that the firing does not show.
bool is_open_structure(const InputSpec& spec) {
  return spec.domain.role == Domain::Role::structure && is_integer(spec.dtype) && !spec.value.valid();
}

bool needs_real_run(const InputSpec& spec) {
  return is_open_structure(spec) || spec.dtype == DType::invalid ||
         (!spec.shape.has_rank() && !spec.value.valid());
}

/// Large inputs with all but one axis cut down, keeping the remainder that strides and padding depend on.
/// Nothing if there is no large input. A negative axis counts from the end.
std::optional<std::vector<InputSpec>> shrunk(std::vector<InputSpec> specs, int kept_axis) {
  constexpr int64_t large = 8192;
  constexpr int64_t base = 8;
  constexpr int64_t period = 4;
  bool has_large = false;
  for (InputSpec& spec : specs) {
    if (spec.shape.rank() < 2 || spec.value.valid()) continue;
    Dims dims = spec.shape.dims();
    double elements = 1;
    for (const int64_t dim : dims) elements *= static_cast<double>(std::max<int64_t>(dim, 1));
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      const bool is_kept = axis == kept_axis || axis == std::ssize(dims) + kept_axis;
      if (!is_kept && dims[axis] >= base + period) dims[axis] = base + dims[axis] % period;
    }
    has_large = has_large || (elements > large && dims != spec.shape.dims());
    spec.shape = dims;
  }
  return has_large ? std::optional(std::move(specs)) : std::nullopt;
}

bool has_equal_batches(const FiringSides& sides, const Tensors& inputs) {
  std::map<size_t, int64_t> rows;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (sides.inputs[i].batch == 0 || !inputs[i].valid() || inputs[i].rank() == 0) continue;
    if (rows.try_emplace(sides.inputs[i].batch, inputs[i].dim(0)).first->second != inputs[i].dim(0))
      return false;
  }
  return true;
}

Rounding loosest_rounding(const FiringSides& sides) {
  Rounding loosest = sides.before.functions.empty() ? Rounding::exact : Rounding::summation;
  for (const Graph* graph : {&sides.before.graph, &sides.after.graph}) {
    for (const NodeId id : graph->nodes()) loosest = std::max(loosest, graph->node(id).op->rounding);
  }
  return loosest;
}

/// The size of the results on ordinary inputs. An approximation need not be close, relatively, where the
/// function all but vanishes.
double ordinary_peak(const FiringSides& sides, std::span<const InputSpec> specs) {
  constexpr int64_t enough_values = 64;
  Session session(sides.before);
  Random random(0);
  double peak = 0;
  for (int64_t values = 0; values < enough_values; ++values) {
    const Feeds feeds =
        feeds_for(sides.entry, draw_inputs(specs, {}, random), sides.before, &Counterpart::reference);
    for (const Fetched& result : session.try_run(feeds, sides.before.boundary.outputs)) {
      if (!result.value.valid()) continue;
      peak = std::max(peak, peak_of(result.value));
      values += result.value.size();
    }
  }
  return peak;
}

std::string obstacle_in(const std::vector<OutputTally>& tallies, bool has_free_inputs) {
  const bool any_agreed = std::ranges::any_of(tallies, &OutputTally::agreed);
  for (const OutputTally& tally : tallies) {
    if (tally.agreed) continue;
    if (tally.obstacle == OutputResult::Kind::failed) return std::string(no_fitting_inputs);
    if (tally.obstacle == OutputResult::Kind::unstable) return "rounding alone changes its result too much";
    if (tally.reason.ends_with(budget_ran_out)) return std::string(budget_ran_out);
    if (tally.obstacle == OutputResult::Kind::unsupported)
      return "the interpreter cannot run it on these types or sizes";
    if (has_free_inputs && !any_agreed) return "its result was always empty, NaN or saturated";
  }
  return {};
}

bool is_small(const FiringSides& sides) {
  constexpr double most_elements = 1 << 23;
  double elements = 0;
  for (const Evidence::Input& input : sides.inputs) elements += assumed_elements(input.shape);
  for (const NodeId id : sides.before.graph.nodes()) {
    if (const Constant* value = constant_of(sides.before.graph.node(id)))
      elements += static_cast<double>(value->size());
  }
  return elements <= most_elements;
}

}  // namespace

FiringResult FiringChecker::check(const Firing& firing) { return conclude(firing, preview(firing)); }

std::vector<FiringResult> FiringChecker::check_all(std::span<const Firing* const> firings) {
  // A preview takes about as long as this many elements of arithmetic.
  constexpr int64_t preview_size = 1 << 12;
  std::vector<Preview> previews(firings.size());
  parallel_stretches(std::ssize(firings), preview_size, [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) previews[i] = preview(*firings[i]);
  });
  try_ahead(firings, previews);
  auto previewed = previews.begin();
  return mapped(firings, [&](const Firing* firing) { return conclude(*firing, std::move(*previewed++)); });
}

FiringChecker::Preview FiringChecker::preview(const Firing& firing) const {
  if (!firing.evidence) return {FiringResult{"it left no evidence"}};
  if (firing.evidence->before.results.empty() && alters_side_effects(*firing.evidence))
    return {FiringResult{"it changes a side effect, which only the whole model shows"}};
  if (is_same_computation(*firing.evidence)) return {FiringResult{}};
  if (options_.effort->is_spent()) return {};
  try {
    const FiringSides sides = expanded(isolate(*firing.evidence, library_));
    Preview found{.key = hash_bytes(firing.rewriter->id, hash_of(sides)), .is_small = is_small(sides)};
    if (observations_ != nullptr && !sides.inputs.empty() && !known_.contains(*found.key) &&
        std::ranges::any_of(specs_of(sides), needs_real_run))
      found.observed = mapped(sides.inputs, &Evidence::Input::port);
    return found;
  } catch (const Unsupported&) {
    return {};  // Its trial will tell why.
  }
}

/// Tries the first firing of each key, and then the others of those keys for which that settled nothing. Each
/// trial spends a copy of the effort, since those before it may yet use up the budget.
void FiringChecker::try_ahead(std::span<const Firing* const> firings, std::span<Preview> previews) const {
  std::atomic<int64_t> work = 0;
  const auto try_all = [&](const std::vector<size_t>& places) {
    parallel_for(std::ssize(places), [&](int64_t index) {
      if (!options_.effort->allows(work)) return;
      Effort effort = *options_.effort;
      Options options = options_;
      options.effort = &effort;
      std::optional<Trial>& trial = previews[places[index]].trial;
      trial = FiringChecker(library_, observations_, options).try_firing(*firings[places[index]]);
      work += trial->work;
    });
  };
  std::unordered_map<uint64_t, size_t> first_by_key;
  std::vector<size_t> firsts;
  std::vector<size_t> others;
  for (size_t i = 0; i < previews.size(); ++i) {
    if (previews[i].is_small && !known_.contains(*previews[i].key))
      (first_by_key.try_emplace(*previews[i].key, i).second ? firsts : others).push_back(i);
  }
  // From here, where a run of the whole model has all the cores.
  for (const size_t i : firsts) {
    for (const Port port : previews[i].observed) observations_->find(firings[i]->function, port);
  }
  try_all(firsts);
  std::erase_if(others, [&](size_t i) {
    const std::optional<Trial>& first = previews[first_by_key.at(*previews[i].key)].trial;
    return !first || first->is_general;
  });
  try_all(others);
}

FiringResult FiringChecker::conclude(const Firing& firing, Preview previewed) {
  if (previewed.result) return std::move(*previewed.result);
  if (options_.effort->is_spent()) return {std::string(budget_ran_out)};
  if (previewed.key && known_.contains(*previewed.key)) return known_.at(*previewed.key);
  if (previewed.trial && options_.effort->allows(previewed.trial->work)) {
    options_.effort->spend(previewed.trial->work);
  } else {
    previewed.trial = try_firing(firing);
  }
  Trial& trial = *previewed.trial;
  if (previewed.key && trial.is_general) (known_[*previewed.key] = trial.result).steered_runs = 0;
  return std::move(trial.result);
}

FiringChecker::Trial FiringChecker::try_firing(const Firing& firing) const {
  const int64_t spent_before = options_.effort->spent();
  Trial trial;
  try {
    bool is_general = true;
    trial.result = check_sides(firing, expanded(isolate(*firing.evidence, library_)), is_general);
    if (trial.result.fault) trial.result.fault->sides = isolate(*firing.evidence, library_);
    // A decision that stayed unseen is named by this firing's own nodes.
    trial.is_general = is_general && !trial.result.fault && trial.result.decisions.unseen.empty();
  } catch (const Unsupported& error) {
    trial.result = {error.what()};
  }
  trial.work = options_.effort->spent() - spent_before;
  return trial;
}

FiringResult FiringChecker::check_sides(const Firing& firing, const FiringSides& sides,
                                        bool& is_general) const {
  InputPlan plan{specs_of(sides)};
  plan.declared = plan.specs;
  const Rewriter& rule = *firing.rewriter;
  if (std::ranges::none_of(plan.specs, needs_real_run)) {
    FiringResult result = try_shrunk_first(rule, sides, plan);
    if (result.obstacle != no_fitting_inputs || observations_ == nullptr) return result;
  }
  is_general = !apply_observations(firing, sides, plan);
  FiringResult result = try_shrunk_first(rule, sides, plan);
  for (size_t i = 0; result.fault && i < plan.specs.size(); ++i) {
    const Tensor& observed = plan.specs[i].value;
    if (is_open_structure(plan.declared[i]) &&
        !(observed.valid() && identical(observed, result.fault->inputs[i])))
      return {"it depends on a shape that only a run gives"};
  }
  return result;
}

bool FiringChecker::apply_observations(const Firing& firing, const FiringSides& sides,
                                       InputPlan& plan) const {
  if (observations_ == nullptr) return false;
  std::vector<InputSpec>& specs = plan.specs;
  for (size_t i = 0; i < specs.size(); ++i) {
    const Observations::Seen* seen = observations_->find(firing.function, sides.inputs[i].port);
    if (seen == nullptr || !specs[i].shape.is_compatible_with(seen->dims)) continue;
    specs[i].shape = seen->dims;
    if (specs[i].dtype == DType::invalid) specs[i].dtype = seen->dtype;
    if (is_open_structure(specs[i])) specs[i].value = seen->value;
    // Other runs of the model may give other sizes and values, so steering stays free to change them.
    plan.declared[i].dtype = specs[i].dtype;
  }
  return true;
}

FiringResult FiringChecker::try_shrunk_first(const Rewriter& rule, const FiringSides& sides,
                                             const InputPlan& plan) const {
  if (const std::string obstacle = obstacle_to_drawing(plan.specs); !obstacle.empty()) return {obstacle};
  // Channels come last or second. The rule may rely on the true sizes, so only a fault at those counts.
  for (const int kept_axis : {-1, 1}) {
    const std::optional<std::vector<InputSpec>> smaller = shrunk(plan.specs, kept_axis);
    if (!smaller) continue;
    FiringResult result = try_on(rule, sides, {*smaller, {}, plan.declared});
    if (result.fault) break;
    if (result.obstacle.empty() && result.decisions.unseen.empty()) return result;
  }
  return try_on(rule, sides, plan);
}

FiringResult FiringChecker::try_on(const Rewriter& rule, const FiringSides& sides,
                                   const InputPlan& plan) const {
  const std::vector<InputSpec>& specs = plan.specs;
  const bool has_free_inputs =
      std::ranges::any_of(specs, [](const InputSpec& spec) { return !spec.value.valid(); });
  const bool with_extremes = options_.thorough && rule.numerics == Numerics::exact;
  TrialOptions trials{
      .tolerance = tolerance_for(rule, sides, specs),
      .seed = options_.seed,
      .styles = std::span(firing_styles).first(firing_styles.size() - (with_extremes ? 0 : 1)),
      .least = 1,
      .most = 1,
      .effort = options_.effort};
  if (has_free_inputs) {
    // Where a tensor has few elements, it takes many trials to meet every case.
    const auto is_tiny = [](const InputSpec& spec) {
      return !spec.shape.is_fully_known() ? spec.shape.rank() < 2 : element_count(spec.shape.dims()) < 8;
    };
    trials.least = options_.thorough ? static_cast<int>(trials.styles.size()) : 2;
    trials.most = std::ranges::any_of(specs, is_tiny) ? 18 : std::max(trials.least, 8);
    trials.most_failed_rounds = 1;
    trials.varies_layout = options_.thorough;
    trials.work = 500'000;
    trials.most_extra = 4;
    trials.steers = true;
    trials.spare_work = 600'000;
  }
  const ModelPair pair{
      sides.before, sides.after, {&sides.entry, 1}, {}, std::bind_front(has_equal_batches, std::cref(sides))};
  const TrialReport report = run_trials(pair, {plan}, trials);
  if (!report.difference)
    return {obstacle_in(report.outputs[0], has_free_inputs), nullptr, report.is_exact, report.steered_runs,
            report.decisions};
  FiringFault fault{sides, report.calls.back().inputs, *report.difference, trials.tolerance};
  fault.is_only_rounding =
      rule.numerics == Numerics::exact &&
      !difference_after(pair, report.calls, Tolerance::of_rounded_firing(), options_.seed);
  return {.fault = std::make_shared<FiringFault>(std::move(fault)), .is_exact = false};
}

Tolerance FiringChecker::tolerance_for(const Rewriter& rule, const FiringSides& sides,
                                       std::span<const InputSpec> specs) const {
  Tolerance tolerance = Tolerance::of_rounded_firing();
  if (rule.numerics == Numerics::approximate) {
    tolerance.of_peak = rule.tolerance;
    tolerance.least_peak = ordinary_peak(sides, specs);
  } else if (rule.numerics == Numerics::exact) {
    // What TensorFlow itself leaves open cannot be held against a rule.
    const Rounding loosest = loosest_rounding(sides);
    tolerance = loosest == Rounding::summation   ? Tolerance{.units = 16, .short_units = 1}
                : loosest == Rounding::last_bits ? Tolerance{.units = 2, .short_units = 1}
                                                 : Tolerance{};
  }
  // A user's tolerance is meant for the outputs, so it may loosen this check but not tighten it.
  tolerance.rtol = options_.rtol.value_or(0);
  tolerance.atol = options_.atol.value_or(0);
  return tolerance;
}

}  // namespace graft
