// The arithmetic that the C files share, for a processor with AVX2. `compiled.py` builds them.
//
// The right factor of a product is laid out in panels. A panel is a strip of 16 columns, whose
// lines follow each other in memory. No two threads add to the same sum, so the results do not
// depend on the number of threads.

#pragma once

enum {
    WIDTH = 16,  // of a panel
    HEIGHT = 6,  // the lines that are summed at once, which fill 12 of the 16 registers
};

#define INLINE static inline __attribute__((always_inline))
// This loop is unrolled, so that its sums can stay in registers.
#define FOR_EACH_LINE(line) _Pragma("GCC unroll 6") for (long line = 0; line < HEIGHT; line++)

typedef float Floats __attribute__((vector_size(32), aligned(4)));
typedef unsigned Bits __attribute__((vector_size(32)));
typedef struct { Floats low, high; } Line;  // of a panel

INLINE long least(long first, long second) { return first < second ? first : second; }

INLINE Floats repeated(float x) { return (Floats){x, x, x, x, x, x, x, x}; }

INLINE Line load(const float *from) { return (Line){*(Floats *)from, *(Floats *)(from + 8)}; }

INLINE void store(float *to, Line line) {
    *(Floats *)to = line.low;
    *(Floats *)(to + 8) = line.high;
}

INLINE Line plus(Line first, Line second) {
    return (Line){first.low + second.low, first.high + second.high};
}

// Return 2 ** x, to within 3 parts in ten million. Beyond -100 and 100, x counts as that bound.
INLINE Floats power_of_two(Floats x) {
    x = __builtin_ia32_minps256(repeated(100), __builtin_ia32_maxps256(repeated(-100), x));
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

// Add the first `count` numbers of a line to an array, or put them in the place of what it held.
INLINE void accumulate(float *to, Line line, long count, long is_first) {
    if (count >= WIDTH) {
        store(to, is_first ? line : plus(load(to), line));
        return;
    }
    float numbers[WIDTH];
    store(numbers, line);
    for (long index = 0; index < count; index++) {
        to[index] = is_first ? numbers[index] : to[index] + numbers[index];
    }
}
