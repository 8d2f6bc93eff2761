# Compiled in every build, so that the linters see it. Only the sanitized one links it.
add_library(harness OBJECT)
tensorlaws_unite(harness harness *.cpp)
target_link_libraries(harness PUBLIC tensorlaws_campaign tensorlaws_tapes tensorlaws_fused)
add_custom_target(campaign_tools DEPENDS tensorlaws)
if(NOT TENSORLAWS_LIBFUZZER)
  return()
endif()

add_executable(tensorlaws-fuzz)
target_link_libraries(tensorlaws-fuzz PRIVATE harness)
target_link_options(tensorlaws-fuzz PRIVATE -fsanitize=fuzzer)
add_dependencies(campaign_tools tensorlaws-fuzz)
# The link's name chooses the harness: a family of ops, or one of the last five.
foreach(name elementwise matmul lookup reduction layout slice linear loss plans windows tapes fused reader)
  add_custom_command(TARGET tensorlaws-fuzz POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
                     tensorlaws-fuzz $<TARGET_FILE:tensorlaws-fuzz>-${name})
endforeach()
