find_package(Threads REQUIRED)

# The engine loads this only when a target is on a GPU, so nothing else needs CUDA or its driver.
if(TENSORLAWS_HAS_CUDA)
  add_library(tensorlaws_gpu MODULE gpu/module.cpp)
  target_include_directories(tensorlaws_gpu PRIVATE .)
  target_compile_features(tensorlaws_gpu PRIVATE cxx_std_20)
  target_link_libraries(tensorlaws_gpu PRIVATE tensorlaws::cuda CUDA::cuda_driver)
  target_link_options(tensorlaws_gpu PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  # A path to the toolkit's stub of the driver would hide the real one.
  set_target_properties(tensorlaws_gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TENSORLAWS_MODULES}
                        SKIP_BUILD_RPATH ON EXPORT_COMPILE_COMMANDS OFF)
endif()

# Both are internal. The first makes, reads and specifies cases; the second runs and judges them.
file(GLOB case_sources CONFIGURE_DEPENDS case/*.cpp declaration/*.cpp generate/*.cpp gpu/gpu.cpp
  ops/*.cpp rule/*.cpp support/*.cpp)
add_library(tensorlaws_cases STATIC ${case_sources})
target_include_directories(tensorlaws_cases PUBLIC .)
target_link_libraries(tensorlaws_cases
  PUBLIC tensorlaws_oracle tensorlaws_kernels fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  ${CMAKE_DL_LIBS})

file(GLOB engine_sources CONFIGURE_DEPENDS campaign/*.cpp faults/*.cpp faults/*/*.cpp judge/*.cpp
  known/*.cpp report/*.cpp run/*.cpp shrink/*.cpp targets/*.cpp)
add_library(tensorlaws_engine STATIC ${engine_sources})
target_link_libraries(tensorlaws_engine PUBLIC tensorlaws_cases tensorlaws_plugin
                      PRIVATE cereal::cereal)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
if(TENSORLAWS_SANITIZE)
  list(FILTER cli_sources EXCLUDE REGEX coverage_stubs)
endif()
add_executable(tensorlaws ${cli_sources})
add_executable(tensorlaws::command ALIAS tensorlaws)
target_link_options(tensorlaws PRIVATE LINKER:--export-dynamic-symbol=__sanitizer_cov_*
                    LINKER:--export-dynamic-symbol=__sancov_lowest_stack)
target_link_libraries(tensorlaws PRIVATE tensorlaws_engine CLI11::CLI11)
target_compile_definitions(tensorlaws PRIVATE TENSORLAWS_VERSION="${PROJECT_VERSION}")

if(TENSORLAWS_HAS_CUDA)
  add_dependencies(tensorlaws tensorlaws_gpu)
endif()

foreach(target tensorlaws_cases tensorlaws_engine tensorlaws)
  tensorlaws_unite_folders(${target})
endforeach()

# Shared, so that none of the engine's names, flags or dependencies reaches the user's program.
add_library(tensorlaws_check SHARED library/check.cpp)
add_library(tensorlaws::check ALIAS tensorlaws_check)
set_target_properties(tensorlaws_check PROPERTIES CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(tensorlaws_check PUBLIC tensorlaws_plugin PRIVATE tensorlaws_engine)
target_link_options(tensorlaws_check PRIVATE LINKER:--exclude-libs,ALL)
target_compile_features(tensorlaws_check INTERFACE cxx_std_17)
target_compile_definitions(tensorlaws_check
                           PUBLIC TENSORLAWS_COMMAND="$<TARGET_FILE:tensorlaws::command>")
add_dependencies(tensorlaws_check tensorlaws)

if(TENSORLAWS_LIBFUZZER)
  # Only what is under test guides libFuzzer: not the oracle, the judge or the generator. In a
  # kernel's loops, tracing comparisons would cost much and tell nothing.
  set(guides -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
  target_compile_options(tensorlaws_kernels PRIVATE ${guides})
  file(GLOB_RECURSE fault_sources faults/*.cpp)
  set_property(SOURCE ${fault_sources} APPEND PROPERTY COMPILE_OPTIONS ${guides})
  set_property(SOURCE case/field.cpp case/json_text.cpp case/read.cpp case/write.cpp
               APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(harness)
  add_subdirectory(tools)
endif()
