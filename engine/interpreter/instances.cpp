#include "engine/interpreter/instances.h"

#include <algorithm>

#include "engine/base/error.h"

namespace graft {

const Function& FunctionInstances::instance(const FunctionRef& reference) {
  auto entry = entries_.find(reference.name);
  if (entry == entries_.end()) {
    const auto found = library_.find(reference.name);
    if (found == library_.end()) fail("the model has no function '{}'", reference.name);
    const Graph& body = found->second.body;
    const bool is_generic =
        std::ranges::any_of(body.nodes(), [&](NodeId id) { return has_placeholders(body.node(id)); });
    entry = entries_.emplace(reference.name, Entry{&found->second, is_generic}).first;
  }
  auto& [generic, is_generic, instances] = entry->second;
  if (!is_generic) return *generic;
  for (const auto& [attrs, function] : instances) {
    if (attrs == reference.attrs) return function;
  }
  Function function = *generic;
  for (const NodeId id : function.body.nodes())
    function.body.update(id, instantiated(function.body.node(id), reference));
  return instances.emplace_back(reference.attrs, std::move(function)).second;
}

}  // namespace graft
