// A graph is millions of small objects, and mimalloc serves those much faster than the C library does.
// Linking it replaces malloc and delete.

#include <mimalloc.h>

#include <new>

namespace {

// Tensors come and go by the megabyte, and huge pages spare thousands of page faults for each.
const bool has_huge_pages = (mi_option_enable(mi_option_large_os_pages), true);

}  // namespace

// mimalloc's own would abort, where graft reports that memory ran out.
void* operator new(std::size_t size) {
  void* memory = mi_malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void* operator new[](std::size_t size) { return operator new(size); }
