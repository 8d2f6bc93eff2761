// The specification's exp and log: the C library's double functions, rounded to float.
//
// CUDA's double functions and the C library's are each within 1 ulp. So they round to the same
// float, unless the result is within 4 ulp of a rounding boundary (a border). The tables hold every
// input for which it is, as listed by properties/tools/every_float.cpp.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace tensorlaws::kernels::internal::gpu {

struct BorderCase {
  std::uint32_t input;
  std::uint32_t result;
};

__device__ const BorderCase kExpBorders[] = {{0x377EFF81, 0x3F800080}, {0x39C6BE5B, 0x3F800C6D},
                                             {0x4001B249, 0x40F2CD14}, {0x40315B33, 0x417FA47D},
                                             {0xB3000000, 0x3F800000}, {0xBAE0E25C, 0x3F7F8FA7},
                                             {0xBBF0EDF1, 0x3F7E1FE9}, {0xC16912CD, 0x34FD331B}};

__device__ const BorderCase kLogBorders[] = {
    {0x064CB44B, 0xC29E7C1A}, {0x07C060FA, 0xC29A733A}, {0x0DC8BBA4, 0xC289BAC4},
    {0x0F61FF63, 0xC2855565}, {0x111C87F8, 0xC28085DF}, {0x145CB6D4, 0xC26F092F},
    {0x14907055, 0xC26DF596}, {0x16C5EE7A, 0xC2619BD4}, {0x18B06F2A, 0xC256FA6F},
    {0x1A8446CB, 0xC24D0A45}, {0x1B81AB52, 0xC2479316}, {0x1F116AB8, 0xC233B53E},
    {0x22925AD4, 0xC220462D}, {0x2423C085, 0xC21781D1}, {0x28E3FA26, 0xC1FA75E0},
    {0x29E6126B, 0xC1EF4C02}, {0x29FD22F8, 0xC1EE8859}, {0x2C4C24B7, 0xC1D48710},
    {0x2E492984, 0xC1BE76EE}, {0x3418949B, 0xC17C447F}, {0x38DCBE38, 0xC1128BA4},
    {0x39C31348, 0xC0FCAF65}, {0x39C7B1F9, 0xC0FBEFA7}, {0x3BF86EF0, 0xC09C399E},
    {0x3C413D3A, 0xC08E1590}, {0x41178FEB, 0x400FE5E8}, {0x464D5B2B, 0x4117BCF1},
    {0x4665A9A6, 0x41198725}, {0x4C5D65A5, 0x418F034A}, {0x4D604EBE, 0x419A352C},
    {0x4E85F412, 0x41A6B811}, {0x54AF989D, 0x41EB6D3C}, {0x5D800341, 0x42265B10},
    {0x5EE8984E, 0x422E4A21}, {0x5F64C24A, 0x4230FEE2}, {0x62B467BA, 0x42437434},
    {0x64E27FA3, 0x424F7453}, {0x65D890D3, 0x4254D1F8}, {0x66A8C860, 0x42595E46},
    {0x66ABBD63, 0x4259700E}, {0x6914CB96, 0x4266BA1E}, {0x6D1F23EB, 0x427D2D35},
    {0x6F31A8EC, 0x42845A88}, {0x7405DEE8, 0x4291A68D}, {0x79E7EC37, 0x42A1FFB7},
    {0x7D98B8F4, 0x42AC40F2}};

template <std::size_t kCount>
__device__ float rounded(float input, double result, const BorderCase (&borders)[kCount]) {
  // At least 128 ulp, yet so narrow that nearly every input skips the table search.
  constexpr double kMargin = 0x1p-45;
  if (static_cast<float>(result * (1 - kMargin)) != static_cast<float>(result * (1 + kMargin))) {
#pragma unroll 1
    for (const BorderCase& border : borders) {
      if (border.input == __float_as_uint(input)) return __uint_as_float(border.result);
    }
  }
  return static_cast<float>(result);
}

__device__ inline float specified_exp(float x) {
  return rounded(x, exp(static_cast<double>(x)), kExpBorders);
}

__device__ inline float specified_log(float x) {
  return rounded(x, log(static_cast<double>(x)), kLogBorders);
}

}  // namespace tensorlaws::kernels::internal::gpu
