#pragma once

#include <string>
#include <vector>

#include "engine/interpreter/kernel.h"
#include "engine/notation/syntax.h"
#include "engine/ops/defined_ops.h"

// Gives custom ops the meaning that a pack's `definitions` state. read_definitions.h checks the YAML and
// makes an Op for each, with the signature from op_signature.h. body.h turns the statements into ordinary
// nodes for one node of the op, and that is all that the op means: its kernel runs those nodes
// (definition_kernel.cpp), and the verifier puts them in the node's place (expansion.h). use_definitions.h
// points a model's nodes at the ops of one rule set.
//
// A definition is its author's word on a kernel that graft never sees. So it serves to check and to run, and
// no value or node that comes from it is ever written into a model.

namespace graft {

struct Definition {
  Op op;
  Kernel kernel{};
  /// "serving.yaml:3".
  std::string source{};
  /// The parameters that stand for `op.inputs`.
  std::vector<Word> inputs{};
  std::vector<Assignment> statements{};
  /// The definitions that its statements name.
  std::vector<const Definition*> uses{};
  /// The signature came from --op-defs or from a model, and not from the definition.
  bool has_stated_signature = false;
  /// Its nodes once all definitions are expanded, and how deeply those nest.
  int64_t size = 0;
  int depth = 0;
  /// The attributes among its parameters, as written: `_tile` says that `tile` changes no value.
  std::vector<Word> attrs{};
};

/// Null unless the op is a defined one.
inline const Definition* definition_of(const Op& op) {
  const Meaning* meaning = meaning_of(op);
  return meaning != nullptr ? meaning->definition : nullptr;
}

/// Runs the definition's nodes, and infers shapes through them. The definition must outlive it.
Kernel kernel_of(const Definition& definition);

}  // namespace graft
