find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy)
if(NOT Python_FOUND)
  message(FATAL_ERROR "tensorlaws needs the headers of Python 3.11 or later.\n"
          "On Debian or Ubuntu: sudo apt-get install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

function(add_module target name library)
  nanobind_add_module(${target} NOMINSIZE NB_SUPPRESS_WARNINGS)
  tensorlaws_unite(${target} ${name} ${ARGN})
  target_sources(${target} PRIVATE binding/array.cpp)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH $ORIGIN/_native)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_SOURCE_DIR}/fuzz)
  target_compile_features(${target} PRIVATE cxx_std_23)
  target_link_libraries(${target} PRIVATE ${library} Python::NumPy)
  # No name of ours then clashes with another module's, or with a plug-in's.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  # A RUNPATH would hide the interpreter's own folders. Under conda the system's older libstdc++
  # would then be loaded, and PyTorch could no longer be imported.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} LIBRARY DESTINATION tensorlaws)
endfunction()

add_module(python_kernels kernels tensorlaws::kernels binding/call.cpp binding/fused.cpp
           binding/kernels.cpp binding/torch_calls.cpp binding/torch_tensor.cpp)
target_link_libraries(python_kernels PRIVATE dlpack::dlpack)
add_module(python_engine _engine tensorlaws_engine
           binding/engine.cpp binding/finished.cpp binding/guarded_heap.cpp binding/program_cases.cpp
           binding/request.cpp binding/saved_finding.cpp binding/serving.cpp)

# The wheel carries the shared libraries that not every system has.
set_target_properties(tensorlaws PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS tensorlaws RUNTIME DESTINATION tensorlaws/_native)
if(TENSORLAWS_HAS_CUDA)
  install(TARGETS tensorlaws_gpu LIBRARY DESTINATION tensorlaws/_native)
endif()
foreach(library hwy::hwy TBB::tbb fmt::fmt)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    install(FILES $<TARGET_FILE:${library}> DESTINATION tensorlaws/_native
            RENAME $<TARGET_SONAME_FILE_NAME:${library}>)
  endif()
endforeach()
foreach(package libhwy-dev libtbb-dev libfmt-dev libcereal-dev libcli11-dev nlohmann-json3-dev)
  foreach(root "" ${TENSORLAWS_UNPACKED})
    install(FILES ${root}/usr/share/doc/${package}/copyright OPTIONAL
            DESTINATION tensorlaws/_native/licenses RENAME ${package})
  endforeach()
endforeach()
