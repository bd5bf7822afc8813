// The output layer's three matrix products and its softmax.
//
// A library of linear algebra first copies both factors of a product into a layout of its own. With
// a thin hidden layer, those copies and the separate passes of the softmax take a third of the
// time. Here each array is written once, in the layout in which it will be read.

#include "panels.h"

// Write 2 ** logit for a chunk of words and a panel of tokens, and add those to the tokens' totals.
INLINE void write_powers(float *powers, float *totals, const float *weight, const float *bias,
                         long words, long size, const float *hidden) {
    for (long word = 0; word < words; word += HEIGHT) {
        Line logits[HEIGHT];
        FOR_EACH_LINE(line) {
            logits[line].low = logits[line].high = repeated(bias[least(word + line, words - 1)]);
        }
        add_product(logits, weight + word * size, words - word, size, size, 1, hidden);
        FOR_EACH_LINE(line) {
            store(powers + (word + line) * WIDTH, logits[line]);
            prefetch(powers + (CHUNK + word + line) * WIDTH, WIDTH);  // the next tile
        }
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
        add_lines(panel + unit * WIDTH, sums, size - unit, WIDTH, WIDTH, 0);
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
            float scratch[CHUNK * WIDTH] ALIGNED;
            float *tile = powers ? powers + (first * panels + panel * CHUNK) * WIDTH : scratch;
            long start = panel * size * WIDTH;
            write_powers(tile, totals + panel * WIDTH, chunk, bias + first, count, size,
                         hidden + start);
            if (powers) add_weighted_powers(times_weight + start, chunk, count, size, tile);
        }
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
    return sum_of_lanes(sums.low + sums.high);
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
        const float *these = powers + place_of_powers(word, panels) * WIDTH;
        const float *next = powers + place_of_powers(word + HEIGHT, panels) * WIDTH;
        for (long unit = 0; unit < size; unit += WIDTH) {
            Line sums[HEIGHT] = {0};
            long fetched = 2 * unit / WIDTH;  // of the next words, two for each panel of units
            for (long panel = 0; panel < panels; panel++) {
                long start = panel * CHUNK * WIDTH;
                if (fetched < HEIGHT) prefetch(next + start + fetched * WIDTH, 2 * WIDTH);
                add_product(sums, these + start, HEIGHT, WIDTH, WIDTH, 1,
                            inputs + (unit * panels + panel * WIDTH) * WIDTH);
            }
            float *block = weight_gradient + word * size + unit;
            add_lines(block, sums, words - word, size - unit, size, is_first);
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
                FOR_EACH_LINE(line) prefetch(next + unit * HEIGHT + line * WIDTH, WIDTH);
                Line sums[HEIGHT] = {0};
                add_product(sums, errors + word * tokens, words - word, tokens, tokens, 1,
                            inputs + unit * tokens);
                add_lines(weight + word * size + unit, sums, words - word, size - unit, size, 0);
            }
        }
        exponentiate(threads, count, size, panels, weight + first * size, bias + first, hidden,
                     powers + first * panels * WIDTH, totals, times_weight);
    }
}
