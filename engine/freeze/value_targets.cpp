#include "engine/freeze/value_targets.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/steps/step.h"
#include "engine/graph/calls.h"
#include "engine/graph/resources.h"
#include "engine/graph/searches.h"
#include "engine/graph/signatures.h"
#include "engine/graph/traversal.h"
#include "engine/io/checkpoint/saved_state.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

[[noreturn]] void fail_on_several_targets(const std::vector<std::string>& names) {
  throw Error(fmt::format("that name stands for {}", counted(std::ssize(names), "node")),
              "give one of these: " + list_some(names));
}

Port existing_port(const Graph& graph, NodeId id, int port) {
  return graph.tensor_named(fmt::format("{}:{}", graph.name(id), port));
}

}  // namespace

std::vector<NodeId> variable_nodes_of(const Graph& graph) {
  return nodes_where(graph, [&](NodeId id) { return graph.node(id).op->has(Trait::variable); });
}

std::string variable_identity(const Node& variable) {
  return resource_identity(variable).value_or(variable.name);
}

std::vector<std::string> variable_names(const Node& variable) {
  std::vector<std::string> names{variable.name};
  const AttrValue* shared = variable.find_attr("shared_name");
  const bool has_own = shared != nullptr && shared->kind() == AttrValue::Kind::text &&
                       !shared->text().empty() && !is_anonymous_variable(variable);
  if (has_own && shared->text() != variable.name) names.push_back(shared->text());
  return names;
}

std::vector<std::string> variable_keys(const Model& model, const Node& variable) {
  const auto saved = model.variables.find(variable.name);
  if (saved == model.variables.end() || saved->second.key.empty()) return {};
  const std::string& key = saved->second.key;
  if (!key.ends_with(variable_value_suffix)) return {key};
  return {without_value_suffix(key), key};
}

ValueTargets::ValueTargets(const Freezing& work) : work_(work), graph_(work.model.graph) {
  std::map<std::string, NodeId> by_identity;
  for (const NodeId id : variable_nodes_of(graph_)) {
    const Node& node = graph_.node(id);
    const std::optional<std::string> identity = resource_identity(node);
    const NodeId first = firsts_[id] = identity ? by_identity.try_emplace(*identity, id).first->second : id;
    aliases_[first].push_back(id);
    for (const std::string& name : variable_names(node)) by_name_[name].insert(first);
    for (const std::string& key : variable_keys(work.model, node)) by_key_[key].insert(first);
  }
}

std::optional<ValueTarget> ValueTargets::find(const std::string& name) const {
  const TensorName tensor = parse_tensor_name(name);
  const std::optional<NodeId> id = graph_.find(tensor.node);
  if (id && firsts_.contains(*id) && tensor.port == 0) return ValueTarget{{}, {copy_in_use(firsts_.at(*id))}};
  if (id) return ValueTarget{{}, existing_port(graph_, *id, tensor.port)};
  if (const std::optional<NodeId> variable = find_variable(name))
    return ValueTarget{{}, {copy_in_use(*variable)}};
  return find_in_calls(tensor);
}

std::optional<NodeId> ValueTargets::find_variable(const std::string& name) const {
  const std::string bare = to_string(parse_tensor_name(name));
  for (const VariablesByName* index : {&by_name_, &by_key_}) {
    const auto found = index->find(bare);
    if (found == index->end()) continue;
    if (found->second.size() > 1)
      fail_on_several_targets(mapped(found->second, [&](NodeId id) { return graph_.name(id); }));
    return *found->second.begin();
  }
  return std::nullopt;
}

std::optional<ValueTarget> ValueTargets::find_in_calls(const TensorName& tensor) const {
  const std::string ending = "/" + tensor.node;
  std::vector<ValueTarget> found;
  std::vector<ValueTarget> under_scopes;
  for (const ValueTarget& target : nodes_in_calls()) {
    const std::string& name = node_of(target).name;
    if (name == tensor.node || whole_name(target) == tensor.node) found.push_back(target);
    if (name.ends_with(ending)) under_scopes.push_back(target);
  }
  if (found.empty()) found = std::move(under_scopes);
  if (found.empty()) return std::nullopt;
  if (found.size() > 1)
    fail_on_several_targets(mapped(found, [&](const ValueTarget& each) { return whole_name(each); }));
  ValueTarget& target = found.front();
  target.port = existing_port(graph_of(target), target.port.node, tensor.port);
  if (is_variable(target)) target.port.node = firsts_.at(target.port.node);
  return target;
}

std::vector<ValueTarget> ValueTargets::nodes_in_calls() const {
  const Rewriter* inlining = rewriter_of(StepKind::inline_call).get();
  std::vector<ValueTarget> nodes;
  for (const NodeId id : graph_.nodes()) {
    if (needed()[id] && work_.journal.origin({}, id).maker == inlining) nodes.push_back({{}, {id}});
  }
  for (const std::string& name : functions_run_by(graph_, needed(), work_.model.functions)) {
    const Function& function = work_.model.functions.at(name);
    for (const NodeId id : function.body.nodes()) {
      if (!function.is_interface(id)) nodes.push_back({name, {id}});
    }
  }
  return nodes;
}

