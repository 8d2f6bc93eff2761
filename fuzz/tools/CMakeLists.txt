# Internal: programs for the project's own tests and measurements.
add_executable(digest digest.cpp)
target_link_libraries(digest PRIVATE tensorlaws_cases)

add_executable(every_word EXCLUDE_FROM_ALL every_word.cpp)
target_link_libraries(every_word PRIVATE tensorlaws_cases)

add_library(fault_plugin MODULE fault_plugin.cpp)
target_link_libraries(fault_plugin PRIVATE tensorlaws_engine)
set_target_properties(fault_plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
