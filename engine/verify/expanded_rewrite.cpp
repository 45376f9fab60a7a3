#include "engine/verify/expanded_rewrite.h"

#include "engine/verify/trials/conclusions.h"

namespace graft {

ExpandedRewrite::ExpandedRewrite(const Frozen& frozen, const Model& result, const Journal& journal,
                                 const Replay& replay)
    : plain_frozen(frozen), plain_result(result), replay_(replay), names_(definitions_in(frozen.model)) {
  names_.merge(definitions_in(result));
  for (const Firing& firing : journal.firings()) {
    if (firing.evidence) names_.merge(definitions_in(*firing.evidence));
  }
  if (names_.empty()) return;
  Model reference = *frozen.reference;
  expand_definitions(reference);
  frozen_ = frozen;
  frozen_->reference = std::make_shared<const Model>(std::move(reference));
  result_ = result;
  expansions_ = {expand_definitions(frozen_->model), expand_definitions(*result_)};
}

Model ExpandedRewrite::replay(int64_t rule_firings) const {
  Model model = replay_(rule_firings);
  if (!names_.empty()) expand_definitions(model);
  return model;
}

void ExpandedRewrite::add_parts(NodePlaces& places) const {
  NodePlaces parts;
  for (const DefinitionExpansion& expansion : expansions_) {
    for (const auto& [part, whole] : expansion.wholes) {
      if (places.contains({part.first, whole})) parts.insert(part);
    }
  }
  places.merge(parts);
}

void ExpandedRewrite::note_in(Verdict& verdict) const {
  verdict.basis.definitions.assign(names_.begin(), names_.end());
  std::set<std::string> gaps;
  for (const DefinitionExpansion& expansion : expansions_)
    gaps.insert(expansion.gaps.begin(), expansion.gaps.end());
  for (const std::string& gap : gaps) note_gap(verdict, gap);
}

}  // namespace graft
