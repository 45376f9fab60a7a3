#include "engine/audit/history.h"

#include "engine/audit/history_lookup.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

/// Of the functions, or of the nodes.
std::vector<std::string> audited_names(const HistoryIndex& index, bool of_functions) {
  std::vector<std::string> names;
  for (const Subject& subject : index.subjects()) {
    if (subject.is_function == of_functions) names.push_back(subject.name);
  }
  sort_and_deduplicate(names);
  return names;
}

[[noreturn]] void fail_on_unknown_function(const HistoryIndex& index, const std::string& function) {
  throw Error(index.audit().untouched_in_functions
                  ? fmt::format("no such function: '{}'", function)
                  : fmt::format("nothing fired in a function named '{}'", function),
              did_you_mean(function, audited_names(index, true), 3));
}

[[noreturn]] void fail_on_unknown_node(const HistoryIndex& index, const std::string& name,
                                       const std::string& function) {
  const StoredAudit& audit = index.audit();
  const bool lists_all =
      function.empty() ? audit.untouched.has_value() : audit.untouched_in_functions.has_value();
  const std::string hint = did_you_mean(name, audited_names(index, false), 3);
  throw Error(lists_all
                  ? fmt::format("no such node: the audit knows no node named '{}'", name)
                  : fmt::format("no firing names '{}': it is untouched, or there is no such node", name),
              hint.empty() ? did_you_mean(name, audited_names(index, true), 3) : hint);
}

}  // namespace

std::vector<NodeHistory> trace_node(const StoredAudit& audit, const std::string& name,
                                    const std::string& function) {
  const HistoryIndex index(audit);
  const HistoryLookup::Found found = HistoryLookup(index).find(name, function);
  if (!found.candidates.empty())
    throw Error(fmt::format("several names end in '{}'", name),
                "give one whole, or use --function: " + list_some(found.candidates));
  if (found.subjects.empty() && !function.empty() && index.find_function(function) == nullptr)
    fail_on_unknown_function(index, function);
  if (found.subjects.empty()) fail_on_unknown_node(index, name, function);
  return mapped(found.subjects, [&](const Subject* subject) {
    return index.history(index.output_of(*subject, found.port), found.port);
  });
}

}  // namespace graft
