#pragma once

#include <string>
#include <vector>

#include "engine/freeze/freeze.h"
#include "engine/interpreter/session.h"
#include "tests/support/notation.h"
#include "tests/support/testing.h"

namespace graft::testing {

using Names = std::vector<std::string>;

/// The Placeholders of `body` are its arguments, in order.
void define(Model& model, const std::string& name, const std::string& body, const Names& results,
            const Names& must_run = {});
/// Puts the value in the model's checkpoint.
void store(Model& model, const std::string& variable, const Tensor& value);
/// Each pair is a key and its tensor.
void sign(Model& model, const std::string& name, const std::map<std::string, std::string>& inputs,
          const std::map<std::string, std::string>& outputs);

/// Freezes and finishes, and checks what must always hold: the result is valid, the journal accounts for
/// every node, and freezing the result again changes nothing.
Frozen checked_freeze(const Model& model, const FreezeOptions& options = {});
std::string freeze_error(const Model& model, const FreezeOptions& options = {});
/// Replays the journal over the node names of `before`, in the main graph and in each function.
void check_accounts_for(const Journal& journal, const Model& before, const Model& after);

Tensor floats(const std::vector<float>& values);
/// The first output of the first entry point, after checking that the reference agrees. Feeds go by label.
std::vector<double> result_of(const Frozen& frozen, const Feeds& feeds);

Names ops_of(const Graph& graph);
size_t count_op(const Graph& graph, std::string_view op);
/// Whether `later` cannot run before `earlier`.
bool waits_for(const Graph& graph, const std::string& later, const std::string& earlier);
std::string notes_of(const Frozen& frozen);

}  // namespace graft::testing
