#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/ops/attr.h"

// What TensorFlow's ops are. Signatures come from proto/op_signatures.pbtxt and traits from
// proto/op_traits.txt, and TensorFlow's kernels from proto/op_kernels.txt; attr.h holds the values of
// attributes. Code that treats a kind of op asks for a trait, and lists no names, so that a new op needs only
// its kernel and its line of traits. Of an op that is not built in, the worst is assumed.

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

/// An op's signature and traits. Ops compare by address: there is one per name, but for defined_ops.h.
struct Op {
  enum class Origin {
    builtin,
    /// The signature came from a model, from --op-defs or from a definition; only the last says more.
    taught,
    /// Nothing is known but the name. A node that calls a function by its name has such an op.
    unknown,
  };
  /// How the op runs the functions in its attributes, if that is all it does.
  enum class Call { none, once, if_, case_, while_ };
  /// How far two right implementations may differ, from least to most.
  enum class Rounding {
    /// It moves, selects or compares values, or gives whole numbers.
    exact,
    /// It rounds, but IEEE 754 fixes every bit.
    fixed,
    /// A function such as Exp, whose last bits depend on the instructions used.
    last_bits,
    /// It adds up many terms, in an order that TensorFlow leaves open.
    summation,
  };
  enum class Trait {
    placeholder,  ///< Placeholder and its variants, PlaceholderWithDefault included.
    variable,     ///< Declares a variable, of the resource or the reference kind.
    table,        ///< Declares a lookup table.
    random,       ///< Draws other values on every run.
    aliases,  ///< Hands on its input's very buffer, so that later writes to a reference variable show in it.
    picks_first_of_equals,  ///< Commutative, but for which of 0.0 and -0.0 it gives.
    overwrites,             ///< Gives a variable or a table its whole value, as an initializer does.
    exports,                ///< Gives the whole value of a variable or a table.
    checkpoint,             ///< Saves or restores.
    trains,                 ///< An optimizer's update.
    bookkeeping,            ///< Reports on a model: a summary, or a test for initialization.
    structural,             ///< Computes no value: part of a function's interface, a NoOp or an Assert.
    saturates,              ///< Flattens out, so that its result may say nothing of its input.
    has_pole,         ///< Gives an infinity for a small input, such as 0, without anything having overflowed.
    keeps_values,     ///< Its result has the shape of its operand, and for whole numbers the values.
    moves_values,     ///< Its result holds values of its operands, in another shape.
    keeps_magnitude,  ///< A comparison of its result still says something of its operands.
    adds,             ///< Adds two tensors.
    divides,          ///< Fails where input 1 is an integer 0.
    compares,         ///< Acts by which of its inputs is larger.
    broadcasts,       ///< Its two inputs mostly have one shape.
    multiplies_matrices,  ///< Inputs 0 and 1 are matrices.
    convolves,            ///< Inputs 0 and 1 are images and filters.
    indexes_rows,         ///< Input 1 holds indices into the first axis of input 0.
    indexes_columns,      ///< Input 1 holds indices into the second axis of input 0.
    indexes_elements,     ///< Input 1 holds coordinates in input 0.
    indexes_segments,     ///< Input 1 holds segment ids in any order, and input 2 the number of segments.
    takes_sparse,         ///< Takes the parts of a sparse tensor.
    parses_examples,      ///< Input 0 holds serialized tf.Examples.
    splits_text,          ///< Input 0 holds texts to split into words.
    looks_up,             ///< Input 1 holds keys to find in a table.
    adds_keys,            ///< Input 1 holds keys to put in a table.
    adds_keys_from_file,  ///< Input 1 names a file of keys to put in a table.
    in_place,             ///< Writes into the buffer of input 0, and hands that buffer on.
    may_alias,            ///< For some shapes, its result lies in the buffer of an input.
    quantization,         ///< Quantizes, dequantizes, or computes on quantized values.
    seeded,       ///< Draws values that follow from its inputs, by an algorithm that XLA does not share.
    elementwise,  ///< Each element of its result follows from those at its place in the broadcast inputs.
    monotone,     ///< Elementwise, and monotone in each input on either side of zero.
    steps,        ///< Gives floats, but jumps from one to the next, as Floor does.
    underflows,   ///< May give zero where the true result is only very small.
    measures,     ///< Its result follows from the shapes of its inputs alone.
    edits_text,   ///< Changes or splits some of the texts in input 0, and leaves others as they are.
    hashes,       ///< Gives each text one of `num_buckets` numbers.
    batches,      ///< Calls its function on the rows of several requests at once.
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
  Call call = Call::none;
  Rounding rounding = Rounding::exact;
  /// A bit for each Trait.
  uint64_t traits = 0;
  /// Its line of proto/op_kernels.txt.
  std::string_view kernels{};

  bool has(Trait trait) const { return (traits >> static_cast<int>(trait) & 1) != 0; }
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
