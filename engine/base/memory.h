#pragma once

namespace graft {

/// Tells the allocator to keep freed memory for reuse, which spares an inference thousands of page faults.
/// It affects the whole process, so it is for a program to call, not a library.
void keep_freed_memory();

}  // namespace graft
