#pragma once

#include <unordered_set>

#include "engine/analysis/effects.h"
#include "engine/analysis/handles.h"
#include "engine/graph/numbering.h"

namespace graft {

/// Numbers a model's tensors in terms that another model shares: through calls, with constants folded, and
/// with variables, tables and files by what they hold.
class ModelNumbers {
 public:
  /// `outputs` are all that is ever fetched. `names` has, for nodes that count by name, such as inputs and
  /// random ops, the names of their counterparts in the other model.
  ModelNumbers(const Model& model, std::vector<NodeId> outputs, std::map<std::string, std::string> names);

  /// Of the main graph. What `known` gives comes first.
  Numbering number(const Numbering::Known& known);

  /// Of what a node of the main graph does, apart from its inputs.
  uint64_t operation(const Node& node) { return operation(node, names_); }
  /// Of an If or a Case, and of those of its branches that `counts`.
  uint64_t conditional(const Graph& graph, NodeId id, const Numbering& earlier,
                       const std::function<bool(const std::string&)>& counts);
  bool is_constant(uint64_t number) const { return constants_.contains(number); }
  /// Of the nodes of every function that has been numbered. One that runs only on some branch counts with
  /// that
  /// branch, since it might fail elsewhere.
  const std::unordered_set<uint64_t>& numbers_in_functions() const { return numbers_in_functions_; }

 private:
  struct FunctionNumbers {
    std::vector<uint64_t> results{};
    /// Of its results and its effects.
    uint64_t whole = 0;
  };

  uint64_t operation(const Node& node, const std::map<std::string, std::string>& names);
  uint64_t constant(const Constant& value);
  std::map<NodeId, uint64_t> stored_contents();
  std::vector<uint64_t> by_value(const Graph& graph, NodeId id, const Numbering& earlier, uint64_t writes);
  std::vector<uint64_t> folded(const Node& node, const std::vector<uint64_t>& inputs);
  /// Without `arguments`, those count by their places.
  const FunctionNumbers& function(const std::string& name, const std::vector<uint64_t>& arguments,
                                  uint64_t branch = 0);

  const Model& model_;
  std::map<std::string, std::string> names_;
  Effects effects_;
  /// By id: what the outputs and the initializers need.
  std::vector<bool> runs_;
  std::vector<uint64_t> writes_;
  /// The small constants, by number.
  std::unordered_map<uint64_t, Constant> constants_;
  std::map<NodeId, uint64_t> stored_;
  std::vector<HandleGroup> written_;
  std::map<std::tuple<std::string, std::vector<uint64_t>, uint64_t>, FunctionNumbers> functions_;
  /// Of the branches around the function that is being numbered; 0 outside all.
  uint64_t branches_ = 0;
  std::set<std::string> open_functions_;
  std::unordered_set<uint64_t> numbers_in_functions_;
};

/// Whether a node may fail by itself, and does not only hold a value or hand one on.
bool may_fail(const Node& node);

}  // namespace graft
