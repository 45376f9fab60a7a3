#pragma once

// Every call that needs Linux or glibc, so that a port changes platform.cpp. The rest of graft uses standard
// C++, POSIX and the builtins of GCC and Clang, with these exceptions:
//  - cmake/Embed.cmake writes assembler directives for ELF.
//  - In engine/interpreter/kernels/numeric/, subnormals.cpp sets the floating-point mode of x86-64 and
//    AArch64 only, and arithmetic.h and fused_gemm.cpp compile hot loops for wider vectors too on x86-64.
//  - Tensors and checksums are read and written as they lie in memory, so the machine must be little-endian.

#include <cstdint>
#include <filesystem>

struct stat;

namespace graft {

/// Swaps two existing files or directories in one step. False if that fails, as on some file systems.
bool exchange_paths(const std::filesystem::path& first, const std::filesystem::path& second);

/// The descriptor of a new file that has no name, and so vanishes with the process. Negative on failure.
int open_unnamed_file(const std::filesystem::path& directory);

/// A hint that this much will be written to the file, whose size stays as it is.
void reserve_disk_space(int descriptor, size_t bytes);

/// In nanoseconds.
int64_t modification_time(const struct stat& status);

/// This process's NAME=VALUE entries, ended by a null.
char** environment_variables();

/// How many cores this process may run on.
int usable_cores();

/// Bytes of this process that are resident, and not backed by a file. 0 where the system does not tell.
int64_t private_memory();

constexpr size_t huge_page_bytes = 2 << 20;
/// A hint for the huge pages that this memory lies in. For less than one it does not pay: in a virtual
/// machine, a fresh one can take milliseconds.
void prefer_huge_pages(void* start, size_t bytes);

}  // namespace graft
