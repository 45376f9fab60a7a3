# What python/backend packs into the wheel: the program, linked again to find its libraries in ../lib.
add_executable(wheel_program EXCLUDE_FROM_ALL $<TARGET_OBJECTS:graft>)
target_link_libraries(wheel_program PRIVATE graft_engine ${graft_archives} $<$<NOT:$<BOOL:${GRAFT_SANITIZE}>>:mimalloc>)
set_target_properties(wheel_program PROPERTIES OUTPUT_NAME graft RUNTIME_OUTPUT_DIRECTORY wheel/bin
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib")
# Unlike the newer RUNPATH, an RPATH also holds for the libraries' own needs, and comes before LD_LIBRARY_PATH.
target_link_options(wheel_program PRIVATE LINKER:--as-needed LINKER:--disable-new-dtags LINKER:--strip-all)

# The headers and archives lead to the licences of the libraries that are compiled in.
set(compiled_in "${Boost_INCLUDE_DIRS}/boost/version.hpp" "${CLI11_DIR}" "${Eigen3_DIR}" "${fmt_DIR}"
  "${nlohmann_json_DIR}" ${graft_archives})
list(JOIN compiled_in "\", \"" compiled_in)
file(GENERATE OUTPUT wheel/inputs.json CONTENT "{
  \"program\": \"$<TARGET_FILE:graft>\",
  \"compiled_in\": [\"${compiled_in}\"]
}
")
