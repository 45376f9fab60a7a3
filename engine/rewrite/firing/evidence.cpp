#include "engine/rewrite/firing/evidence.h"

#include <algorithm>

#include "engine/analysis/batch_sizes.h"
#include "engine/base/vectors.h"
#include "engine/graph/numbering.h"
#include "engine/interpreter/kernel.h"
#include "engine/rewrite/expressions/evaluator.h"
#include "engine/rewrite/firing/region.h"

namespace graft {
namespace {

bool calls_function(const Term& term, std::string_view name) {
  const auto inside = [&](const Term& operand) { return calls_function(operand, name); };
  return (term.kind == Term::Kind::function && term.text == name) ||
         std::ranges::any_of(term.operands, inside) || std::ranges::any_of(term.keywords, inside);
}

bool calls_function(const Rule& rule, std::string_view name) {
  const auto calls = [&](const Term& term) { return calls_function(term, name); };
  return std::ranges::any_of(rule.conditions, calls) ||
         std::ranges::any_of(rule.replacement, calls, &Statement::value) ||
         (rule.group && std::ranges::any_of(rule.group->key, calls));
}

/// Whether the term may ask what a node computes that the pattern does not have.
bool opens_other_nodes(const Term& term, const Match& match) {
  const auto inside = [&](const Term& operand) { return opens_other_nodes(operand, match); };
  if (term.kind == Term::Kind::member && opens_node(term.text)) {
    const Term& owner = term.operands[0];
    if (owner.slot == no_slot || !match.bindings[owner.slot].is<Value::NodeRef>()) return true;
  }
  return std::ranges::any_of(term.operands, inside);
}

/// Whether only other targets read the node, so that a rule may change it and make up for that in them.
bool is_hidden_by_targets(const Draft& draft, NodeId id) {
  const std::span<const Use> uses = draft.graph.uses(id);
  return !uses.empty() && draft.workspace.pin(id) == nullptr && std::ranges::all_of(uses, [&](Use use) {
    return draft.is_new(use.node) || draft.targets.contains(use.node);
  }) && id != draft.match_of(id).root();
}

}  // namespace

EvidenceRecorder::EvidenceRecorder(Draft& draft)
    : draft_(draft),
      evidence_(std::make_shared<Evidence>()),
      roots_(mapped(draft.matches, &Match::root)),
      reads_facts_(calls_function(draft.rule, "known")),
      reads_batches_(calls_function(draft.rule, "batch_of")) {
  for (const Draft::Matched& matched : draft.matched) inside_.insert(matched.node);
  const Rule& rule = draft.rule;
  note_opened_by(rule.conditions);
  if (rule.group) note_opened_by(rule.group->key);
  const std::vector<Value> bindings = draft.bindings();
  for (const Slot slot : draft.matches[0].bound)
    evidence_->bindings.emplace_back(rule.names[slot], describe(bindings[slot], draft.graph));
}

void EvidenceRecorder::note_opened_by(std::span<const Term> terms) {
  for (const Term& term : terms) {
    if (!opens_other_nodes(term, draft_.matches[0])) continue;
    std::vector<NodeId> opened;
    for (const Match& match : draft_.matches) {
      Evaluator evaluator(draft_.workspace, match.bindings);
      evaluator.note_opened_nodes(opened);
      evaluator.evaluate(term);
    }
    // Most conditions only rule an op out, and a node that cannot be run would leave the firing unchecked.
    std::erase_if(opened, [&](NodeId id) {
      const Op& op = *draft_.graph.node(id).op;
      return op.effect != Effect::none || op.flow != Flow::none || find_kernel(op) == nullptr;
    });
    take_inside(opened);
  }
}

void EvidenceRecorder::take_inside(std::span<const NodeId> opened) {
  Workspace& workspace = draft_.workspace;
  for (const NodeId id : opened) {
    if (draft_.graph.contains(id) && !workspace.is_fed(id) && !workspace.is_interface(id)) inside_.insert(id);
  }
}

bool EvidenceRecorder::is_inside(Port port) {
  if (inputs_.contains(port)) return false;
  Workspace& workspace = draft_.workspace;
  if (inside_.contains(port.node) || draft_.is_new(port.node))
    return !draft_.graph.contains(port.node) || !draft_.graph.node(port.node).is("Placeholder");
  if (workspace.constant_node(port)) return true;
  // What the rule knew of a shape vector holds only as long as that is computed from its tensor.
  if (!reads_facts_ || !workspace.is_pure(port.node) || workspace.is_fed(port.node)) return false;
  const TensorFacts& facts = workspace.shapes().facts(port);
  return facts.value.valid() || facts.elements.has_value();
}

void EvidenceRecorder::note_input(Port port) {
  if (!inputs_.insert(port).second) return;
  const TensorFacts& facts = draft_.workspace.shapes().facts(port);
  const DType dtype = facts.dtype != DType::invalid ? facts.dtype : draft_.graph.dtype(port);
  evidence_->inputs.push_back(
      {port, draft_.graph.name(port), dtype, facts.shape, facts.value, facts.elements});
  if (!reads_batches_ || !has_dynamic_batch(facts.shape)) return;
  const Port first = draft_.workspace.batch_sizes().first_like(port);
  evidence_->inputs.back().batch = batches_.try_emplace(first, batches_.size() + 1).first->second;
}

Excerpt EvidenceRecorder::excerpt(std::vector<Port> results, const std::vector<NodeId>& shown,
                                  bool as_remembered) {
  const Graph& graph = draft_.graph;
  Excerpt made{.nodes = {}, .results = std::move(results)};
  std::unordered_set<NodeId> seen;
  // Each entry waits here until its inputs have been taken.
  std::vector<std::pair<Excerpt::Entry, size_t>> path;
  const auto enter = [&](NodeId id) {
    const Excerpt::Entry* remembered = draft_.remembered.find(id);
    const bool is_remembered = as_remembered && remembered != nullptr;
    if ((!is_remembered && !graph.contains(id)) || !seen.insert(id).second) return;
    path.emplace_back(is_remembered ? *remembered : entry_of(graph, id), 0);
  };
  const auto reach = [&](Port port) {
    if (!graph.contains(port.node) || is_inside(port)) return enter(port.node);
    note_input(port);
  };
  const auto finish_path = [&] {
    while (!path.empty()) {
      auto& [entry, next] = path.back();
      if (next < entry.inputs.size()) {
        reach(entry.inputs[next++]);
        continue;
      }
      made.nodes.push_back(std::move(entry));
      path.pop_back();
    }
  };
  for (const Port result : made.results) reach(result), finish_path();
  for (const NodeId id : shown) enter(id), finish_path();
  return made;
}

void EvidenceRecorder::record_before() {
  const Graph& graph = draft_.graph;
  std::vector<Port> results;
  take_inside(draft_.opened);
  for (const auto& [id, shapes] : draft_.edited) inside_.insert(id);
  for (size_t place = 0; place < draft_.targets.size(); ++place) {
    const Draft::Target& target = draft_.targets[place];
    if (!target.is_insertion) inside_.insert(target.node);
    if (output_count(graph.node(target.node)) == 0 || is_hidden_by_targets(draft_, target.node)) continue;
    const std::vector<int> needed =
        target.tensors.size() > 1 ? needed_ports(draft_, target.node) : std::vector{0};
    for (const int port : needed.empty() ? std::vector{0} : needed) {
      if (port >= std::ssize(target.tensors) || target.tensors[port].node == no_node) continue;
      results.push_back({target.node, port});
      replaced_.emplace_back(place, port);
      if (are_duplicates(graph, target.node, target.tensors[port].node))
        inside_.insert(target.tensors[port].node);
    }
  }
  for (const NodeId root : roots_) {
    if (!draft_.targets.empty() || draft_.edited.empty() || !graph.contains(root) ||
        output_count(graph.node(root)) == 0)
      continue;
    for (const int port : needed_ports(draft_, root)) results.push_back({root, port});
  }
  evidence_->before = excerpt(std::move(results), roots_, true);
}

std::shared_ptr<const Evidence> EvidenceRecorder::record_after() {
  std::vector<Port> results = evidence_->before.results;
  for (size_t i = 0; i < replaced_.size(); ++i) {
    const std::vector<Port>& tensors = draft_.targets[replaced_[i].first].tensors;
    results[i] = tensors[replaced_[i].second];
  }
  const std::vector<NodeId> shown = results.empty() ? roots_ : std::vector<NodeId>();
  evidence_->after = excerpt(std::move(results), shown, false);
  return evidence_;
}

}  // namespace graft
