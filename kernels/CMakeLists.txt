file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpu/*.cpp plan/*.cpp)
add_library(tensorlaws_kernels STATIC ${sources})
add_library(tensorlaws::kernels ALIAS tensorlaws_kernels)
target_include_directories(tensorlaws_kernels
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE .)
target_compile_features(tensorlaws_kernels PUBLIC cxx_std_20 PRIVATE cxx_std_23)
target_link_libraries(tensorlaws_kernels PRIVATE hwy::hwy TBB::tbb)
# Register tiles are arrays of vectors, which vectors of unknown length cannot form.
target_compile_definitions(tensorlaws_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
tensorlaws_stands_alone(tensorlaws_kernels)

if(TENSORLAWS_TESTS)
  find_package(benchmark REQUIRED)
  add_executable(kernels_bench EXCLUDE_FROM_ALL bench/ops.cpp bench/peak.cpp)
  target_include_directories(kernels_bench PRIVATE .)
  target_link_libraries(kernels_bench PRIVATE tensorlaws::kernels benchmark::benchmark_main hwy::hwy)
  get_target_property(definitions tensorlaws_kernels COMPILE_DEFINITIONS)
  target_compile_definitions(kernels_bench PRIVATE ${definitions})
  add_executable(multiply_example examples/multiply.cpp)
  target_link_libraries(multiply_example PRIVATE tensorlaws::kernels)
  set_target_properties(multiply_example PROPERTIES CXX_STANDARD 20)
endif()
