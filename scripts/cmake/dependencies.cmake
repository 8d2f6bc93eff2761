# Finds the libraries that the chosen parts need, and names all that are missing at once.
# Each entry is a CMake package and its Debian package.
set(needed hwy:libhwy-dev TBB:libtbb-dev)
if(TENSORLAWS_TOOLS)
  list(APPEND needed cereal:libcereal-dev CLI11:libcli11-dev dlpack:libdlpack-dev fmt:libfmt-dev
       nlohmann_json:nlohmann-json3-dev)
endif()

macro(tensorlaws_find_needed)
  set(missing "")
  set(missing_packages "")
  foreach(entry IN LISTS needed)
    string(REGEX MATCH "(.*):(.*)" entry ${entry})
    set(library ${CMAKE_MATCH_1})
    set(package ${CMAKE_MATCH_2})
    find_package(${library} CONFIG QUIET)
    if(NOT ${library}_FOUND)
      list(APPEND missing ${library})
      list(APPEND missing_packages ${package})
    endif()
  endforeach()
endmacro()

set(TENSORLAWS_UNPACKED ${PROJECT_BINARY_DIR}/unpacked)
tensorlaws_find_needed()
find_program(APT_GET apt-get)
if(missing AND TENSORLAWS_PYTHON AND APT_GET)
  message(STATUS "Unpacking ${missing_packages} into the build folder")
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/unpack-packages ${TENSORLAWS_UNPACKED}
                  ${missing_packages})
  list(APPEND CMAKE_PREFIX_PATH ${TENSORLAWS_UNPACKED}/usr)
  tensorlaws_find_needed()
endif()
if(missing)
  list(JOIN missing ", " missing)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "tensorlaws needs the development files of: ${missing}\n"
          "On Debian or Ubuntu: sudo apt-get install ${missing_packages}\n"
          "If they are installed in another place, add it to CMAKE_PREFIX_PATH.")
endif()
# Without it there is no tensorlaws::plugin.
find_package(dlpack CONFIG QUIET)

if(TENSORLAWS_TOOLS)
  include(CheckIncludeFileCXX)
  check_include_file_cxx(expected TENSORLAWS_HAS_EXPECTED -std=c++2b)
  if(NOT TENSORLAWS_HAS_EXPECTED)
    message(FATAL_ERROR "tensorlaws needs C++23's <expected>: g++ 12, clang 19 or a later one")
  endif()
endif()
