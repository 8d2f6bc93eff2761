// The inner loop of a full AVX2 tile: six rows of a packed left panel, by two vectors of columns.
//
// It is the loop of `accumulate_tile`, scheduled by hand. Without FMA it fills five of the six
// slots that Zen 3 can issue in a cycle, and the instruction order decides between 0.65 and 0.97 of
// the peak. This order was found by a search, and compilers do not preserve it.
#pragma once

// ymm12 and ymm13 hold the right operand. ymm14 and ymm15 alternate as left values and products.
#define TENSORLAWS_LEFT(row, to) "vbroadcastss 4*" #row "(%[x]), %%ymm" #to "\n"
#define TENSORLAWS_MUL(x, y, to) "vmulps %%ymm" #x ", %%ymm" #y ", %%ymm" #to "\n"
#define TENSORLAWS_ADD(product, sum) "vaddps %%ymm" #product ", %[" #sum "], %[" #sum "]\n"

// A macro, since it needs the instruction set of the function around it. `terms` is at least 1.
// clang-format off
#define TENSORLAWS_TILE_6_BY_16(sums, left, right, right_stride, terms)                           \
  const float* left_term = (left);                                                                \
  const float* right_term = (right);                                                              \
  asm(".p2align 6\n"                                                                              \
      "1:\n"                                                                                      \
      "vmovups (%[y]), %%ymm12\n"                                                                 \
      "vmovups 32(%[y]), %%ymm13\n"                                                               \
      TENSORLAWS_LEFT(0, 14) TENSORLAWS_MUL(14, 12, 15) TENSORLAWS_MUL(14, 13, 14)                \
      TENSORLAWS_ADD(15, a0) TENSORLAWS_LEFT(1, 15) TENSORLAWS_ADD(14, a1)                        \
      TENSORLAWS_MUL(15, 12, 14) TENSORLAWS_MUL(15, 13, 15)                                       \
      TENSORLAWS_ADD(15, b1) TENSORLAWS_ADD(14, b0)                                               \
      TENSORLAWS_LEFT(2, 15) TENSORLAWS_MUL(15, 12, 14) TENSORLAWS_MUL(15, 13, 15)                \
      TENSORLAWS_ADD(15, c1) TENSORLAWS_ADD(14, c0)                                               \
      TENSORLAWS_LEFT(3, 15) TENSORLAWS_MUL(15, 12, 14) TENSORLAWS_MUL(15, 13, 15)                \
      TENSORLAWS_ADD(14, d0) TENSORLAWS_LEFT(4, 14) TENSORLAWS_ADD(15, d1)                        \
      TENSORLAWS_MUL(14, 13, 15) TENSORLAWS_ADD(15, e1) TENSORLAWS_MUL(14, 12, 15)                \
      TENSORLAWS_LEFT(5, 14) TENSORLAWS_MUL(14, 13, 13) TENSORLAWS_MUL(14, 12, 14)                \
      TENSORLAWS_ADD(15, e0) TENSORLAWS_ADD(13, f1) TENSORLAWS_ADD(14, f0)                        \
      "add $24, %[x]\n"                                                                           \
      "add %[step], %[y]\n"                                                                       \
      "cmp %[end], %[x]\n"                                                                        \
      "jne 1b"                                                                                    \
      : [a0] "+x"((sums)[0][0].raw), [a1] "+x"((sums)[0][1].raw),                                 \
        [b0] "+x"((sums)[1][0].raw), [b1] "+x"((sums)[1][1].raw),                                 \
        [c0] "+x"((sums)[2][0].raw), [c1] "+x"((sums)[2][1].raw),                                 \
        [d0] "+x"((sums)[3][0].raw), [d1] "+x"((sums)[3][1].raw),                                 \
        [e0] "+x"((sums)[4][0].raw), [e1] "+x"((sums)[4][1].raw),                                 \
        [f0] "+x"((sums)[5][0].raw), [f1] "+x"((sums)[5][1].raw),                                 \
        [x] "+&c"(left_term), [y] "+&a"(right_term)                                               \
      : [step] "r"((right_stride) * 4), [end] "r"((left) + 6 * (terms))                           \
      : "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory")
// clang-format on
