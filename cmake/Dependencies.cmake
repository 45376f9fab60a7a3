# Each library is looked for in a way that both Debian 12 and current releases provide.
# graftConfig.cmake.in must find again those that are linked.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(mimalloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Snappy REQUIRED)
if(GRAFT_BUILD_TESTS)
  find_package(doctest REQUIRED)
endif()

# CMake's own module for protobuf leaves out Abseil, which current releases need and pkg-config names.
set(graft_modules protobuf re2 yaml-cpp libxxhash libzip libisal)
pkg_check_modules(graft_libraries REQUIRED IMPORTED_TARGET ${graft_modules})
find_program(GRAFT_PROTOC protoc HINTS "${graft_libraries_protobuf_PREFIX}/bin" REQUIRED)

find_library(GRAFT_FARMHASH farmhash REQUIRED)
find_path(GRAFT_FARMHASH_INCLUDE farmhash.h REQUIRED)

# Loading these takes a twentieth of a short run, so the program links the archives of those that have one.
set(graft_archives "")
foreach(library protobuf re2 yaml-cpp snappy farmhash)
  find_library(GRAFT_ARCHIVE_${library} "lib${library}.a")
  if(GRAFT_ARCHIVE_${library})
    list(APPEND graft_archives "${GRAFT_ARCHIVE_${library}}")
    install(FILES "/usr/share/doc/lib${library}-dev/copyright" RENAME "${library}.txt"
      DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses" OPTIONAL)
  endif()
endforeach()

# Needed to compile graft, but not to link a program with it.
add_library(graft_library_headers INTERFACE IMPORTED)
target_include_directories(graft_library_headers INTERFACE "${GRAFT_FARMHASH_INCLUDE}")
target_link_libraries(graft_library_headers INTERFACE Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json)

set(graft_private_libraries PkgConfig::graft_libraries OpenSSL::Crypto Snappy::snappy Threads::Threads
  "${GRAFT_FARMHASH}" "$<BUILD_INTERFACE:graft_library_headers>")
