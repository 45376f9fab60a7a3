# Writes a source that defines embedded_files() for the given files of the source tree. The assembler
# includes their bytes, which is far quicker than compiling them as arrays.
function(graft_embed output)
  set(paths ${ARGN})
  list(SORT paths)
  set(index 0)
  foreach(path IN LISTS paths)
    set(file "${PROJECT_SOURCE_DIR}/${path}")
    # The digest makes the source change whenever a file does, which compiler caches rely on.
    file(MD5 "${file}" digest)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    set(symbol "graft_embedded_${index}_${digest}")
    string(APPEND blobs
      "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${file}\"\n${symbol}_end:\n.popsection)\");\n"
      "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "    {\"${path}\", {${symbol}, ${symbol}_end}},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
#include "engine/base/embedded.h"
@blobs@
std::span<const graft::EmbeddedFile> graft::embedded_files() {
  static const EmbeddedFile files[] = {
@entries@  };
  return files;
}
]])
endfunction()
