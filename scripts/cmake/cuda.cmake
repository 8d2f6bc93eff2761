# Sets TENSORLAWS_HAS_CUDA if there is a toolkit that can build the kernels. One that cannot is no
# error, since all else builds without it.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  # Before the language is enabled, its compiler has no known version.
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT CMAKE_CUDA_COMPILER OR NOT CUDAToolkit_FOUND OR TENSORLAWS_SANITIZE)
  message(STATUS "No CUDA kernels: they need nvcc 12 or later, and a build without sanitizers")
  return()
endif()

# The kernels use nothing that Turing lacks. So one PTX gives the code for each of these GPUs, and later
# ones compile it for themselves.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-arch=compute_75;-code=compute_75,sm_75,sm_80,sm_90>")
endif()
enable_language(CUDA)
set(TENSORLAWS_HAS_CUDA ON)
