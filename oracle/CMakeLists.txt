add_library(tensorlaws_oracle STATIC
  shape/broadcast.cpp
  shape/shape.cpp
  shape/shape_laws.cpp
  storage/storage.cpp
  tensor/batched.cpp
  tensor/batched_laws.cpp
  tensor/core.cpp
  tensor/dot_fold.cpp
  tensor/elementwise.cpp
  tensor/elementwise_laws.cpp
  tensor/gather.cpp
  tensor/gather_laws.cpp
  tensor/matrix.cpp
  tensor/matrix_laws.cpp)
add_library(tensorlaws::oracle ALIAS tensorlaws_oracle)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(tensorlaws_oracle PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_include_directories(tensorlaws_oracle PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/.>)
target_compile_features(tensorlaws_oracle PUBLIC cxx_std_23)
tensorlaws_stands_alone(tensorlaws_oracle)
