cmake_minimum_required(VERSION 3.25)
project(tensorlaws VERSION 0.1.0 LANGUAGES CXX)

option(TENSORLAWS_TOOLS "Build the command line and tensorlaws::check" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(TENSORLAWS_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} TENSORLAWS_TOOLS OFF)
option(TENSORLAWS_CAMPAIGN_TESTS "Also test campaigns, which need the asan preset's harnesses" OFF)
option(TENSORLAWS_PYTHON "Build the Python modules; pip turns this on" OFF)
option(TENSORLAWS_CUDA "Build the CUDA kernels, if nvcc is found" ${PROJECT_IS_TOP_LEVEL})
set(TENSORLAWS_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(TENSORLAWS_LIBFUZZER "Build the libFuzzer harnesses; needs clang and the sanitizers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
include(GNUInstallDirs)
include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/unity.cmake)
if(TENSORLAWS_CUDA)
  include(scripts/cmake/cuda.cmake)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Where the programs look for the GPU's module, after LD_LIBRARY_PATH.
set(TENSORLAWS_MODULES ${PROJECT_BINARY_DIR}/modules)
list(APPEND CMAKE_BUILD_RPATH ${TENSORLAWS_MODULES})

# A fused multiply-add or a reordered sum changes results. These come after a parent project's flags,
# so they win.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;-ffp-contract=off>")
add_link_options(-fno-fast-math)
# Without it, g++ inlines no exported function of position-independent code.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")

if(TENSORLAWS_SANITIZE)
  add_compile_options(-fsanitize=${TENSORLAWS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TENSORLAWS_SANITIZE})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

# A mistake that the oracle and the kernels share cannot be seen by comparing them. Each has only
# its own folder on its include path; this closes the two other ways in, `..` and linking.
function(tensorlaws_stands_alone target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.h *.cpp *.cu)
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

if(TENSORLAWS_PYTHON)
  # pip lets Ninja start more jobs than there are cores, and these files take a lot of memory.
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set_property(GLOBAL APPEND PROPERTY JOB_POOLS cores=${cores})
  set(CMAKE_JOB_POOL_COMPILE cores)
endif()

add_subdirectory(kernels)
# Only the kernels gain enough from -O3 to pay for its compile time.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_subdirectory(oracle)
if(dlpack_FOUND)
  add_subdirectory(fuzz/include)
endif()
if(TENSORLAWS_TOOLS)
  add_subdirectory(fuzz)
endif()
if(TENSORLAWS_PYTHON)
  add_subdirectory(fuzz/python)
elseif(PROJECT_IS_TOP_LEVEL)
  include(scripts/cmake/install.cmake)
endif()
if(TENSORLAWS_TESTS)
  enable_testing()
  add_subdirectory(properties)
endif()
