#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/ops/attr.h"

namespace graft {

/// A named input or output of an op: one tensor, or a list whose length an attribute gives.
struct ArgDef {
  std::string name;
  /// Invalid when an attribute gives the type.
  DType type = DType::invalid;
  std::string type_attr{};
  std::string number_attr{};
  std::string type_list_attr{};
  bool is_reference = false;

  bool is_list() const { return !number_attr.empty() || !type_list_attr.empty(); }
};

struct AttrDef {
  std::string name;
  /// Of the items, when `is_list`.
  AttrValue::Kind kind = AttrValue::Kind::none;
  bool is_list = false;
  std::optional<AttrValue> default_value{};
  /// Empty when anything is allowed.
  AttrValue::List allowed{};
  std::optional<int64_t> minimum{};
};

/// What running a node does besides computing its outputs, from least to most.
enum class Effect {
  none,
  /// Gives something that its inputs do not determine, yet no order matters: a feed, a handle, a random draw.
  source,
  /// Reads state, so it is ordered against writes.
  read,
  /// Changes state, does input or output, or stops the run; or might, for all graft knows.
  write,
};

/// An op's part in TensorFlow 1 control flow. The Ref forms play the same parts.
enum class Flow { none, switch_, merge, enter, exit, next_iteration, loop_condition, trigger };

/// An op's signature and traits. There is one object per name, so ops compare by address.
struct Op {
  enum class Origin {
    builtin,
    /// The signature came from a model or from --op-defs; what the op does is still unknown.
    taught,
    /// Nothing is known but the name. A node that calls a function by its name has such an op.
    unknown,
  };

  std::string name;
  Origin origin = Origin::unknown;
  std::vector<ArgDef> inputs{};
  std::vector<ArgDef> outputs{};
  std::vector<AttrDef> attrs{};
  /// TensorFlow's own flag; `effect` is finer.
  bool stateful = false;
  bool commutative = false;
  /// Output i is input i, unchanged.
  bool forwards_inputs = false;
  /// The graph version from which TensorFlow rejects the op.
  std::optional<int> deprecated_at{};
  /// For an op that calls functions, the worst case: their bodies may do less.
  Effect effect = Effect::write;
  Flow flow = Flow::none;

  bool has_signature() const { return origin != Origin::unknown; }
  const AttrDef* find_attr(std::string_view attr) const;
};

/// Null unless the op's signature is known.
const Op* find_op(std::string_view name);
/// The op of this name, as an unknown op if need be.
const Op& op_named(std::string_view name);
/// Gives an unknown op its signature. Ops that have one keep it.
void teach_op(Op op);
/// Of all ops that have a signature, sorted.
std::vector<std::string> op_names();

}  // namespace graft
