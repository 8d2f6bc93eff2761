add_library(tensorlaws_oracle STATIC
  shape/broadcast.cpp
  shape/shape.cpp
  shape/shape_laws.cpp
  storage/storage.cpp
  tensor/batched.cpp
  tensor/batched_laws.cpp
  tensor/core.cpp
  tensor/elementwise.cpp
  tensor/elementwise_laws.cpp
  tensor/gather.cpp
  tensor/gather_laws.cpp
  tensor/matrix.cpp
  tensor/matrix_laws.cpp)
target_include_directories(tensorlaws_oracle PUBLIC .)
target_compile_features(tensorlaws_oracle PUBLIC cxx_std_23)
tensorlaws_stands_alone(tensorlaws_oracle)
