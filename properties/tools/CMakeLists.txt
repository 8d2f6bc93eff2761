# Programs for the project's own tests and measurements. They need no test framework, so that a build
# for another processor has them too.
include_directories(..)

add_executable(digest digest.cpp)
target_link_libraries(digest PRIVATE tensorlaws_tapes tensorlaws_fused)

add_executable(every_float EXCLUDE_FROM_ALL every_float.cpp)
target_link_libraries(every_float PRIVATE tensorlaws_fused)

add_library(fault_plugin MODULE fault_plugin.cpp)
target_link_libraries(fault_plugin PRIVATE tensorlaws_faults)
set_target_properties(fault_plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
tensorlaws_optimise_less(fault_plugin)
