// A graph is millions of small objects, and mimalloc serves those much faster than the C library does.
// Linking it replaces malloc and delete.
//
// Page faults would take a tenth of a run, so graft asks for huge pages. mimalloc's own option for that tries
// the system's reserved ones first, and touching those kills a process whose container is allowed none.

#include <mimalloc.h>

#include <new>

#include "engine/base/platform.h"

namespace {

constexpr std::size_t large_block = 256 << 10;

[[gnu::constructor]] void configure_allocator() {
  constexpr long milliseconds_kept = 1000;
#if MI_MALLOC_VERSION < 212
  mi_option_set_default(mi_option_decommit_delay, milliseconds_kept);
  // Later versions do this by themselves. Without it, each block of over 16 MiB is mapped anew.
  mi_reserve_os_memory(256 << 20, true, false);
#else
  mi_option_set_default(mi_option_purge_delay, milliseconds_kept);
#endif
  // Small objects fill the memory that follows the first of them.
  void* first = mi_malloc(1);
  graft::prefer_huge_pages(first, 24 << 20);
  mi_free(first);
}

}  // namespace

// mimalloc's own would abort, where graft reports that memory ran out.
void* operator new(std::size_t size) {
  void* memory = mi_malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  if (size >= large_block) graft::prefer_huge_pages(memory, size);
  return memory;
}

void* operator new[](std::size_t size) { return operator new(size); }
