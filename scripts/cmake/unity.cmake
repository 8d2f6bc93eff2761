# Most of a build's time, and of clang-tidy's, goes into the same headers and templates again and again.
# So many sources are compiled as one file, and a private name must be unique among them.
#
# usage: tensorlaws_unite(TARGET GROUP PATTERN... [EXCEPT REGEX])
# Adds the sources that match to the target, as one file.
function(tensorlaws_unite target group)
  cmake_parse_arguments(PARSE_ARGV 2 given "" EXCEPT "")
  file(GLOB sources CONFIGURE_DEPENDS ${given_UNPARSED_ARGUMENTS})
  if(given_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${given_EXCEPT})
  endif()
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()

# For code whose speed matters less than its compile time. Not -O0: the linker may choose this target's
# copy of a template for the whole program.
function(tensorlaws_optimise_less target)
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
endfunction()
