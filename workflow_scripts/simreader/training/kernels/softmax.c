// The output layer's three matrix products and its softmax, for a processor with AVX2.
// `compiled.py` builds this file, and prepares the arrays.
//
// A library of linear algebra first copies both factors of a product into a layout of its own. With
// a thin hidden layer, those copies and the separate passes of the softmax take a third of the
// time. Here each array is written once, in the layout in which it will be read.
//
// That layout is the panel, which is a strip of 16 columns whose lines follow each other in memory.
// No two threads add to the same sum, so the results do not depend on the number of threads.

enum {
    WIDTH = 16,  // of a panel
    HEIGHT = 6,  // the lines that are summed at once, which fill 12 of the 16 registers
    CHUNK = 96,  // the words whose weights stay in the cache while all the panels use them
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

// Write 2 ** logit for a chunk of words and a panel of tokens, and add those to the tokens' totals.
INLINE void write_powers(float *powers, float *totals, const float *weight, const float *bias,
                         long words, long size, const float *hidden) {
    for (long word = 0; word < words; word += HEIGHT) {
        Line logits[HEIGHT];
        FOR_EACH_LINE(line) {
            logits[line].low = logits[line].high = repeated(bias[least(word + line, words - 1)]);
        }
        add_product(logits, weight + word * size, words - word, size, size, 1, hidden);
        FOR_EACH_LINE(line) store(powers + (word + line) * WIDTH, logits[line]);
    }
    Line total = {0};
#pragma GCC unroll 2
    for (long word = 0; word < words; word++) {
        Line logits = load(powers + word * WIDTH);
        Line power = {power_of_two(logits.low), power_of_two(logits.high)};
        store(powers + word * WIDTH, power);
        total = plus(total, power);
    }
    store(totals, plus(load(totals), total));
}

// Add a chunk's `weight.T @ powers` to a panel of `size` lines.
INLINE void add_weighted_powers(float *panel, const float *weight, long words, long size,
                                const float *powers) {
    for (long unit = 0; unit < size; unit += HEIGHT) {
        Line sums[HEIGHT] = {0};
        add_product(sums, weight + unit, size - unit, words, 1, size, powers);
        FOR_EACH_LINE(line) {
            float *to = panel + (unit + line) * WIDTH;
            if (unit + line < size) store(to, plus(load(to), sums[line]));
        }
    }
}

// Exponentiate the logits of some tokens. `hidden` and `bias` must give the logits in bits.
//
//   weight        (words, size)
//   hidden        (panels, size, WIDTH), with a token in each column
//   powers        (chunks, panels, CHUNK, WIDTH), which gets 2 ** logit
//   totals        (panels, WIDTH), to which each token's powers are added
//   times_weight  (panels, size, WIDTH), to which their product with the weights is added
//
// If only the totals are wanted, `powers` and `times_weight` are both null.
void exponentiate(long threads, long words, long size, long panels, const float *weight,
                  const float *bias, const float *hidden, float *powers, float *totals,
                  float *times_weight) {
#pragma omp parallel num_threads(threads)
    for (long first = 0; first < words; first += CHUNK) {
        long count = least(CHUNK, words - first);
        const float *chunk = weight + first * size;
        // With this schedule a panel always goes to the same thread, so none has to wait.
#pragma omp for schedule(static) nowait
        for (long panel = 0; panel < panels; panel++) {
            float scratch[CHUNK * WIDTH] __attribute__((aligned(64)));
            float *tile = powers ? powers + (first * panels + panel * CHUNK) * WIDTH : scratch;
            long start = panel * size * WIDTH;
            write_powers(tile, totals + panel * WIDTH, chunk, bias + first, count, size,
                         hidden + start);
            if (powers) add_weighted_powers(times_weight + start, chunk, count, size, tile);
        }
    }
}

// Return where a word's powers begin in the first panel.
INLINE const float *powers_of(const float *powers, long word, long panels) {
    return powers + ((word - word % CHUNK) * panels + word % CHUNK) * WIDTH;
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

// Return the sum over all tokens of a word's powers, each times its token's scale.
INLINE float scaled_sum(const float *powers, const float *scales, long panels) {
    Line sums = {0};
    for (long panel = 0; panel < panels; panel++) {
        Line power = load(powers + panel * CHUNK * WIDTH);
        Line scale = load(scales + panel * WIDTH);
        sums.low += power.low * scale.low;
        sums.high += power.high * scale.high;
    }
    Floats sum = sums.low + sums.high;
    return ((sum[0] + sum[1]) + (sum[2] + sum[3])) + ((sum[4] + sum[5]) + (sum[6] + sum[7]));
}

// Add `powers @ inputs` to the weights' gradient, and `powers @ scales` to the biases'. The first
// block of tokens overwrites what the gradients held.
//
//   powers  as `exponentiate` left them
//   inputs  (panels of units, panels * WIDTH, WIDTH), with a token in each line
//   scales  (panels, WIDTH)
void add_gradient(long threads, long words, long size, long panels, long is_first,
                  const float *powers, const float *inputs, const float *scales,
                  float *weight_gradient, float *bias_gradient) {
#pragma omp parallel for num_threads(threads) schedule(static)
    for (long word = 0; word < words; word += HEIGHT) {
        const float *these = powers_of(powers, word, panels);
        const float *next = powers_of(powers, least(word + HEIGHT, words - 1), panels);
        for (long unit = 0; unit < size; unit += WIDTH) {
            Line sums[HEIGHT] = {0};
            long fetched = 2 * unit / WIDTH;  // of the next words, two for each panel of units
            for (long panel = 0; panel < panels; panel++) {
                long start = panel * CHUNK * WIDTH;
                if (fetched < HEIGHT) {
                    __builtin_prefetch(next + start + fetched * WIDTH);
                    __builtin_prefetch(next + start + (fetched + 1) * WIDTH);
                }
                add_product(sums, these + start, HEIGHT, WIDTH, WIDTH, 1,
                            inputs + (unit * panels + panel * WIDTH) * WIDTH);
            }
            FOR_EACH_LINE(line) {
                float *to = weight_gradient + (word + line) * size + unit;
                if (word + line < words) accumulate(to, sums[line], size - unit, is_first);
            }
        }
        for (long line = 0; line < least(HEIGHT, words - word); line++) {
            float sum = scaled_sum(these + line * WIDTH, scales, panels);
            bias_gradient[word + line] = is_first ? sum : bias_gradient[word + line] + sum;
        }
    }
}

// Add `errors @ inputs` to the weights, and then do as `exponentiate` does, a chunk at a time.
// This is for one sentence, whose arithmetic is so little that fetching the weights counts.
//
//   errors  (words, tokens)
//   inputs  (panels of units, tokens, WIDTH)
void update_and_exponentiate(long threads, long words, long size, long panels, long tokens,
                             const float *errors, const float *inputs, float *weight,
                             const float *bias, const float *hidden, float *powers, float *totals,
                             float *times_weight) {
    for (long first = 0; first < words; first += CHUNK) {
        long count = least(CHUNK, words - first);
        for (long word = first; word < first + count; word += HEIGHT) {
            const float *next = weight + (word + HEIGHT) * size;
            for (long unit = 0; unit < size; unit += WIDTH) {
                FOR_EACH_LINE(line) __builtin_prefetch(next + unit * HEIGHT + line * WIDTH);
                Line sums[HEIGHT] = {0};
                add_product(sums, errors + word * tokens, words - word, tokens, tokens, 1,
                            inputs + unit * tokens);
                FOR_EACH_LINE(line) {
                    float *to = weight + (word + line) * size + unit;
                    if (word + line < words) accumulate(to, sums[line], size - unit, 0);
                }
            }
        }
        exponentiate(threads, count, size, panels, weight + first * size, bias + first, hidden,
                     powers + first * panels * WIDTH, totals, times_weight);
    }
}
