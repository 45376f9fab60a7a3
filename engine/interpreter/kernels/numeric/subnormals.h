#pragma once

#include <cstdint>

namespace graft::numeric {

/// While one lives, its thread reads and writes subnormal floats as zero. TensorFlow runs its kernels so,
/// and it shows: there Log(Exp(-100)) is minus infinity.
class FlushSubnormals {
 public:
  FlushSubnormals();
  ~FlushSubnormals();
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  uint64_t controls_before_;
};

}  // namespace graft::numeric
