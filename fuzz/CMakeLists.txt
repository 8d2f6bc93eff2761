find_package(Threads REQUIRED)

# The engine loads this only when a target is on a GPU, so nothing else needs CUDA or its driver.
add_custom_target(gpu_module)
if(TENSORLAWS_HAS_CUDA)
  add_library(tensorlaws_gpu MODULE engine/target/cuda/module.cpp)
  target_include_directories(tensorlaws_gpu PRIVATE .)
  target_compile_features(tensorlaws_gpu PRIVATE cxx_std_20)
  target_link_libraries(tensorlaws_gpu PRIVATE tensorlaws::cuda CUDA::cuda_driver)
  target_link_options(tensorlaws_gpu PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  # A path to the toolkit's stub of the driver would hide the real one.
  set_target_properties(tensorlaws_gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TENSORLAWS_MODULES}
                        SKIP_BUILD_RPATH ON EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(gpu_module tensorlaws_gpu)
endif()

# The libraries below are internal. scripts/check_layers.py says which folder may use which.
add_library(tensorlaws_engine_headers INTERFACE)
target_include_directories(tensorlaws_engine_headers INTERFACE .)
target_link_libraries(tensorlaws_engine_headers INTERFACE tensorlaws_oracle tensorlaws_kernels
                      tensorlaws_plugin fmt::fmt nlohmann_json::nlohmann_json)

# Apart from the rest of the engine, so that its coverage can guide libFuzzer.
add_library(tensorlaws_files OBJECT)
tensorlaws_unite(tensorlaws_files files engine/support/json_*.cpp engine/case/read*.cpp
                 engine/case/write.cpp engine/case/values.cpp engine/case/overrides.cpp
                 engine/case/*_json.cpp)
target_link_libraries(tensorlaws_files PRIVATE tensorlaws_engine_headers)
tensorlaws_optimise_less(tensorlaws_files)

# Apart from the rest, since nothing in it runs for each cell.
add_library(tensorlaws_run OBJECT)
tensorlaws_unite(tensorlaws_run run engine/run/*.cpp engine/run/report/*.cpp engine/judge/known_file.cpp
                 engine/judge/suggest.cpp engine/target/tracer.cpp)
target_link_libraries(tensorlaws_run PRIVATE tensorlaws_engine_headers)
tensorlaws_optimise_less(tensorlaws_run)

add_library(tensorlaws_engine STATIC $<TARGET_OBJECTS:tensorlaws_files> $<TARGET_OBJECTS:tensorlaws_run>)
tensorlaws_unite(tensorlaws_engine specify engine/support/*.cpp engine/tensor/*.cpp engine/spec/*.cpp
                 engine/spec/ops/*.cpp engine/case/*.cpp engine/generate/*.cpp engine/generate/ops/*.cpp
                 EXCEPT "/(json_[a-z]+|read[a-z_]*|write|values|overrides|[a-z]+_json)\\.cpp$")
tensorlaws_unite(tensorlaws_engine program engine/spec/program/*.cpp)
tensorlaws_unite(tensorlaws_engine judge engine/target/*.cpp engine/target/gpu/*.cpp engine/judge/*.cpp
                 engine/shrink/*.cpp EXCEPT "/(known_file|suggest|tracer)\\.cpp$")
target_link_libraries(tensorlaws_engine PUBLIC tensorlaws_engine_headers Threads::Threads ${CMAKE_DL_LIBS}
                      PRIVATE cereal::cereal)

add_library(tensorlaws_faults STATIC)
tensorlaws_unite(tensorlaws_faults faults faults/*.cpp faults/*/*.cpp)
target_link_libraries(tensorlaws_faults PUBLIC tensorlaws_engine)

add_library(tensorlaws_tapes STATIC EXCLUDE_FROM_ALL)
tensorlaws_unite(tensorlaws_tapes tapes tapes/*.cpp)
target_link_libraries(tensorlaws_tapes PUBLIC tensorlaws_engine)
tensorlaws_optimise_less(tensorlaws_tapes)

add_library(tensorlaws_fused STATIC EXCLUDE_FROM_ALL)
tensorlaws_unite(tensorlaws_fused fused fused/*.cpp)
target_link_libraries(tensorlaws_fused PUBLIC tensorlaws_engine)
tensorlaws_optimise_less(tensorlaws_fused)

add_library(tensorlaws_campaign STATIC)
tensorlaws_unite(tensorlaws_campaign campaign campaign/*.cpp)
target_link_libraries(tensorlaws_campaign PUBLIC tensorlaws_faults)
tensorlaws_optimise_less(tensorlaws_campaign)

add_executable(tensorlaws)
add_executable(tensorlaws::command ALIAS tensorlaws)
tensorlaws_unite(tensorlaws cli cli/*.cpp EXCEPT coverage_stubs)
tensorlaws_optimise_less(tensorlaws)
if(NOT TENSORLAWS_SANITIZE)
  target_sources(tensorlaws PRIVATE cli/coverage_stubs.cpp)
endif()
target_link_options(tensorlaws PRIVATE LINKER:--export-dynamic-symbol=__sanitizer_cov_*
                    LINKER:--export-dynamic-symbol=__sancov_lowest_stack)
target_link_libraries(tensorlaws PRIVATE tensorlaws_campaign CLI11::CLI11)
target_compile_definitions(tensorlaws PRIVATE TENSORLAWS_VERSION="${PROJECT_VERSION}")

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

# scripts/run builds the module after its first verdict.
if(NOT TENSORLAWS_GPU_MODULE_LATER)
  add_dependencies(tensorlaws gpu_module)
endif()

if(TENSORLAWS_LIBFUZZER)
  # Only what is under test guides libFuzzer: not the oracle, the judge or the generator. In a
  # kernel's loops, tracing comparisons would cost much and tell nothing.
  set(guides -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
  target_compile_options(tensorlaws_kernels PRIVATE ${guides})
  target_compile_options(tensorlaws_faults PRIVATE ${guides})
  target_compile_options(tensorlaws_files PRIVATE -fsanitize=fuzzer-no-link)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(campaign/harness)
  add_subdirectory(${PROJECT_SOURCE_DIR}/properties/tools tools)
endif()
