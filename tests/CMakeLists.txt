# The tests spend their time in the engine, so optimizing them would only slow the build.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(graft_test_support STATIC ${support_sources})
target_link_libraries(graft_test_support PUBLIC graft_engine doctest::doctest ${graft_private_libraries})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(support/locations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS
  "GRAFT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";GRAFT_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

# Each folder of C++ tests is one program, test_FOLDER.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.cpp)
list(TRANSFORM entries REPLACE "/.*" "")
list(REMOVE_DUPLICATES entries)
foreach(folder IN LISTS entries)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE graft_test_support)
  graft_unite(test_${folder})
  add_test(NAME ${folder} COMMAND test_${folder} --test-suite-exclude=slow)
endforeach()
# Long searches over many rules. They would take many minutes under the sanitizers, which see shorter ones.
foreach(folder cli verify)
  add_test(NAME ${folder}_slow COMMAND test_${folder} --test-suite=slow)
  set_tests_properties(${folder}_slow PROPERTIES LABELS slow COST 60)
endforeach()
add_dependencies(test_cli graft)
add_dependencies(test_definitions graft)
add_dependencies(test_released graft)

# Installing writes into the build directory, so these tests take turns.
function(graft_add_installed_test name)
  add_test(NAME ${name}
    COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/with_installed_graft.sh" "${PROJECT_BINARY_DIR}" ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS install RESOURCE_LOCK install ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")
endfunction()

graft_add_installed_test(installed_headers sh "${CMAKE_CURRENT_SOURCE_DIR}/installed/headers.sh"
  "$<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>")
graft_add_installed_test(released_programs $<TARGET_FILE:test_released> --no-skip --test-suite=installed)
add_test(NAME header_list COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/installed/header_list.sh" "${CMAKE_COMMAND}")

# Each example is a test. One that is a CMake project of its own needs graft installed.
file(GLOB examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*/run.sh")
foreach(script IN LISTS examples)
  cmake_path(GET script PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  if(EXISTS "${folder}/CMakeLists.txt")
    graft_add_installed_test(example_${name} sh "${script}")
  else()
    add_test(NAME example_${name} COMMAND "${CMAKE_COMMAND}" -E env "GRAFT=$<TARGET_FILE:graft>" sh "${script}")
  endif()
endforeach()
