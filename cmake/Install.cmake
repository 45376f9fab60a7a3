# What `cmake --install` and `cpack` give: the program, the library, and their files.
include(CMakePackageConfigHelpers)

install(TARGETS graft)
install(DIRECTORY schemas rules DESTINATION "${CMAKE_INSTALL_DATADIR}/graft")
install(DIRECTORY docs examples USE_SOURCE_PERMISSIONS DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)

# The program writes its own manual page and completions, from the descriptions that --help uses.
set(manual "${PROJECT_BINARY_DIR}/manual")
install(CODE "
  file(MAKE_DIRECTORY \"${manual}\")
  foreach(job \"graft.1;manual;man\" \"graft;completion;bash\" \"_graft;completion;zsh\")
    set(arguments \${job})
    list(POP_FRONT arguments file)
    execute_process(COMMAND \"$<TARGET_FILE:graft>\" \${arguments} OUTPUT_FILE \"${manual}/\${file}\"
      COMMAND_ERROR_IS_FATAL ANY)
  endforeach()")
install(FILES "${manual}/graft.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${manual}/graft" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
# Debian's zsh looks in the first under /usr, and every zsh in the second under /usr/local.
install(FILES "${manual}/_graft" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
install(FILES "${manual}/_graft" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/graft")
add_library(graft::graft ALIAS graft_engine)
set_target_properties(graft_engine PROPERTIES EXPORT_NAME graft OUTPUT_NAME graft)
target_compile_features(graft_engine INTERFACE cxx_std_20)
target_include_directories(graft_engine INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
install(TARGETS graft_engine EXPORT graftTargets
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" "${CMAKE_INSTALL_INCLUDEDIR}/graft")
install(EXPORT graftTargets NAMESPACE graft:: DESTINATION "${package_dir}")
set(headers "${PROJECT_BINARY_DIR}/installed_headers")
install(CODE "
  execute_process(COMMAND \"${CMAKE_COMMAND}\" \"-Dsource_dir=${PROJECT_SOURCE_DIR}\" \"-Dtree=${headers}\"
    -P \"${CMAKE_CURRENT_LIST_DIR}/InstallHeaders.cmake\" COMMAND_ERROR_IS_FATAL ANY)")
install(DIRECTORY "${headers}/" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/graft")
list(JOIN graft_modules " " graft_modules)
configure_package_config_file(cmake/graftConfig.cmake.in graftConfig.cmake INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(graftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/graftConfig.cmake" "${PROJECT_BINARY_DIR}/graftConfigVersion.cmake"
  DESTINATION "${package_dir}")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The graft project <graft@example.invalid>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "graft freezes a TensorFlow model, applies rules to it, checks that the numbers did
not change, and records what it did. It needs neither TensorFlow nor Python.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Packs can be imported from git repositories.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
# For programs that link the library.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, pkg-config, libprotobuf-dev, libfmt-dev, libssl-dev, libre2-dev, \
libyaml-cpp-dev, libxxhash-dev, libzip-dev, libsnappy-dev, libisal-dev, libfarmhash-dev")
include(CPack)
