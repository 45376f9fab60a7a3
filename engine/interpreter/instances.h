#pragma once

#include <list>
#include <map>
#include <string>

#include "engine/graph/calls.h"

namespace graft {

/// A library's functions with their attribute placeholders filled in.
class FunctionInstances {
 public:
  explicit FunctionInstances(const FunctionLibrary& library) : library_(library) {}

  /// The same object for the same attributes. Fails when there is no such function.
  const Function& instance(const FunctionRef& reference);

 private:
  struct Entry {
    const Function* generic;
    bool is_generic;
    std::list<std::pair<Attrs, Function>> instances{};
  };

  const FunctionLibrary& library_;
  std::map<std::string, Entry> entries_;
};

}  // namespace graft
