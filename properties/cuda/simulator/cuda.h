// The driver's calls that map memory. See cuda_runtime.h.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

enum [[nodiscard]] CUresult { CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY };
enum {
  CU_MEM_ALLOCATION_TYPE_PINNED = 1,
  CU_MEM_LOCATION_TYPE_DEVICE,
  CU_MEM_ALLOC_GRANULARITY_MINIMUM,
  CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
};

using CUdeviceptr = std::uintptr_t;
using CUmemGenericAllocationHandle = std::uint64_t;

struct CUmemAllocationProp {
  int type;
  cudaMemLocation location;
};

struct CUmemAccessDesc {
  cudaMemLocation location;
  int flags;
};

CUresult cuGetErrorString(CUresult status, const char** text);
CUresult cuMemGetAllocationGranularity(std::size_t* page, const CUmemAllocationProp* properties,
                                       int option);
CUresult cuMemAddressReserve(CUdeviceptr* start, std::size_t bytes, std::size_t alignment,
                             CUdeviceptr hint, std::uint64_t flags);
CUresult cuMemAddressFree(CUdeviceptr start, std::size_t bytes);
CUresult cuMemCreate(CUmemGenericAllocationHandle* memory, std::size_t bytes,
                     const CUmemAllocationProp* properties, std::uint64_t flags);
CUresult cuMemRelease(CUmemGenericAllocationHandle memory);
CUresult cuMemMap(CUdeviceptr start, std::size_t bytes, std::size_t offset,
                  CUmemGenericAllocationHandle memory, std::uint64_t flags);
CUresult cuMemUnmap(CUdeviceptr start, std::size_t bytes);
CUresult cuMemSetAccess(CUdeviceptr start, std::size_t bytes, const CUmemAccessDesc* access,
                        std::size_t count);
