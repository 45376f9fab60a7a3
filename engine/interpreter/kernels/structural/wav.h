#pragma once

#include <string>

#include "engine/tensor/tensor.h"

namespace graft::structural {

/// The bytes of a 16-bit PCM file, as EncodeWav writes it. `audio` is float32 of shape [samples, channels],
/// and is clipped to [-1, 1].
std::string wav_file(const Tensor& audio, int64_t sample_rate);

}  // namespace graft::structural
