#include "engine/freeze/steps/step.h"

#include <array>

namespace graft {
namespace {

std::shared_ptr<const Rewriter> describe_step(std::string_view name, std::string description) {
  return std::make_shared<const Rewriter>(
      Rewriter{.id = "graft/" + std::string(name), .description = std::move(description)});
}

/// Empty where the journal only counts them.
std::vector<std::string> stored_names(const Function& function, const Journal& journal) {
  if (!journal.keeps_firings()) return std::vector<std::string>(function.node_count());
  std::vector<std::string> names;
  for (const NodeId id : function.body.nodes()) {
    if (!function.is_interface(id)) names.push_back(function.body.name(id));
  }
  return names;
}

}  // namespace

const std::shared_ptr<const Rewriter>& rewriter_of(StepKind kind) {
  static const std::array rewriters = {
      describe_step("import", "Another graph joins this one under a prefix."),
      describe_step("inline", "A call gives way to the body of its function."),
      describe_step("cut", "An input becomes a Placeholder, and what only computed it goes."),
      describe_step("prune", "No output, initializer or kept node needs these."),
      describe_step("freeze", "A variable that nothing writes becomes a constant."),
      describe_step("initialize", "The result fills its tables and finds its assets by itself."),
      describe_step("name", "Inputs and outputs take their names from the signature."),
      describe_step("rename", "A node takes the name that was asked for."),
      describe_step("colocate", "A node cannot be colocated with one that is gone."),
      describe_step("saver", "A SavedModel needs nodes that restore and save its variables."),
      describe_step("order",
                    "A loader would drop a control edge that doubles a data edge, so a NoOp carries it."),
      describe_step("bind", "An input, a tensor or a variable has the value that was given for it."),
      describe_step("weights", "A variable or a constant takes a new value from a file."),
      describe_step("restore", "A variable takes its value from another key of the checkpoint."),
      describe_step("signature", "A signature has the keys and tensors that were asked for."),
      describe_step("same-rows", "An input repeats one row, so its first row is tiled to the batch."),
  };
  return rewriters[static_cast<size_t>(kind)];
}

Step::Step(Journal& journal, StepKind kind, Graph& graph, std::string function)
    : journal_(journal),
      graph_(graph),
      firing_{.rewriter = rewriter_of(kind), .function = std::move(function)},
      edit_(graph) {}

void Step::replace(Port removed, Port successor) {
  if (journal_.keeps_firings()) firing_.successors.emplace_back(graph_.name(removed), graph_.name(successor));
}

void Step::commit() { journal_.record(std::move(firing_), graph_, edit_.commit()); }

void record_added_function(Journal& journal, StepKind kind, const Function& function) {
  journal.record(
      {.rewriter = rewriter_of(kind), .function = function.name, .added = stored_names(function, journal)});
}

void record_removed_function(Journal& journal, const Function& function) {
  journal.record({.rewriter = rewriter_of(StepKind::prune),
                  .function = function.name,
                  .removed = stored_names(function, journal)});
}

}  // namespace graft
