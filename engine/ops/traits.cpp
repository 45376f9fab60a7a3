#include "engine/ops/traits.h"

#include <algorithm>
#include <initializer_list>

namespace graft {
namespace {

bool is_one_of(const Op& op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op.name) != names.end();
}

bool name_contains_any(const Op& op, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return op.name.find(part) != std::string::npos; });
}

Flow flow_of(const Op& op) {
  if (is_one_of(op, {"Switch", "RefSwitch", "_SwitchN"})) return Flow::switch_;
  if (is_one_of(op, {"Merge", "RefMerge", "_XlaMerge"})) return Flow::merge;
  if (is_one_of(op, {"Enter", "RefEnter"})) return Flow::enter;
  if (is_one_of(op, {"Exit", "RefExit"})) return Flow::exit;
  if (is_one_of(op, {"NextIteration", "RefNextIteration"})) return Flow::next_iteration;
  if (op.name == "LoopCond") return Flow::loop_condition;
  return op.name == "ControlTrigger" ? Flow::trigger : Flow::none;
}

bool only_reads_state(const Op& op) {
  return is_one_of(op, {"ReadVariableOp", "_ReadVariablesOp", "ResourceGather", "ResourceGatherNd",
                        "VariableShape", "VarIsInitializedOp", "IsVariableInitialized", "DisableCopyOnRead",
                        "LookupTableFind", "LookupTableFindV2", "LookupTableSize", "LookupTableSizeV2",
                        "LookupTableExport", "LookupTableExportV2", "RefIdentity"});
}

/// TensorFlow calls these stateless, though they touch state, files, other machines or their input's memory.
bool writes_unflagged(const Op& op) {
  const bool takes_reference = std::ranges::any_of(op.inputs, &ArgDef::is_reference);
  const bool takes_resource =
      std::ranges::any_of(op.inputs, [](const ArgDef& arg) { return arg.type == DType::resource; });
  const bool runs_functions = std::ranges::any_of(
      op.attrs, [](const AttrDef& attr) { return attr.kind == AttrValue::Kind::function; });
  return takes_reference || takes_resource || runs_functions || (op.outputs.empty() && op.name != "NoOp") ||
         name_contains_any(op, {"Inplace", "TensorArray", "Queue", "TPU", "Xla", "PyFunc", "Debug"}) ||
         is_one_of(op, {"ReadFile", "MatchingFiles", "ImmutableConst", "StackPop", "StackPush",
                        "GenerateVocabRemapping"});
}

Effect effect_of(const Op& op) {
  if (op.flow != Flow::none || op.name == "_Retval") return Effect::none;
  if (is_placeholder(op) || is_variable(op) || is_table(op) || is_random(op)) return Effect::source;
  if (is_one_of(op, {"_Arg", "FakeParam", "Empty", "DeviceIndex"})) return Effect::source;
  if (only_reads_state(op)) return Effect::read;
  return op.stateful || writes_unflagged(op) ? Effect::write : Effect::none;
}

}  // namespace

void add_traits(Op& op) {
  op.flow = flow_of(op);
  op.effect = effect_of(op);
  op.forwards_inputs =
      is_one_of(op, {"Identity", "IdentityN", "StopGradient", "PreventGradient", "Snapshot"});
  // Add also joins strings, which the matcher takes into account.
  op.commutative = op.commutative || is_one_of(op, {"Add", "Maximum", "Minimum"});
}

bool is_placeholder(const Op& op) {
  return is_one_of(op, {"Placeholder", "PlaceholderV2", "PlaceholderWithDefault"});
}

bool is_variable(const Op& op) { return is_one_of(op, {"VarHandleOp", "VariableV2", "Variable"}); }

bool is_table(const Op& op) {
  return is_one_of(
      op, {"HashTable", "HashTableV2", "MutableHashTable", "MutableHashTableV2", "MutableHashTableOfTensors",
           "MutableHashTableOfTensorsV2", "MutableDenseHashTable", "MutableDenseHashTableV2"});
}

bool is_random(const Op& op) {
  return is_one_of(op, {"RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal",
                        "ParameterizedTruncatedNormal", "RandomShuffle", "RandomGamma", "RandomPoisson",
                        "RandomPoissonV2", "Multinomial", "FractionalAvgPool", "FractionalMaxPool"});
}

bool only_calls_functions(const Op& op) {
  return is_one_of(op, {"PartitionedCall", "StatefulPartitionedCall", "If", "StatelessIf", "Case",
                        "StatelessCase", "While", "StatelessWhile"});
}

}  // namespace graft
