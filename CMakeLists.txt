cmake_minimum_required(VERSION 3.25)
project(tensorlaws VERSION 0.1.0 LANGUAGES CXX)

option(TENSORLAWS_TOOLS "Build the oracle and the command line, not only the kernels"
       ${PROJECT_IS_TOP_LEVEL})
option(TENSORLAWS_TESTS "Build the tests" ${TENSORLAWS_TOOLS})
option(TENSORLAWS_CAMPAIGN_TESTS "Also test campaigns, which need the asan preset's harnesses" OFF)
option(TENSORLAWS_PYTHON "Build the Python module; pip turns this on" OFF)
set(TENSORLAWS_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(TENSORLAWS_LIBFUZZER "Build the libFuzzer harnesses; needs clang and the sanitizers" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# A fused multiply-add or a reordered sum changes words. These come after a parent project's flags,
# so they win.
add_compile_options(-fno-fast-math -ffp-contract=off)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

if(TENSORLAWS_SANITIZE)
  add_compile_options(-fsanitize=${TENSORLAWS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TENSORLAWS_SANITIZE})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

# A mistake that the oracle and the kernels share cannot be seen by comparing them. Each has only
# its own folder on its include path; this closes the two other ways in, `..` and linking.
function(tensorlaws_stands_alone target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.h *.cpp)
  foreach(file IN LISTS files)
    file(STRINGS ${file} escapes REGEX "#[ ]*include[ ]*[\"<](/|.*\\.\\./)")
    if(escapes)
      message(FATAL_ERROR "${file} reaches outside its folder: ${escapes}")
    endif()
  endforeach()
  get_target_property(libraries ${target} LINK_LIBRARIES)
  if(libraries MATCHES "tensorlaws")
    message(FATAL_ERROR "${target} must link no other part of tensorlaws: ${libraries}")
  endif()
endfunction()

add_subdirectory(kernels)
if(TENSORLAWS_TOOLS)
  add_subdirectory(oracle)
  add_subdirectory(fuzz)
endif()
if(TENSORLAWS_PYTHON)
  add_subdirectory(fuzz/python)
endif()
if(TENSORLAWS_TESTS)
  enable_testing()
  add_subdirectory(properties)
endif()
