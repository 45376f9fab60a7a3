#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/freeze/state.h"

// `FreezeOptions::restores`: variables that take their values from other keys of the checkpoint.

namespace graft {

struct RestoredVariable {
  /// Its place in `FreezeOptions::restores`.
  size_t pattern;
  /// The one that matched.
  std::string name;
  std::string key;
};
/// By the identity of the variable, which all its nodes share.
using RestoredVariables = std::map<std::string, RestoredVariable>;

/// Before the reference is taken, so that it has the same values. Nothing is read yet: a pattern may well
/// match variables that only training uses, and that have no such key.
RestoredVariables restore_as_asked(Freezing& work);

/// Once the graph is pruned: checks the variables that are left, records the step, and notes moving averages
/// that were not taken. `overridden` are the identities of the variables that have since got other values.
void account_for_restores(Freezing& work, const RestoredVariables& restored,
                          const std::set<std::string>& overridden);

}  // namespace graft
