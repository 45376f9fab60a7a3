#include "engine/interpreter/kernels/numeric/onednn.h"

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl.h>

#include "engine/base/platform.h"

namespace graft::numeric {
namespace {

struct OneDnn {
  OneDnn() {
    void* library = dlopen(shared_library_file("dnnl", DNNL_VERSION_MAJOR).c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return;
    sgemm = reinterpret_cast<decltype(sgemm)>(dlsym(library, "dnnl_sgemm"));
    thread_count = reinterpret_cast<decltype(thread_count)>(dlsym(library, "omp_get_max_threads"));
    set_thread_count = reinterpret_cast<decltype(set_thread_count)>(dlsym(library, "omp_set_num_threads"));
  }

  decltype(&dnnl_sgemm) sgemm = nullptr;
  /// Of the calling thread. Null if the library was built without OpenMP.
  int (*thread_count)() = nullptr;
  void (*set_thread_count)(int) = nullptr;
};

}  // namespace

bool onednn_gemm(ProductSize size, MatrixView<const float> a, MatrixView<const float> b,
                 MatrixView<float> out) {
  static const OneDnn library;
  if (library.sgemm == nullptr) return false;
  const bool has_threads = library.thread_count != nullptr && library.set_thread_count != nullptr;
  const int threads = has_threads ? library.thread_count() : 1;
  if (threads > 1) library.set_thread_count(1);
  const dnnl_status_t status =
      library.sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', size.rows, size.columns, size.depth,
                    1, a.data, a.pitch, b.data, b.pitch, 0, out.data, out.pitch);
  if (threads > 1) library.set_thread_count(threads);
  return status == dnnl_success;
}

}  // namespace graft::numeric
