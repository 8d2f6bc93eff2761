find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(python_kernels NOMINSIZE NB_SUPPRESS_WARNINGS
                    binding/array.cpp binding/call.cpp binding/kernels.cpp)
set_target_properties(python_kernels PROPERTIES OUTPUT_NAME kernels)
target_include_directories(python_kernels PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(python_kernels PRIVATE tensorlaws::kernels Python::NumPy)
# Calls within the kernels can then be inlined, and none of their names clashes with another module's.
set_target_properties(tensorlaws_kernels PROPERTIES CXX_VISIBILITY_PRESET hidden)
install(TARGETS python_kernels LIBRARY DESTINATION tensorlaws)
