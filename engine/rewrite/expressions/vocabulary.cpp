#include "engine/rewrite/expressions/vocabulary.h"

#include <unordered_map>

#include "engine/base/text.h"
#include "engine/rewrite/driver.h"

namespace graft {
namespace {

struct FunctionTable {
  FunctionTable() {
    for (const auto family : {graph_functions, value_functions, action_functions}) {
      for (RuleFunction& function : family()) {
        RuleFunctionSignature& signature = function.signature;
        // Among the built-in functions, `n` and `x` always stand for one node or tensor.
        const std::string first = signature.usage.substr(signature.name.size() + 1, 2);
        signature.takes_tensor = (first[0] == 'n' || first[0] == 'x') && (first[1] == ',' || first[1] == ')');
        // `twin` also enters its node among those that later calls may find.
        function.is_repeatable = !signature.is_action && signature.name != "twin";
        add(std::move(function));
      }
    }
  }

  void add(RuleFunction function) {
    const std::string name = function.signature.name;
    std::erase_if(signatures, [&](const RuleFunctionSignature& known) { return known.name == name; });
    signatures.push_back(function.signature);
    by_name.insert_or_assign(name, std::move(function));
  }

  std::unordered_map<std::string, RuleFunction> by_name;
  Vocabulary signatures;
};

FunctionTable& function_table() {
  static FunctionTable table;
  return table;
}

}  // namespace

Port RuleCall::port(size_t place) const {
  const std::optional<Port> port = arguments[place].port();
  if (!port) fail("expected a node of the graph, not {}", arguments[place].kind_name());
  if (!graph().contains(port->node)) fail("an earlier statement removed this node");
  return *port;
}

void register_rule_function(RuleFunction function) { function_table().add(std::move(function)); }

const RuleFunction& rule_function(const std::string& name) {
  const auto found = function_table().by_name.find(name);
  if (found == function_table().by_name.end()) fail("unknown function '{}'", name);
  return found->second;
}

const Vocabulary& vocabulary() { return function_table().signatures; }

RuleFunction yielding_to_ops(RuleFunction function) {
  function.signature.yields_to_ops = true;
  return function;
}

RuleFunction describe_function(std::string usage, std::string description,
                               std::function<Value(const RuleCall&)> call) {
  constexpr int any_number = 1 << 20;
  const size_t open = usage.find('(');
  const std::vector<std::string> names = split(usage.substr(open + 1, usage.size() - open - 2), ',');
  RuleFunctionSignature signature{.name = usage.substr(0, open), .description = std::move(description)};
  for (const std::string& name : names) {
    if (trimmed(name) == "regex") signature.regex_argument = signature.min_arguments;
    if (!trimmed(name).empty()) ++signature.min_arguments;
  }
  signature.max_arguments = usage.ends_with("...)") ? any_number : signature.min_arguments;
  signature.usage = std::move(usage);
  return {std::move(signature), std::move(call)};
}

}  // namespace graft
