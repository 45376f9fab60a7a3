#pragma once

#include <optional>

#include "engine/definitions/expansion.h"
#include "engine/verify/trials/idle_nodes.h"
#include "engine/verify/verify.h"

namespace graft {

/// The models of a rewrite, with ordinary nodes in the place of defined ops. Where there are none, nothing is
/// copied. All that it is given must outlive it.
class ExpandedRewrite {
 public:
  ExpandedRewrite(const Frozen& frozen, const Model& result, const Journal& journal, const Replay& replay);

  const Frozen& frozen() const { return frozen_ ? *frozen_ : plain_frozen; }
  const Model& result() const { return result_ ? *result_ : plain_result; }
  Model replay(int64_t rule_firings) const;

  /// Adds the nodes into which those among `places` were expanded.
  void add_parts(NodePlaces& places) const;
  /// Lists the definitions, and what they left unchecked.
  void note_in(Verdict& verdict) const;

  const Frozen& plain_frozen;
  const Model& plain_result;

 private:
  const Replay& replay_;
  std::set<std::string> names_;
  std::optional<Frozen> frozen_;
  std::optional<Model> result_;
  std::vector<DefinitionExpansion> expansions_;
};

}  // namespace graft
