#include "engine/audit/history_lookup.h"

#include <re2/re2.h>

#include <algorithm>

#include "engine/audit/call_scopes.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/node.h"

namespace graft {
namespace {

using SubjectsByName = std::map<std::string, std::vector<const Subject*>>;

/// Without what printing puts around a name: quotes, a control input's '^', and a port.
TensorName pasted_tensor(const std::string& text) {
  static const RE2 marks(R"(^[\s^`'"]+|[\s`'"]+$)");
  static const RE2 quote_before_port(R"(`(:\d+)$)");
  std::string name = text;
  RE2::GlobalReplace(&name, marks, "");
  RE2::Replace(&name, quote_before_port, R"(\1)");
  RE2::GlobalReplace(&name, "…", "...");
  return parse_tensor_name(name);
}

std::string reversed_name(const std::string& name) { return {name.rbegin(), name.rend()}; }

std::vector<const Subject*> subjects_under(const SubjectsByName& table, const std::string& name) {
  return table.contains(name) ? table.at(name) : std::vector<const Subject*>();
}

/// Where a key's new name was taken, its nodes are numbered.
bool is_named_for_key(const std::string& node, const std::string& wanted) {
  return node == wanted || (node.starts_with(wanted + "_") &&
                            node.find_first_not_of("0123456789", wanted.size() + 1) == std::string::npos);
}

/// A key need not have been a node's name, so only the flag tells what became of it.
SubjectsByName nodes_of_renamed_keys(const HistoryIndex& index) {
  const StoredAudit& audit = index.audit();
  const auto step = std::ranges::find(audit.firings, "graft/signature", &StoredFiring::rule);
  if (step == audit.firings.end() || !audit.options.contains("rename-key")) return {};
  SubjectsByName nodes;
  for (const std::string& pair : split(join(audit.options.at("rename-key"), ","), ',')) {
    const std::string_view renaming = trimmed(pair);
    const size_t sign = renaming.find('=');
    if (sign == std::string_view::npos) continue;
    const std::string wanted = legal_node_name(renaming.substr(sign + 1));
    for (const std::string& node : step->changed) {
      if (is_named_for_key(node, wanted))
        nodes[std::string(renaming.substr(0, sign))].push_back(index.find_node(step->function, node));
    }
  }
  return nodes;
}

}  // namespace

HistoryLookup::HistoryLookup(const HistoryIndex& index)
    : index_(index), by_renamed_key_(nodes_of_renamed_keys(index)) {
  for (const Subject& subject : index.subjects()) {
    if (subject.is_function || is_output_name(subject.name)) continue;
    by_ending_[{subject.function, reversed_name(subject.name)}] = &subject;
    if (!subject.function.empty()) by_name_in_function_[subject.name].push_back(&subject);
    if (const std::string printed = without_call_scopes(subject.name); printed != subject.name)
      by_short_name_[printed].push_back(&subject);
  }
}

HistoryLookup::Found HistoryLookup::find(const std::string& name, const std::string& function) const {
  if (Subjects exact = named_exactly(name, function); !exact.empty()) return {std::move(exact)};
  const TensorName tensor = pasted_tensor(name);
  Found found{named_exactly(tensor.node, function), tensor.port};
  if (found.subjects.empty()) found.subjects = printed_as(tensor.node, function);
  if (!found.subjects.empty()) return found;

  found.subjects = ending_in(tensor.node, function);
  if (found.subjects.size() > 1) {
    std::vector<std::string> candidates = mapped(found.subjects, &Subject::name);
    std::ranges::sort(candidates);
    return {.candidates = std::move(candidates)};
  }
  if (function.empty())
    std::ranges::copy(in_functions(tensor.node, !found.subjects.empty()), std::back_inserter(found.subjects));
  return found;
}

std::vector<std::string> HistoryLookup::aliases() const {
  std::vector<std::string> names;
  for (const SubjectsByName* table : {&by_short_name_, &by_name_in_function_, &by_renamed_key_})
    std::ranges::move(keys_of(*table), std::back_inserter(names));
  for (const Subject& subject : index_.subjects()) {
    if (subject.is_function) names.push_back(subject.name);
  }
  sort_and_deduplicate(names);
  return names;
}

HistoryLookup::Subjects HistoryLookup::named_exactly(const std::string& name,
                                                     const std::string& function) const {
  if (const Subject* node = index_.find_node(function, name)) return {node};
  if (!function.empty()) return {};
  if (const Subject* whole = index_.find_function(name)) return {whole};
  return subjects_under(by_renamed_key_, name);
}

/// All of them, since the user who pasted the name cannot tell which it was. The main graph's come alone.
HistoryLookup::Subjects HistoryLookup::printed_as(const std::string& name,
                                                  const std::string& function) const {
  Subjects all = subjects_under(by_short_name_, name);
  Subjects own = all;
  std::erase_if(own, [&](const Subject* subject) { return subject->function != function; });
  return own.empty() && function.empty() ? all : own;
}

/// Those that are `name` under more scopes, as inlining makes them. "..." stands for any part of a name.
HistoryLookup::Subjects HistoryLookup::ending_in(const std::string& name, const std::string& function) const {
  const size_t gap = name.find("...");
  const bool has_gap = gap != std::string::npos;
  const std::string start = has_gap ? name.substr(0, gap) : "";
  const std::string end = reversed_name(has_gap ? name.substr(name.rfind("...") + 3) : "/" + name);
  Subjects subjects;
  for (auto place = by_ending_.lower_bound({function, end});
       place != by_ending_.end() && place->first.first == function && place->first.second.starts_with(end);
       ++place) {
    if (place->second->name.starts_with(start)) subjects.push_back(place->second);
  }
  return subjects;
}

HistoryLookup::Subjects HistoryLookup::in_functions(const std::string& name, bool has_inlined_copy) const {
  Subjects subjects = subjects_under(by_name_in_function_, name);
  // A function is dropped once it is inlined, but its nodes live on in their copies.
  std::erase_if(subjects, [&](const Subject* subject) {
    return has_inlined_copy && subject->events.size() == 1 &&
           subject->events[0]->event.firing->rule == "graft/prune";
  });
  return subjects;
}

}  // namespace graft
