cmake_minimum_required(VERSION 3.22)
project(graft VERSION 0.2.0 DESCRIPTION "Rewrites TensorFlow graphs by YAML rules" LANGUAGES CXX)

option(GRAFT_BUILD_TESTS "Build the tests" ON)
option(GRAFT_FUZZ "Build the libFuzzer targets, with Clang; see scripts/fuzz" OFF)
option(GRAFT_UNITY "Compile each folder as one translation unit, which suits a build from scratch" OFF)
option(GRAFT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(GRAFT_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Only the numeric kernels gain from -O3, and the rest builds much sooner without it.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# Folded constants must be the same bits on every machine, so no fused multiply-add behind our back.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${GRAFT_WERROR}>:-Werror>)
# Nothing reads errno or the floating-point flags; told so, GCC vectorizes more loops, with the same results.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-fno-math-errno;-fno-trapping-math>")

# Clang reports the deprecations inside libstdc++ 12's own stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

# GCC 12 finds overlapping copies in plain string concatenation (its bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()

if(GRAFT_SANITIZE)
  # -Og builds as fast as -O0 does, and the tests then run much sooner.
  add_compile_options(-Og -fsanitize=address,undefined -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Unity.cmake)

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
file(GLOB protos CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" proto/*.proto)
foreach(proto IN LISTS protos)
  string(REPLACE ".proto" ".pb" stem "${generated}/${proto}")
  add_custom_command(OUTPUT "${stem}.cc" "${stem}.h" DEPENDS "${proto}" VERBATIM
    COMMAND "${GRAFT_PROTOC}" -I . --cpp_out "${generated}" "${proto}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  list(APPEND generated_sources "${stem}.cc")
endforeach()

file(GLOB embedded CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  proto/op_signatures.pbtxt proto/op_*.txt rules/*.yaml rules/superseded/*.yaml engine/*/assets/*)
graft_embed("${generated}/embedded_files.cpp" ${embedded})
list(APPEND generated_sources "${generated}/embedded_files.cpp")
set_source_files_properties(${generated_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS engine/*.cpp)
set_source_files_properties(engine/base/version.cpp PROPERTIES COMPILE_DEFINITIONS
  "GRAFT_VERSION=\"${PROJECT_VERSION}\"")
file(GLOB numeric_sources CONFIGURE_DEPENDS engine/interpreter/kernels/numeric/*.cpp)
# A source with options of its own is left out of a unity build, so there they go to its folder's unit.
if(GRAFT_UNITY)
  set(numeric_sources "${PROJECT_BINARY_DIR}/CMakeFiles/graft_engine.dir/Unity/unity_numeric_cxx.cxx")
endif()
set_source_files_properties(${numeric_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_source_files_properties(engine/interpreter/kernels/numeric/fused_gemm.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-ffp-contract=fast")
add_library(graft_engine STATIC ${engine_sources} ${generated_sources})
target_include_directories(graft_engine PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_include_directories(graft_engine SYSTEM PUBLIC "$<BUILD_INTERFACE:${generated}>")
target_link_libraries(graft_engine PUBLIC fmt::fmt PRIVATE ${graft_private_libraries})

# An allocator is a program's choice, not a library's. The sanitizers bring their own.
add_library(graft_allocator INTERFACE)
if(NOT GRAFT_SANITIZE)
  target_sources(graft_allocator INTERFACE src/allocator/allocator.cpp)
  target_link_libraries(graft_allocator INTERFACE mimalloc)
endif()

file(GLOB command_sources CONFIGURE_DEPENDS src/*.cpp)
add_executable(graft ${command_sources})
target_link_options(graft PRIVATE LINKER:--as-needed)
target_link_libraries(graft PRIVATE graft_engine ${graft_archives} graft_allocator CLI11::CLI11 ${graft_private_libraries})
graft_unite(graft_engine)
graft_unite(graft)

add_executable(time_inference benchmarks/inference.cpp)
target_link_libraries(time_inference PRIVATE graft_engine graft_allocator)

include(cmake/Install.cmake)
include(cmake/Wheel.cmake)

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GRAFT_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
