// Products in bfloat16, for a processor that has AVX-512's instructions for them.
//
// Such an instruction multiplies two pairs of numbers, and adds both products to a sum in float32.
// So the factors are laid out in pairs that are neighbours along the depth of the product. A pair
// has as many bits as a float, and is kept in the place of one.

#pragma once

#include "panels.h"

// Return the first `count` numbers of a line of an array, with zeros after them.
INLINE Line load_first(const float *from, long count) {
    unsigned wanted = count >= WIDTH ? -1u : (1u << count) - 1;
    return (Line){_mm512_maskz_loadu_ps(wanted, from),
                  _mm512_maskz_loadu_ps(wanted >> LANES, from + LANES)};
}

// Round a line to bfloat16, which pairs each number with its neighbour.
INLINE Floats paired_across(Line line) { return (Floats)_mm512_cvtne2ps_pbh(line.high, line.low); }

// Pair each number of a line with the one below it. Both lines are from `paired_across`.
INLINE Line paired_down(Floats upper, Floats lower) {
    const Bits lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    // Each half of a lane names a number to take. Those of the lower line count from WIDTH.
    const Bits low = lanes | (lanes + WIDTH) << 16;
    const Bits high = low + (LANES | LANES << 16);
    return (Line){(Floats)_mm512_permutex2var_epi16((__m512i)upper, (__m512i)low, (__m512i)lower),
                  (Floats)_mm512_permutex2var_epi16((__m512i)upper, (__m512i)high, (__m512i)lower)};
}

INLINE Floats plus_products(Floats sums, Floats left, Floats right) {
    return _mm512_dpbf16_ps(sums, (__m512bh)left, (__m512bh)right);
}

// Do as `add_product` does, where both factors have `depth` pairs.
INLINE void add_paired_product(Line sums[HEIGHT], const float *matrix, long depth, long down,
                               long across, const float *panel) {
#pragma GCC unroll 2
    for (long index = 0; index < depth; index++) {
        Line right = load(panel + index * WIDTH);
        FOR_EACH_LINE(line) {
            Floats left = repeated(matrix[line * down + index * across]);
            sums[line].low = plus_products(sums[line].low, left, right.low);
            sums[line].high = plus_products(sums[line].high, left, right.high);
        }
    }
}
