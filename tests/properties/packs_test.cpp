#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/freeze/freeze.h"
#include "engine/graph/validate.h"
#include "engine/io/numpy.h"
#include "engine/io/save.h"
#include "engine/notation/graph_notation.h"
#include "engine/packs/builtin_packs.h"
#include "engine/packs/load_rules.h"
#include "engine/rewrite/driver.h"
#include "engine/run/shape_check.h"
#include "engine/tensor/convert.h"
#include "tests/properties/random_model.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

// GRAFT_SEEDS=N tries more seeds, and GRAFT_SEEDS=FIRST-LAST just those. With GRAFT_SAMPLES=DIRECTORY, each
// rewritten graph is written there with its feeds and results, for TensorFlow to judge.

namespace graft::testing {
namespace {

constexpr int trials_per_model = 4;
constexpr uint64_t orders_per_model = 4;

std::vector<uint64_t> seeds_to_try() {
  const char* asked = std::getenv("GRAFT_SEEDS");
  const std::vector<std::string> bounds = split(asked == nullptr ? "100" : asked, '-');
  std::vector<uint64_t> seeds;
  for (uint64_t seed = bounds.size() == 1 ? 1 : std::stoull(bounds[0]); seed <= std::stoull(bounds.back());
       ++seed) {
    seeds.push_back(seed);
  }
  return seeds;
}

/// Small models make failures easy to read; large ones make rare patterns meet.
Model model_for(uint64_t seed) { return random_model(seed, 2 + static_cast<int>(seed % 23)); }

struct Packs {
  std::vector<std::string> names;
  RuleSet rules;
  Numerics numerics = Numerics::exact;
};

Packs loaded_packs(const std::vector<std::string>& names) {
  Packs packs{names, load_rules({.packs = names}, vocabulary())};
  for (const Rule& rule : packs.rules.rules)
    packs.numerics = std::max(packs.numerics, rule.rewriter->numerics);
  return packs;
}

/// Each built-in pack that keeps a model's meaning, and last all of them together.
std::vector<Packs> meaning_preserving_packs() {
  std::vector<Packs> found;
  std::vector<std::string> names;
  for (const std::string& name : builtin_pack_names()) {
    Packs packs = loaded_packs({name});
    if (packs.numerics > Numerics::rounding) continue;
    names.push_back(packs.names.front());
    found.push_back(std::move(packs));
  }
  found.push_back(loaded_packs(names));
  return found;
}

std::string model_notation(const Model& model) {
  std::string text = graph_notation(model.graph) + "outputs: " + join(model.boundary.outputs, ", ") + "\n";
  for (const auto& [name, function] : model.functions)
    text += "function " + name + ":\n" + graph_notation(function.body);
  return text;
}

bool agree(const Tensor& a, const Tensor& b, Numerics numerics) {
  if (numerics == Numerics::exact || !a.valid() || a.dims() != b.dims() || a.dtype() != b.dtype())
    return identical(a, b);
  return std::ranges::equal(to_doubles(a), to_doubles(b), [](double x, double y) {
    return x == y || std::abs(x - y) <= 1e-3 * (1 + std::abs(x));
  });
}

std::string outcome_text(const Fetched& fetched) {
  return fetched.value.valid() ? format_values(fetched.value, 4) : fetched.problem;
}

bool has_failed(const std::vector<Fetched>& results) {
  return std::ranges::any_of(
      results, [](const Fetched& one) { return one.problem.find("assertion failed") != std::string::npos; });
}

/// By trial, and by output. State carries over from one trial to the next.
std::vector<std::vector<Fetched>> results_of(const Model& model, uint64_t seed,
                                             const std::vector<std::string>& outputs, uint64_t order) {
  ShapeChecker checker(model);
  SessionOptions options{.order_seed = order};
  if (order == 0) options.observer = std::bind_front(&ShapeChecker::observe, &checker);
  Session session(model, std::move(options));
  std::vector<std::vector<Fetched>> results(trials_per_model);
  for (int trial = 0; trial < trials_per_model; ++trial)
    results[trial] = session.try_run(random_feeds(seed, trial), outputs);
  if (!checker.result().contradictions.empty()) fail("{}", checker.result().contradictions.front());
  return results;
}

/// Outputs that are dead in a trial are left out of its file, and a trial that fails has none.
void write_sample(const std::filesystem::path& folder, const Model& model, uint64_t seed,
                  const std::vector<std::string>& outputs,
                  const std::vector<std::vector<Fetched>>& expected) {
  std::filesystem::create_directories(folder);
  save_model(model, folder / "graph.pb", Format::binary_graph);
  const auto names = [](const std::vector<std::string>& list) {
    return Tensor::of({std::ssize(list)}, list);
  };
  write_npz(folder / "names.npz",
            {{"init", names(model.boundary.initializers)}, {"outputs", names(outputs)}});
  for (int trial = 0; trial < trials_per_model; ++trial) {
    NamedTensors live;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (expected[trial][i].value.valid()) live[outputs[i]] = expected[trial][i].value;
    }
    write_npz(folder / fmt::format("feeds{}.npz", trial), random_feeds(seed, trial));
    if (!has_failed(expected[trial])) write_npz(folder / fmt::format("expected{}.npz", trial), live);
  }
}

/// A failed assertion ends TensorFlow's whole run, so it does not matter which outputs wait for it.
void compare_trial(const std::vector<Fetched>& expected, const std::vector<Fetched>& actual,
                   const Packs& packs) {
  const bool strips_assertions =
      std::ranges::count(packs.rules.packs, "strip-debug", &PackIdentity::name) > 0;
  if (strips_assertions && has_failed(expected)) return;
  if (has_failed(expected) != has_failed(actual))
    fail("an assertion fails only {} the rewrite", has_failed(actual) ? "after" : "before");
  for (size_t i = 0; i < expected.size() && !has_failed(expected); ++i) {
    if (expected[i].outcome > Fetched::Outcome::dead)
      fail("the original cannot run: {}", expected[i].problem);
    if (actual[i].outcome == expected[i].outcome && agree(expected[i].value, actual[i].value, packs.numerics))
      continue;
    fail("output {} gives {} instead of {}", i, outcome_text(actual[i]), outcome_text(expected[i]));
  }
}

/// Leaves the model as far as it got, and fails on the first fault.
void check_rewrite(Model& model, uint64_t seed, const Packs& packs) {
  Model original = model;
  validate(original);
  FreezeOptions options{.outputs = original.boundary.outputs, .keep_reference = false};
  for (const std::string& input : original.boundary.inputs) options.inputs.push_back({input});
  for (const std::string& name : std::exchange(original.boundary.kept, {}))
    options.keep.push_back("^" + name + "$");
  Journal journal;
  Frozen frozen = freeze(original, options, journal);
  model = std::move(frozen.model);
  const Stop stop = apply_until_stable(model, packs.rules, journal);
  if (stop.reason != Stop::Reason::stable) fail("{}", stop.message);
  finish(model, options, journal);
  validate(model);

  std::vector<std::string> before;
  std::vector<std::string> after;
  for (const Counterpart& output : frozen.entry_points.front().outputs) {
    before.push_back(output.reference);
    after.push_back(output.result);
  }
  const auto expected = results_of(original, seed, before, 0);
  // An edge that was wrongly dropped shows only when the nodes run in another order.
  for (uint64_t order = 0; order < orders_per_model; ++order) {
    const auto actual = results_of(model, seed, after, order);
    for (int trial = 0; trial < trials_per_model; ++trial)
      compare_trial(expected[trial], actual[trial], packs);
  }
  if (const char* samples = std::getenv("GRAFT_SAMPLES")) {
    write_sample(std::filesystem::path(samples) / std::to_string(seed), model, seed, after,
                 results_of(model, seed, after, 0));
  }
}

/// Empty when all is well.
std::string fault_with(uint64_t seed, const Packs& packs) {
  Model model = model_for(seed);
  try {
    check_rewrite(model, seed, packs);
    return {};
  } catch (const Error& error) {
    return fmt::format("seed {} under {}: {}\nbefore:\n{}after:\n{}", seed, join(packs.names, ", "),
                       trimmed(render(error.diagnostics().front())), model_notation(model_for(seed)),
                       model_notation(model));
  }
}

TEST_CASE("the built-in packs keep random models valid and equivalent") {
  const std::vector<Packs> all = meaning_preserving_packs();
  for (const uint64_t seed : seeds_to_try()) {
    // Every other seed goes to all the packs together.
    const std::string fault = fault_with(seed, seed % 2 == 0 ? all.back() : all[seed / 2 % (all.size() - 1)]);
    CHECK_MESSAGE(fault.empty(), fault);
  }
}

TEST_CASE("a read through an alias of a reference variable stays before the next write") {
  Model model = model_of(R"(
    v = Assign(VariableV2(dtype=float32, shape=[]), x); alias = Identity(v)
    first = AssignAdd(v, x, ^alias)
    read = Neg(alias, ^first)
    second = AssignAdd(v, x, ^first, ^read)
    y = AddV2(read, alias, ^second))");
  Journal journal;
  apply_until_stable(model, loaded_packs({"default"}).rules, journal);
  CHECK(model.graph.has_control(model.graph.node_named("read"), model.graph.node_named("second")));
}

TEST_CASE("random models expose a wrong rule") {
  const std::string pack = "{pack: wrong, rules: [{id: drop-relu, match: y = Relu(x), replace: y = x}]}";
  const Packs wrong{{"wrong"}, parse_rules(pack, vocabulary())};
  std::string faults;
  for (uint64_t seed = 1; seed <= 100 && faults.empty(); ++seed) faults += fault_with(seed, wrong);
  CHECK(faults == Has{"instead of"});
}

}  // namespace
}  // namespace graft::testing
