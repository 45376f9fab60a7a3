# Makes the tree of headers to install from include/headers.txt, and fails if the list is not closed.
# Usage: cmake -Dsource_dir=CHECKOUT -Dtree=DIRECTORY -P InstallHeaders.cmake
cmake_minimum_required(VERSION 3.22)

file(STRINGS "${source_dir}/include/headers.txt" rows REGEX "^[^#]")
file(REMOVE_RECURSE "${tree}")
file(COPY "${source_dir}/include/graft/" DESTINATION "${tree}")

foreach(row IN LISTS rows)
  separate_arguments(words UNIX_COMMAND "${row}")
  list(POP_FRONT words role path)
  if(role STREQUAL "moved")
    list(JOIN words "\"\n#include \"" targets)
    set(text "#pragma once\n\n#include \"${targets}\"\n")
  elseif(role MATCHES "^(api|kept)$")
    file(READ "${source_dir}/${path}" text)
  else()
    message(FATAL_ERROR "include/headers.txt: '${row}' starts with none of api, kept and moved")
  endif()
  # A program may include any one header, and expect its names as they were.
  file(WRITE "${tree}/${path}" "${text}\n#include \"release_0_1.h\"\n")
endforeach()

file(GLOB_RECURSE headers RELATIVE "${tree}" "${tree}/*")
foreach(header IN LISTS headers)
  file(STRINGS "${tree}/${header}" includes REGEX "^# *include")
  list(FILTER includes EXCLUDE REGEX "<([a-z_]+|fmt/.+)>")
  list(TRANSFORM includes REPLACE "^# *include *.([^\">]+).*" "\\1")
  foreach(included IN LISTS includes)
    if(NOT included IN_LIST headers)
      message(FATAL_ERROR "${header} is installed, but includes ${included}, which is not in include/headers.txt")
    endif()
  endforeach()
endforeach()
