#pragma once

#include <list>
#include <map>
#include <string>

#include "engine/graph/function.h"

namespace graft {

/// The function that a PartitionedCall, or a node whose op is a function, calls.
FunctionRef callee_of(const Node& call);

/// The branches of an If, else first, or of a Case.
std::vector<FunctionRef> branches_of(const Node& conditional);

/// A library's functions with their attribute placeholders filled in.
class FunctionInstances {
 public:
  explicit FunctionInstances(const FunctionLibrary& library) : library_(library) {}

  /// The same object for the same attributes. Fails when there is no such function.
  const Function& instance(const FunctionRef& reference);

 private:
  struct Entry {
    const Function* generic;
    bool has_placeholders;
    std::list<std::pair<Attrs, Function>> instances{};
  };

  const FunctionLibrary& library_;
  std::map<std::string, Entry> entries_;
};

}  // namespace graft
