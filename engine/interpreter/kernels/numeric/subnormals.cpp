#include "engine/interpreter/kernels/numeric/subnormals.h"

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

}  // namespace

FlushSubnormals::FlushSubnormals() : controls_before_(float_controls()) {
  set_float_controls(controls_before_ | flush_bits);
}

FlushSubnormals::~FlushSubnormals() { set_float_controls(controls_before_); }

}  // namespace graft::numeric
