file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(tensorlaws_kernels STATIC ${sources})
tensorlaws_unite(tensorlaws_kernels plan plan/*.cpp)
# Highway includes each other file of cpu/ once for every instruction set, so those stay apart.
tensorlaws_unite(tensorlaws_kernels cpu cpu/dispatch.cpp cpu/executor.cpp cpu/run.cpp cpu/staging.cpp
                 cpu/fused/attention.cpp cpu/fused/rows.cpp
                 cpu/lookup/grouping.cpp cpu/lookup/scatter.cpp cpu/lookup/single_values.cpp
                 cpu/loss/*.cpp cpu/matmul/blocks.cpp cpu/matmul/kernel.cpp cpu/matmul/linear.cpp)
add_library(tensorlaws::kernels ALIAS tensorlaws_kernels)
target_include_directories(tensorlaws_kernels
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE .)
target_compile_features(tensorlaws_kernels PUBLIC cxx_std_20 PRIVATE cxx_std_23)
target_link_libraries(tensorlaws_kernels PRIVATE hwy::hwy TBB::tbb)
# Register tiles are arrays of vectors, which vectors of unknown length cannot form.
# Highway 1.0.3 does not compile if a parent project's -march makes AVX3_DL the baseline.
target_compile_definitions(tensorlaws_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
tensorlaws_stands_alone(tensorlaws_kernels)

if(TENSORLAWS_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
  add_library(tensorlaws_cuda STATIC ${cuda_sources})
  add_library(tensorlaws::cuda ALIAS tensorlaws_cuda)
  target_include_directories(tensorlaws_cuda PRIVATE .)
  target_link_libraries(tensorlaws_cuda PUBLIC tensorlaws_kernels CUDA::cudart_static)
  # The float options come after a parent project's --use_fast_math, so they win. Without
  # compression, the tests can read the very PTX that is shipped.
  target_compile_options(tensorlaws_cuda PRIVATE -std=c++20 --expt-relaxed-constexpr
                         --fmad=false --ftz=false --prec-div=true -Xfatbin=-compress=false)
  # clang-tidy reads these files as the tests' simulator compiles them.
  set_target_properties(tensorlaws_cuda PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

if(TENSORLAWS_TESTS)
  find_package(benchmark REQUIRED)
  add_executable(kernels_bench EXCLUDE_FROM_ALL bench/ops.cpp bench/peak.cpp)
  target_include_directories(kernels_bench PRIVATE .)
  target_link_libraries(kernels_bench PRIVATE tensorlaws::kernels benchmark::benchmark_main hwy::hwy)
  get_target_property(definitions tensorlaws_kernels COMPILE_DEFINITIONS)
  target_compile_definitions(kernels_bench PRIVATE ${definitions})
  add_executable(halves_bench EXCLUDE_FROM_ALL bench/halves.cpp)
  target_link_libraries(halves_bench PRIVATE tensorlaws::kernels)
  if(TENSORLAWS_HAS_CUDA)
    add_library(cuda_bench MODULE bench/on_gpu.cpp)
    target_link_libraries(cuda_bench PRIVATE tensorlaws::cuda)
    # PyTorch has its own CUDA runtime and its own CUB.
    target_link_options(cuda_bench PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
    set_target_properties(cuda_bench PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TENSORLAWS_MODULES})
  endif()
  add_executable(multiply_example examples/multiply.cpp)
  target_link_libraries(multiply_example PRIVATE tensorlaws::kernels)
  set_target_properties(multiply_example PROPERTIES CXX_STANDARD 20)
endif()
