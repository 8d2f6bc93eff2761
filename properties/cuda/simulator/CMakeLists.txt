# Builds the GPU module from the same sources, against the simulator. A program loads this copy if
# LD_LIBRARY_PATH has its folder.
# Simulated threads run on their own stacks, which the sanitizers' runtimes do not know about.
add_compile_options(-fno-sanitize=all)

add_library(cuda_simulator SHARED halves.cpp math.cpp memory.cpp streams.cpp threads.cpp)
target_include_directories(cuda_simulator BEFORE PUBLIC .)
target_compile_features(cuda_simulator PUBLIC cxx_std_20)

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_library(simulated_gpu MODULE ${kernels} ${PROJECT_SOURCE_DIR}/fuzz/engine/target/cuda/module.cpp)
set_target_properties(simulated_gpu PROPERTIES OUTPUT_NAME tensorlaws_gpu)
target_include_directories(simulated_gpu PRIVATE ${PROJECT_SOURCE_DIR}/fuzz
                           ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_SOURCE_DIR}/kernels/include)
target_link_libraries(simulated_gpu PRIVATE cuda_simulator)
# A GPU faults on a misaligned load too. Traps need no runtime.
target_compile_options(simulated_gpu PRIVATE -fsanitize=alignment,bounds,signed-integer-overflow
                       -fsanitize-undefined-trap-on-error -fno-strict-aliasing
                       -Wno-unknown-pragmas -Wno-pass-failed)
