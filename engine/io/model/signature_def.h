#pragma once

#include "engine/graph/model.h"
#include "proto/saved_model.pb.h"

namespace graft {

Signature signature_from_proto(const pb::SignatureDef& proto);
pb::SignatureDef signature_to_proto(const Signature& signature);

/// "y:0" for "y": TensorFlow's Python takes a bare name for an op, and returns nothing for it.
std::string with_port(std::string_view tensor);

}  // namespace graft
