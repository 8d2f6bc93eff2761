# A user's project. scripts/test-consumer builds it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)
enable_testing()

if(TENSORLAWS_SOURCE)
  add_subdirectory(${TENSORLAWS_SOURCE} tensorlaws)
else()
  find_package(tensorlaws 0.1 REQUIRED COMPONENTS kernels oracle plugin check
               OPTIONAL_COMPONENTS cuda)
  find_package(GTest REQUIRED)
  add_library(plain MODULE plain.c)
  target_link_libraries(plain PRIVATE tensorlaws::plugin)
  add_test(NAME plugin COMMAND tensorlaws::command check --cases 200 --target $<TARGET_FILE:plain>)
  add_executable(lambda lambda.cpp)
  target_link_libraries(lambda PRIVATE tensorlaws::check GTest::gtest_main)
  add_test(NAME lambda COMMAND lambda)
  # A copy of properties/released/program.cpp.
  add_executable(released released.cpp)
  target_link_libraries(released PRIVATE tensorlaws::kernels tensorlaws::oracle tensorlaws::check)
  add_test(NAME released COMMAND released)
endif()

add_executable(bits bits.cpp)
target_link_libraries(bits PRIVATE tensorlaws::kernels tensorlaws::oracle tensorlaws::plugin)
add_test(NAME bits COMMAND bits)

if(TARGET tensorlaws::cuda)
  add_executable(on_gpu on_gpu.cpp)
  target_link_libraries(on_gpu PRIVATE tensorlaws::cuda)
  add_test(NAME cuda COMMAND on_gpu)
  set_tests_properties(cuda PROPERTIES PASS_REGULAR_EXPRESSION "CUDA failed to find a device"
                       ENVIRONMENT CUDA_VISIBLE_DEVICES=)
endif()
if(TARGET tensorlaws::cuda AND TARGET tensorlaws::command)
  # The installed program finds its module, and gets as far as the driver.
  add_test(NAME module COMMAND tensorlaws::command check --target cuda)
  set_tests_properties(module PROPERTIES PASS_REGULAR_EXPRESSION "driver cannot|none can be used"
                       ENVIRONMENT CUDA_VISIBLE_DEVICES=)
endif()