std::string ValueTargets::whole_name(const ValueTarget& target) const {
  return target.function.empty() ? node_of(target).name : target.function + "/" + node_of(target).name;
}

/// Keras 3 exports a variable twice: under its path, with no saved value and no use, and as `path_1`.
NodeId ValueTargets::copy_in_use(NodeId variable) const {
  const auto& saved = work_.model.variables;
  const Node& node = graph_.node(variable);
  if (saved.contains(node.name) || is_needed({{}, {variable}})) return variable;
  const std::string lead = node.name + "_";
  std::set<NodeId> copies;
  for (auto other = saved.lower_bound(lead); other != saved.end() && other->first.starts_with(lead);
       ++other) {
    const std::optional<NodeId> id = graph_.find(other->first);
    const bool is_numbered = other->first.find_first_not_of("0123456789", lead.size()) == std::string::npos;
    if (!is_numbered || !id || !firsts_.contains(*id) || !needed()[*id]) continue;
    const Node& copy = graph_.node(*id);
    if (copy.attr("dtype") == node.attr("dtype") && copy.attr("shape") == node.attr("shape"))
      copies.insert(firsts_.at(*id));
  }
  return copies.size() == 1 ? *copies.begin() : variable;
}

std::vector<std::string> ValueTargets::inputs_keyed(const std::string& name) const {
  std::vector<std::string> tensors;
  for (const Entry& entry : work_.entries) {
    for (const Endpoint& input : entry.inputs) {
      if (input.key.empty()) continue;
      // A key is the name of its node in the result, so it may come with a port.
      const bool has_port = name == input.key + ":0" && !graph_.find(input.key);
      if (input.key == name || has_port || (input.component && spells_label(name, label_of(input))))
        tensors.push_back(input.tensor);
    }
  }
  sort_and_deduplicate(tensors);
  return tensors;
}

std::map<NodeId, std::string> ValueTargets::parts_of(const std::string& name) const {
  const std::string lead = to_string(parse_tensor_name(name)) + "[";
  std::map<NodeId, std::string> parts;
  for (auto key = by_key_.lower_bound(lead); key != by_key_.end() && key->first.starts_with(lead); ++key) {
    if (!key->first.ends_with(']')) continue;
    for (const NodeId id : key->second)
      parts[id] = key->first.substr(lead.size(), key->first.size() - lead.size() - 1);
  }
  return parts;
}

bool ValueTargets::is_alias(const std::string& name) const {
  const std::string bare = to_string(parse_tensor_name(name));
  return by_name_.contains(bare) || by_key_.contains(bare) || !parts_of(name).empty();
}

std::string ValueTargets::nearest(const std::string& name, bool (*suits)(const Node&)) const {
  std::vector<std::string> names = keys_of(by_name_);
  for (const auto& [key, variables] : by_key_) {
    if (key.find("/.ATTRIBUTES/") == std::string::npos) names.push_back(key.substr(0, key.find('[')));
  }
  for (const NodeId id : graph_.nodes()) {
    if (needed()[id] && suits(graph_.node(id)) && !graph_.name(id).starts_with("Func/"))
      names.push_back(graph_.name(id));
  }
  for (const ValueTarget& target : nodes_in_calls()) {
    const Node& node = node_of(target);
    if (!suits(node) || node.name.starts_with("Func/")) continue;
    // The scopes that inlining adds would put a name far from the one that was mistyped.
    for (size_t start = 0, slash = 0; slash != std::string::npos; start = slash + 1) {
      names.push_back(node.name.substr(start));
      slash = node.name.find('/', start);
    }
  }
  sort_and_deduplicate(names);
  return did_you_mean(parse_tensor_name(name).node, names, 3);
}

const Graph& ValueTargets::graph_of(const ValueTarget& target) const {
  return target.function.empty() ? graph_ : work_.model.functions.at(target.function).body;
}

bool ValueTargets::is_variable(const ValueTarget& target) const {
  return target.function.empty() && firsts_.contains(target.port.node);
}

bool ValueTargets::is_needed(const ValueTarget& target) const {
  if (!target.function.empty()) return true;
  const auto is_node_needed = [&](NodeId id) -> bool { return needed()[id]; };
  return is_variable(target) ? std::ranges::any_of(aliases_of(target.port.node), is_node_needed)
                             : is_node_needed(target.port.node);
}

std::vector<NodeId> ValueTargets::variables() const { return keys_of(aliases_); }

const std::vector<bool>& ValueTargets::needed() const {
  if (!needed_.empty()) return needed_;
  const auto is_kept = keep_matcher(work_.options);
  std::vector<NodeId> roots = nodes_where(graph_, [&](NodeId id) { return is_kept(graph_.name(id)); });
  std::ranges::copy(all_roots(work_), std::back_inserter(roots));
  return needed_ = ancestors(graph_, roots);
}

}  // namespace graft
