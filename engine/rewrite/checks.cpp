#include "engine/rewrite/checks.h"

#include <algorithm>

#include "engine/base/vectors.h"
#include "engine/rewrite/find.h"

namespace graft {
namespace {

/// For as long as it lasts, kept nodes count as outputs. A rule cannot match through one, since it may be
/// fed, but it is written all the same, and so a check must.
class KeptAsOutputs {
 public:
  explicit KeptAsOutputs(Boundary& boundary) : boundary_(boundary), before_(boundary) {
    boundary.outputs.insert(boundary.outputs.end(), boundary.kept.begin(), boundary.kept.end());
    boundary.kept.clear();
  }
  ~KeptAsOutputs() { boundary_ = std::move(before_); }
  KeptAsOutputs(const KeptAsOutputs&) = delete;
  KeptAsOutputs& operator=(const KeptAsOutputs&) = delete;

 private:
  Boundary& boundary_;
  Boundary before_;
};

void add_causes(const std::string& node, Journal::Origin origin, Violation& violation) {
  if (origin.maker != nullptr)
    violation.causes.push_back({node, origin.maker->id, origin.maker->source, true});
  if (origin.changer != nullptr && origin.changer != origin.maker)
    violation.causes.push_back({node, origin.changer->id, origin.changer->source, false});
}

Violation violation_at(Workspace& workspace, NodeId root, std::vector<NodeId> matched,
                       const Journal& journal) {
  const Graph& graph = workspace.graph();
  Violation violation{graph.name(root), workspace.function_name(), graph.node(root).op->name};
  add_causes(violation.node, journal.origin(violation.function, root), violation);
  sort_and_deduplicate(matched);
  std::erase(matched, root);
  for (const NodeId id : matched) {
    violation.with.push_back(graph.name(id));
    add_causes(graph.name(id), journal.origin(violation.function, id), violation);
  }
  return violation;
}

void check_one_graph(Workspace workspace, const Journal& journal, std::vector<CheckResult>& results) {
  std::vector<NodeId> written = workspace.start_afresh();
  std::erase_if(written, [&](NodeId id) { return workspace.is_interface(id); });
  for (CheckResult& result : results) {
    const Check& check = *result.check;
    if (check.forbidden) {
      const auto take = [&](const Match& match) {
        result.violations.push_back(violation_at(workspace, match.root(), match.nodes, journal));
      };
      std::vector<OpenCondition> open;
      search_at(workspace, *check.forbidden, written, take, &open);
      for (const auto& [root, term, reason] : open) {
        const Node& node = workspace.graph().node(root);
        result.undecided.push_back(
            {node.name, workspace.function_name(), node.op->name, std::string(term->span.text()), reason});
      }
      continue;
    }
    for (const NodeId id : written) {
      if (!std::ranges::binary_search(check.allowed_ops, workspace.graph().node(id).op->name))
        result.violations.push_back(violation_at(workspace, id, {}, journal));
    }
  }
}

}  // namespace

std::vector<CheckResult> run_checks(Model& model, std::span<const std::shared_ptr<const Check>> checks,
                                    const Journal& journal) {
  std::vector<CheckResult> results = mapped(checks, [](const auto& check) { return CheckResult{check}; });
  if (results.empty()) return results;
  const KeptAsOutputs unfed(model.boundary);
  Effects effects(model);
  const auto shared = std::make_shared<Workspace::Shared>();
  check_one_graph(Workspace(model, effects, nullptr, shared), journal, results);
  for (auto& [name, function] : model.functions)
    check_one_graph(Workspace(model, effects, &function, shared), journal, results);
  return results;
}

}  // namespace graft
