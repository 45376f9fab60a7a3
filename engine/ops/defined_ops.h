#pragma once

#include <map>
#include <string_view>

#include "engine/ops/op.h"

// Custom ops that a pack defines. Two rule sets may define one name differently, so such an op is not in the
// table of the process: each definition has an Op of its own, and a node that points to it has that meaning.

namespace graft {

struct Definition;
struct Kernel;

/// What the layers above know of a defined op.
struct Meaning {
  const Definition* definition;
  const Kernel* kernel;
};

/// The op and what the meaning points to must last as long as the process, as the other ops do.
void set_meaning(const Op& op, Meaning meaning);
/// Null unless the op is a defined one.
const Meaning* meaning_of(const Op& op);
inline bool is_defined(const Op& op) { return meaning_of(op) != nullptr; }

/// While it lives, `find_op`, `op_named` and `op_names` know its ops, on this thread alone. It hides any
/// scope that was there before.
class OpScope {
 public:
  using Ops = std::map<std::string_view, const Op*>;

  OpScope();
  ~OpScope();
  OpScope(const OpScope&) = delete;
  OpScope& operator=(const OpScope&) = delete;

  void add(const Op& op) { ops_[op.name] = &op; }
  /// Those of the innermost scope.
  static const Ops& visible_ops();

 private:
  const OpScope* outer_;
  Ops ops_;
};

}  // namespace graft
