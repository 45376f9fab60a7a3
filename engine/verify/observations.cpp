#include "engine/verify/observations.h"

#include <algorithm>

#include "engine/base/error.h"

namespace graft {

const Observations::Seen* Observations::find(const std::string& function, Port port) {
  const std::lock_guard lock(mutex_);
  if (!has_run_) {
    has_run_ = true;
    for (size_t entry = 0; entry < plans_.size(); ++entry) observe_entry(entry);
    follow_replacements();
  }
  const std::unordered_map<Port, Seen>& seen = seen_[function];
  // Only the result has the tensors that rules added, and it is a second run to see those.
  if (!seen.contains(port) && !calls_for_result_.empty()) {
    for (const ModelCall& call : std::exchange(calls_for_result_, {}))
      observe(after_, call.entry, call.inputs);
    follow_replacements();
  }
  const auto found = seen.find(port);
  return found == seen.end() ? nullptr : &found->second;
}

void Observations::observe_entry(size_t entry) {
  std::vector<InputSpec> specs = plans_[entry].specs;
  for (size_t i = 0; i < plans_[entry].given.size(); ++i) specs[i].value = plans_[entry].given[i];
  if (!obstacle_to_drawing(specs).empty()) return;
  Random random(0);
  try {
    for (int layout = 0; layout < layout_count(specs); ++layout) {
      // A batch of one would hide mistakes of broadcasting.
      std::optional<Tensors> inputs = draw_inputs(specs, {Style::small_positive, 1, layout}, random);
      if (!observe(before_, entry, *inputs)) {
        const CalledModel called = called_by(entry_points_[entry], before_, &Counterpart::result);
        inputs = layout == 0 ? with_fitting_shapes(called, specs, *inputs, Style::small_positive, random)
                             : std::nullopt;
        if (!inputs || !observe(before_, entry, *inputs)) continue;
      }
      calls_for_result_.push_back({entry, std::move(*inputs)});
      return;
    }
  } catch (const Error&) {
    // The trials of the whole model report it.
    return;
  }
}

bool Observations::observe(const Model& model, size_t entry, const Tensors& inputs) {
  constexpr int64_t most_kept_values = 64;
  decltype(seen_) fresh;
  SessionOptions options;
  options.limits = trial_limits();
  options.observer = [&](const std::string& function, NodeId id, std::span<const Tensor> outputs) {
    for (int port = 0; port < std::ssize(outputs); ++port) {
      const Tensor& value = outputs[port];
      if (!value.valid()) continue;
      const bool is_kept = value.size() <= most_kept_values && is_integer(value.dtype());
      fresh[function].try_emplace({id, port}, Seen{value.dtype(), value.dims(), is_kept ? value : Tensor()});
    }
  };
  const EntryPoint& point = entry_points_[entry];
  const std::vector<Fetched> results = Session(model, options)
                                           .try_run(feeds_for(point, inputs, model, &Counterpart::result),
                                                    fetches_for(point, &Counterpart::result));
  if (std::ranges::count(results, Fetched::Outcome::failed, &Fetched::outcome) > 0) return false;
  for (auto& [function, seen] : fresh) seen_[function].merge(seen);
  return true;
}

void Observations::follow_replacements() {
  for (const Firing& firing : journal_.firings()) {
    if (!firing.evidence) continue;
    std::unordered_map<Port, Seen>& seen = seen_[firing.function];
    const Evidence& evidence = *firing.evidence;
    for (size_t i = 0; i < evidence.before.results.size(); ++i) {
      const auto was = seen.find(evidence.before.results[i]);
      if (was != seen.end()) seen.try_emplace(evidence.after.results[i], Seen(was->second));
    }
  }
}

}  // namespace graft
