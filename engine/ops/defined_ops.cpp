#include "engine/ops/defined_ops.h"

#include <mutex>
#include <unordered_map>
#include <utility>

namespace graft {
namespace {

struct MeaningTable {
  std::mutex mutex;
  std::unordered_map<const Op*, Meaning> by_op;
};

MeaningTable& meaning_table() {
  static MeaningTable table;
  return table;
}

thread_local const OpScope* innermost_scope = nullptr;

}  // namespace

void set_meaning(const Op& op, Meaning meaning) {
  const std::lock_guard lock(meaning_table().mutex);
  meaning_table().by_op.emplace(&op, meaning);
}

const Meaning* meaning_of(const Op& op) {
  if (op.origin != Op::Origin::taught) return nullptr;
  const std::lock_guard lock(meaning_table().mutex);
  const auto found = meaning_table().by_op.find(&op);
  return found == meaning_table().by_op.end() ? nullptr : &found->second;
}

OpScope::OpScope() : outer_(std::exchange(innermost_scope, this)) {}
OpScope::~OpScope() { innermost_scope = outer_; }

const OpScope::Ops& OpScope::visible_ops() {
  static const Ops none;
  return innermost_scope != nullptr ? innermost_scope->ops_ : none;
}

}  // namespace graft
