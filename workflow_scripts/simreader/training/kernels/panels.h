// The arithmetic that the C files share, for AVX2 or AVX-512. `c_library.py` builds them.
//
// The right factor of a product is laid out in panels. A panel is a strip of columns that is two
// registers wide, and whose lines follow each other in memory. No two threads add to the same sum,
// so the results do not depend on the number of threads.

#pragma once

#include <immintrin.h>

// A register has LANES numbers, and HEIGHT lines of a panel are summed at once, in registers.
#ifdef __AVX512F__
enum { LANES = 16, HEIGHT = 8 };
#define SMALLER _mm512_min_ps
#define LARGER _mm512_max_ps
#else
enum { LANES = 8, HEIGHT = 6 };
#define SMALLER _mm256_min_ps
#define LARGER _mm256_max_ps
#endif

enum {
    WIDTH = 2 * LANES,  // of a panel
    CHUNK = 96,         // this many words' weights stay in the cache while all the panels use them
    CACHE_LINE = 16,    // numbers
};

#define INLINE static inline __attribute__((always_inline))
#define ALIGNED __attribute__((aligned(64)))
// This loop is unrolled, so that its sums can stay in registers.
#define FOR_EACH_LINE(line) _Pragma("GCC unroll 8") for (long line = 0; line < HEIGHT; line++)
// A register's worth of an array's numbers
#define AT(array, index) (*(Floats *)((array) + (index)))

typedef float Floats __attribute__((vector_size(4 * LANES), aligned(4)));
typedef unsigned Bits __attribute__((vector_size(4 * LANES)));
typedef struct { Floats low, high; } Line;  // of a panel

INLINE long least(long first, long second) { return first < second ? first : second; }

INLINE Floats repeated(float x) { return x - (Floats){0}; }

INLINE Line load(const float *from) { return (Line){AT(from, 0), AT(from, LANES)}; }

INLINE void store(float *to, Line line) {
    AT(to, 0) = line.low;
    AT(to, LANES) = line.high;
}

// Ask for some numbers to be brought into the cache, since they will be needed soon.
INLINE void prefetch(const float *first, long count) {
    for (long index = 0; index < count; index += CACHE_LINE) __builtin_prefetch(first + index);
}

INLINE float sum_of_lanes(Floats x) {
#pragma GCC unroll 4
    for (long count = LANES / 2; count > 0; count /= 2) {
#pragma GCC unroll 8
        for (long lane = 0; lane < count; lane++) x[lane] = x[2 * lane] + x[2 * lane + 1];
    }
    return x[0];
}

// Return the line at which a word's powers begin, in an array of (chunks, panels, CHUNK) lines.
INLINE long place_of_powers(long word, long panels) {
    return (word - word % CHUNK) * panels + word % CHUNK;
}

INLINE Line plus(Line first, Line second) {
    return (Line){first.low + second.low, first.high + second.high};
}

// Return 2 ** x, to within 3 parts in ten million. Beyond -100 and 100, x counts as that bound.
INLINE Floats power_of_two(Floats x) {
    x = SMALLER(repeated(100), LARGER(repeated(-100), x));
    // Adding this rounds x to a whole number, and leaves its power's exponent in the last bits.
    const float rounder = 0x1.8p23f + 127;
    Floats rounded = x + rounder;
    Floats rest = x - (rounded - rounder);
    // This polynomial is fitted to 2 ** rest, from -0.5 to 0.5.
    Floats power = rest * 1.3276471e-3f + 9.6755413e-3f;
    power = power * rest + 5.5507133e-2f;
    power = power * rest + 0.24022120f;
    power = power * rest + 0.69314697f;
    power = power * rest + 1.00000007f;
    return power * (Floats)((Bits)rounded << 23);
}

// Add the product of a matrix of (height, depth) and a panel of `depth` lines to the sums. The
// matrix's neighbours are `down` and `across` apart. Sums beyond its height repeat its last line.
INLINE void add_product(Line sums[HEIGHT], const float *matrix, long height, long depth, long down,
                        long across, const float *panel) {
    const float *starts[HEIGHT];
    FOR_EACH_LINE(line) starts[line] = matrix + least(line, height - 1) * down;
#pragma GCC unroll 4
    for (long index = 0; index < depth; index++) {
        Line right = load(panel + index * WIDTH);
        FOR_EACH_LINE(line) {
            float left = starts[line][index * across];
            sums[line].low += left * right.low;
            sums[line].high += left * right.high;
        }
    }
}

// Add the lines to a block of a matrix, whose rows are `down` apart. With `is_first`, they take the
// place of what it held. Of the lines, only `height` exist, and of their numbers only `width`.
INLINE void add_lines(float *block, const Line lines[HEIGHT], long height, long width, long down,
                      long is_first) {
    if (height >= HEIGHT && width >= WIDTH) {
        FOR_EACH_LINE(line) {
            float *to = block + line * down;
            store(to, is_first ? lines[line] : plus(load(to), lines[line]));
        }
        return;
    }
    float numbers[HEIGHT][WIDTH];
    FOR_EACH_LINE(line) store(numbers[line], lines[line]);
    for (long line = 0; line < least(height, HEIGHT); line++) {
        float *to = block + line * down;
        for (long index = 0; index < least(width, WIDTH); index++) {
            to[index] = is_first ? numbers[line][index] : to[index] + numbers[line][index];
        }
    }
}
