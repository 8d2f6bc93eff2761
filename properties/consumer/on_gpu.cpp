// The installed CUDA kernels link, and without a GPU they say so.
#include <tensorlaws/cuda.h>

#include <cstdio>
#include <stdexcept>

int main() {
  try {
    tensorlaws::kernels::make_cuda_executor();
  } catch (const std::runtime_error& error) {
    std::puts(error.what());
  }
}
