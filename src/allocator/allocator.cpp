// A graph is millions of small objects, and mimalloc serves those much faster than the C library does.
// Some builds of it replace malloc and free too, and some do not.

#include <mimalloc.h>

#include <new>

#include "engine/base/platform.h"

namespace {

/// Reusing freed memory spares an inference thousands of page faults.
[[gnu::constructor]] void keep_freed_memory() {
  constexpr long milliseconds = 1000;
#if MI_MALLOC_VERSION < 212
  mi_option_set_default(mi_option_decommit_delay, milliseconds);
  // Later versions do this by themselves. Without it, each block of over 16 MiB is mapped anew.
  mi_reserve_os_memory(256 << 20, true, false);
#else
  mi_option_set_default(mi_option_purge_delay, milliseconds);
#endif
}

}  // namespace

void* operator new(std::size_t size) {
  void* memory = mi_malloc(size);
  // mimalloc's own would abort, where graft reports that memory ran out.
  if (memory == nullptr) throw std::bad_alloc();
  // Not by mimalloc's option, which tries the system's reserved huge pages first. Touching one of those kills
  // a process whose container is allowed none.
  if (size >= graft::huge_page_bytes) graft::prefer_huge_pages(memory, size);
  return memory;
}

void* operator new[](std::size_t size) { return operator new(size); }
void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete[](void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { mi_free(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { mi_free(memory); }
