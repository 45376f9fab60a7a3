#include "engine/io/numpy.h"
#include "tests/fuzz/harness.h"

namespace graft::fuzzing {

void exercise(std::string_view input) {
  const NamedTensors tensors =
      input.starts_with("PK") ? decode_npz(input) : NamedTensors{{"", decode_npy(input)}};
  for (const auto& [name, tensor] : tensors) {
    if (!identical(decode_npy(encode_npy(tensor)), tensor)) report("an array does not read back");
  }
}

}  // namespace graft::fuzzing
