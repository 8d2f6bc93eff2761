find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_library(MPFR mpfr REQUIRED)
include(Catch)

add_subdirectory(cuda/simulator)
add_executable(properties testing/main.cpp)
tensorlaws_unite(properties laws laws/*.cpp)
tensorlaws_unite(properties kernels kernels/*.cpp cuda/*.cpp)
tensorlaws_unite(properties engine engine/*.cpp rules/*.cpp programs/*.cpp testing/*.cpp EXCEPT testing/main)
set(commands cli/*.cpp plugins/*.cpp released/released.cpp)
if(TENSORLAWS_CAMPAIGN_TESTS)
  list(APPEND commands campaign/*.cpp released/campaign.cpp)
endif()
tensorlaws_unite(properties commands ${commands})
tensorlaws_optimise_less(properties)
# The second folder has the kernels' tile sizes, from which some tests take theirs.
target_include_directories(properties PRIVATE . ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(properties PRIVATE tensorlaws_campaign tensorlaws_tapes tensorlaws_fused
                      tensorlaws_check Catch2::Catch2 rapidcheck TBB::tbb hwy::hwy ${MPFR})
target_compile_definitions(properties PRIVATE
  TENSORLAWS_PROGRAM="$<TARGET_FILE:tensorlaws>"
  TENSORLAWS_FAULT_PLUGIN="$<TARGET_FILE:fault_plugin>"
  TENSORLAWS_CHECK_LIBRARY="$<TARGET_FILE:tensorlaws_check>"
  TENSORLAWS_SIMULATOR="$<TARGET_FILE_DIR:simulated_gpu>"
  TENSORLAWS_SOURCE="${PROJECT_SOURCE_DIR}"
  TENSORLAWS_FAILURES="${PROJECT_BINARY_DIR}/failures")
if(TENSORLAWS_SANITIZE)
  target_compile_definitions(properties PRIVATE TENSORLAWS_SANITIZED)
endif()
add_dependencies(properties tensorlaws fault_plugin simulated_gpu digest)

# Catch2 2 passes when no test matches its name; Catch2 3 has no such warning.
if(Catch2_VERSION VERSION_LESS 3)
  set(strict -w NoTests)
endif()
catch_discover_tests(properties EXTRA_ARGS ${strict}
                     PROPERTIES TIMEOUT 1200 SKIP_REGULAR_EXPRESSION "SKIPPED:")

add_test(NAME "the example multiplies" COMMAND multiply_example)
set_tests_properties("the example multiplies" PROPERTIES PASS_REGULAR_EXPRESSION "^321 654\n$")
add_test(NAME "the corpus replays" COMMAND tensorlaws replay ${PROJECT_SOURCE_DIR}/corpus)
add_test(NAME "every instruction set gives the same digest" COMMAND digest 2000)
add_test(NAME "the CUDA tests pass on a real GPU" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cuda/on-real-gpu
         $<TARGET_FILE:tensorlaws> $<TARGET_FILE:properties>)
set_tests_properties("the CUDA tests pass on a real GPU" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3600)
if(TENSORLAWS_HAS_CUDA)
  add_test(NAME "the PTX neither fuses nor flushes" COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cuda/check-ptx ${CMAKE_CUDA_COMPILER}
                   $<TARGET_OBJECTS:tensorlaws_cuda>)
  add_library(cuda_example MODULE ${PROJECT_SOURCE_DIR}/fuzz/examples/matmul.cu)
  target_link_libraries(cuda_example PRIVATE tensorlaws_plugin)
  set_target_properties(cuda_example PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
