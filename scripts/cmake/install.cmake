# Each part is exported alone, so that a consumer needs only the dependencies of those that it uses.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tensorlaws)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/tensorlaws)

function(install_part part include_folder)
  set_target_properties(tensorlaws_${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS tensorlaws_${part} ${ARGN} EXPORT ${part} INCLUDES DESTINATION ${include_folder})
  install(EXPORT ${part} NAMESPACE tensorlaws:: DESTINATION ${package_folder})
endfunction()

install_part(kernels ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY kernels/include/tensorlaws/ DESTINATION ${headers})
install_part(oracle ${headers}/oracle)
install(DIRECTORY oracle DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
if(TARGET tensorlaws_plugin)
  install_part(plugin ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES fuzz/include/tensorlaws/plugin.h DESTINATION ${headers})
endif()
if(TENSORLAWS_TOOLS)
  set_target_properties(tensorlaws PROPERTIES EXPORT_NAME command)
  install_part(check ${CMAKE_INSTALL_INCLUDEDIR} tensorlaws)
  install(FILES fuzz/include/tensorlaws/check.h DESTINATION ${headers})
endif()

write_basic_package_version_file(tensorlawsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/tensorlawsConfig.cmake
        ${PROJECT_BINARY_DIR}/tensorlawsConfigVersion.cmake DESTINATION ${package_folder})
