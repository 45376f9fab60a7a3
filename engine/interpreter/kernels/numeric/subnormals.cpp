#include "engine/interpreter/kernels/numeric/subnormals.h"

#include <cstdint>
#include <utility>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace graft::numeric {
namespace {

#if defined(__x86_64__)
/// Flush to zero, and denormals are zero.
constexpr uint64_t flush_bits = 0x8040;
uint64_t float_controls() { return _mm_getcsr(); }
void set_float_controls(uint64_t controls) { _mm_setcsr(controls); }
#elif defined(__aarch64__)
constexpr uint64_t flush_bits = 1 << 24;
uint64_t float_controls() {
  uint64_t controls = 0;
  asm volatile("mrs %0, fpcr" : "=r"(controls));
  return controls;
}
void set_float_controls(uint64_t controls) { asm volatile("msr fpcr, %0" : : "r"(controls)); }
#else
constexpr uint64_t flush_bits = 0;
uint64_t float_controls() { return 0; }
void set_float_controls(uint64_t /*controls*/) {}
#endif

/// Threads started meanwhile, such as oneDNN's, inherit the mode.
class FlushingScope {
 public:
  FlushingScope() { set_float_controls(before_ | flush_bits); }
  ~FlushingScope() { set_float_controls(before_); }
  FlushingScope(const FlushingScope&) = delete;
  FlushingScope& operator=(const FlushingScope&) = delete;

 private:
  uint64_t before_ = float_controls();
};

}  // namespace

Compute without_subnormals(Compute compute) {
  return [compute = std::move(compute)](const KernelCall& call) {
    const FlushingScope scope;
    return compute(call);
  };
}

}  // namespace graft::numeric
