#pragma once

#include <string>
#include <vector>

#include "engine/freeze/state.h"
#include "engine/graph/signatures.h"

// The steps of `freeze` that give the result other signatures than the model has, by the file that holds
// them. A key that they add has no type yet: write_signatures.cpp infers it once the graph is frozen.

namespace graft {

/// wanted_signatures.cpp: puts the signatures of the options in the place of the model's.
void define_signatures(Freezing& work);
/// Whether those choose tensors. Calls must then be inlined first, since a call needs all its inputs.
bool regroups_tensors(const FreezeOptions& options);
/// Once they are inlined: frees each signature from the inputs that only its neighbours need.
void separate_signatures(Freezing& work);

/// signature_keys.cpp: what a name stands for: a key of `tensors`, a component of one, or else a tensor.
SignatureTensor tensor_for(const SignatureTensors& tensors, const std::string& name);
std::vector<Endpoint> endpoints_of(const SignatureTensors& tensors);
/// Replaces the first entry's outputs by those of the options, and adds those that they add.
void choose_outputs(Freezing& work);
/// Whether the options gave this tensor its key, before any was renamed.
bool has_given_key(const Freezing& work, const Entry& entry, const Endpoint& endpoint, bool is_input);
/// Renames keys, and makes a signature of a bare graph that was given any. Gives the inputs and outputs whose
/// keys are the options' doing.
std::vector<const Endpoint*> settle_keys(Freezing& work);

/// naming.cpp: the result that the IdentityN of an inlined call hands on; of any other node, `port` itself.
/// That IdentityN would make each output wait for all the others.
Port past_inlined_call(const Graph& graph, Port port);

/// settle_inputs.cpp: by id, the nodes that run or are read when `inputs` are fed and `roots` are fetched.
std::vector<bool> nodes_run(const Freezing& work, const std::vector<Endpoint>& inputs,
                            const std::vector<Endpoint>& roots);

}  // namespace graft
