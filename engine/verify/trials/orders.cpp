#include "engine/verify/trials/orders.h"

#include <algorithm>

#include "engine/verify/trials/lowering.h"

namespace graft {
namespace {

constexpr size_t most_reordered_calls = 12;
constexpr int64_t usual_order_work = 100'000'000;
constexpr uint64_t usual_orders = 16;

/// Each output of each call, with its label.
using Answers = std::vector<std::pair<std::string_view, Fetched>>;

std::optional<Difference> first_difference(const Answers& plain, const Answers& other) {
  for (size_t i = 0; i < plain.size(); ++i) {
    const auto& [label, expected] = plain[i];
    const Fetched& actual = other[i].second;
    // A run that broke off may have made only some of its writes.
    if (expected.outcome != Fetched::Outcome::computed || actual.outcome != Fetched::Outcome::computed) break;
    if (!expected.value.valid() || expected.value.object()) continue;
    std::optional<Difference> difference =
        compare_tensors(expected.value, actual.value, Tolerance::of_rounded_model().rough()).difference;
    if (!difference) continue;
    difference->output = label;
    return difference;
  }
  return std::nullopt;
}

std::optional<Difference> variation_of(const ModelPair& pair, std::string Counterpart::* side,
                                       std::span<const ModelCall> calls, uint64_t seed, uint64_t orders,
                                       int64_t most_work) {
  calls = calls.first(std::min(calls.size(), most_reordered_calls));
  Model model = side == &Counterpart::reference ? pair.reference : pair.candidate;
  int64_t work = 0;
  const auto answers = [&](uint64_t order) {
    Runner runner(model, {.seed = seed, .order_seed = order});
    Answers all;
    for (const ModelCall& call : calls) {
      const EntryPoint& entry = pair.entry_points[call.entry];
      std::vector<Fetched> outputs =
          runner.run(feeds_for(entry, call.inputs, model, side), fetches_for(entry, side), {});
      for (size_t i = 0; i < outputs.size(); ++i)
        all.emplace_back(entry.outputs[i].label, std::move(outputs[i]));
    }
    work += runner.work();
    return all;
  };
  const Answers plain = answers(0);
  for (const EntryPoint& entry : pair.entry_points)
    std::ranges::copy(fetches_for(entry, side), std::back_inserter(model.boundary.kept));
  model = lowered(std::move(model));
  for (uint64_t order = 1; order <= orders && (order <= 2 || work < most_work); ++order) {
    if (std::optional<Difference> difference = first_difference(plain, answers(order))) return difference;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Difference> difference_by_order(const ModelPair& pair, std::span<const ModelCall> calls,
                                              uint64_t seed) {
  // Far more orders go to clearing the reference, so that a race of its own is not blamed on the candidate.
  constexpr uint64_t thoroughness = 16;
  // Only then can the order of nodes matter.
  if (!writes_state(pair.candidate, output_nodes(pair, &Counterpart::result))) return std::nullopt;
  std::optional<Difference> difference =
      variation_of(pair, &Counterpart::result, calls, seed, usual_orders, usual_order_work);
  if (difference && variation_of(pair, &Counterpart::reference, calls, seed, usual_orders * thoroughness,
                                 usual_order_work * thoroughness))
    difference.reset();
  return difference;
}

bool reference_has_race(const ModelPair& pair, std::span<const ModelCall> calls, uint64_t seed) {
  return writes_state(pair.reference, output_nodes(pair, &Counterpart::reference)) &&
         variation_of(pair, &Counterpart::reference, calls, seed, usual_orders, usual_order_work);
}

}  // namespace graft
