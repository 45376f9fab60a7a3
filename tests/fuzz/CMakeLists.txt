# Each NAME_fuzzer.cpp is one program, fuzz_NAME. scripts/fuzz sets the flags that instrument the engine.
file(GLOB fuzzers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_fuzzer.cpp)
foreach(source IN LISTS fuzzers)
  string(REPLACE "_fuzzer.cpp" "" name "${source}")
  add_executable(fuzz_${name} ${source} harness.cpp)
  target_link_libraries(fuzz_${name} PRIVATE graft_engine)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
