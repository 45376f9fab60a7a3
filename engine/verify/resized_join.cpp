#include "engine/verify/resized_join.h"

#include <algorithm>

#include "engine/analysis/ends.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/searches.h"
#include "engine/graph/traversal.h"
#include "engine/verify/wider_inputs.h"

namespace graft {
namespace {

/// The same outputs and values, without what holds only for the joined graph or matters only for writing it.
FreezeOptions for_models_apart(FreezeOptions options, const ResizedJoin& join, const Model& joined) {
  options.freeze_variables = options.keep_reference = false;
  options.for_saved_model = true;
  options.keep_variables.clear();
  options.same_rows.clear();
  options.renames.clear();
  options.key_renames.clear();
  // So that they can be cut afterwards, by these names.
  for (const Cut& input : join.inputs)
    options.keep.push_back(fmt::format(R"(^\Q{}\E$)", parse_tensor_name(input.tensor).node));
  for (auto& [name, wanted] : options.signatures) wanted.inputs.clear();
  if (joined.signatures.empty() && options.signatures.empty() && options.outputs.empty())
    options.outputs = mapped(inference_sinks(joined), [&](NodeId id) { return joined.graph.name(id); });
  return options;
}

/// The feeding model is not on trial, and may want inputs that cannot be drawn, such as a JPEG.
void leave_out_feeding_model(Frozen& frozen) {
  const Graph& graph = frozen.model.graph;
  EntryPoint& entry = frozen.entry_points.front();
  const auto node_at = [&](const Counterpart& end) { return *find_node_of(graph, end.result); };
  std::vector<NodeId> resized;
  for (const Counterpart& input : entry.inputs) {
    if (frozen.widened.contains(input.reference)) resized.push_back(node_at(input));
  }
  const std::vector<bool> follows = descendants(graph, resized);
  std::erase_if(entry.outputs, [&](const Counterpart& output) { return !follows[node_at(output)]; });
  const std::vector<bool> needed = ancestors(graph, mapped(entry.outputs, node_at));
  std::erase_if(entry.inputs, [&](const Counterpart& input) { return !needed[node_at(input)]; });
}

}  // namespace

std::vector<std::string> check_resized_join(const ResizedJoin& join, const Model& joined,
                                            const FreezeOptions& options) {
  Journal unread(Journal::Detail::counts);
  Frozen apart;
  try {
    apart = freeze(join.apart, for_models_apart(options, join, joined), unread);
  } catch (const Error& error) {
    // That is no fault of the sizes. If the joined model has it too, it is refused in its turn.
    return {fmt::format("the new size of {} could not be tried, so try it in TensorFlow: {}",
                        list_some(mapped(join.inputs, &Cut::tensor)), error.diagnostics().front().message)};
  }
  if (!options.for_saved_model) apart.entry_points.resize(1);
  std::vector<std::string> notes;
  for (const EntryPoint& entry : apart.entry_points) {
    const FreezeOptions cutting{.signature = entry.signature,
                                .inputs = join.inputs,
                                .freeze_variables = false,
                                .for_saved_model = true,
                                .keep_reference = false};
    Frozen frozen = freeze(apart.model, cutting, unread);
    leave_out_feeding_model(frozen);
    if (!frozen.entry_points.front().outputs.empty())
      std::ranges::move(check_resized_inputs(frozen), std::back_inserter(notes));
  }
  sort_and_deduplicate(notes);
  return notes;
}

}  // namespace graft
