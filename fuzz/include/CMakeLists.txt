# The header that plug-ins include.
add_library(tensorlaws_plugin INTERFACE)
add_library(tensorlaws::plugin ALIAS tensorlaws_plugin)
target_include_directories(tensorlaws_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(tensorlaws_plugin INTERFACE dlpack::dlpack)
