find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

add_library(tensorlaws_kernels STATIC
  cpu/dispatch.cpp
  cpu/elementwise.cpp
  cpu/executor.cpp
  cpu/gather.cpp
  cpu/grouping.cpp
  cpu/matmul.cpp
  cpu/run.cpp
  cpu/scatter.cpp
  plan/elementwise.cpp
  plan/lookup.cpp
  plan/matmul.cpp
  plan/shape.cpp)
add_library(tensorlaws::kernels ALIAS tensorlaws_kernels)
target_include_directories(tensorlaws_kernels PUBLIC include PRIVATE .)
target_compile_features(tensorlaws_kernels PUBLIC cxx_std_20 PRIVATE cxx_std_23)
target_link_libraries(tensorlaws_kernels PRIVATE hwy::hwy TBB::tbb)
# Register tiles are arrays of vectors, which vectors of unknown length cannot form.
target_compile_definitions(tensorlaws_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
tensorlaws_stands_alone(tensorlaws_kernels)

if(TENSORLAWS_TESTS)
  add_executable(multiply_example examples/multiply.cpp)
  target_link_libraries(multiply_example PRIVATE tensorlaws::kernels)
  set_target_properties(multiply_example PROPERTIES CXX_STANDARD 20)
endif()
