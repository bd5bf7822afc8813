// What `softmax.c` does in training, with the factors of each product in bfloat16.

#include "pairs.h"

#define NEVER -1000.0f  // the logit of a word that only fills up a chunk

// Return 2 ** x, to within 3 parts in a million, which is ample for a number that is then rounded.
INLINE Floats rough_power_of_two(Floats x) {
    Floats rest = _mm512_reduce_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    // This polynomial is fitted to 2 ** rest, from 0 to 1.
    Floats power = rest * 0.013534168f + 0.052011464f;
    power = power * rest + 0.24144275f;
    power = power * rest + 0.69300384f;
    power = power * rest + 1.0000026f;
    return _mm512_scalef_ps(power, x);
}

// Turn an even number of lines of panels into half as many lines of pairs.
void pair_lines(long threads, long lines, const float *panels, float *pairs) {
    for (long line = 0; line < lines; line += 2) {
        Floats upper = paired_across(load(panels + line * WIDTH));
        Floats lower = paired_across(load(panels + (line + 1) * WIDTH));
        store(pairs + line / 2 * WIDTH, paired_down(upper, lower));
    }
}

// Round a chunk's weights, and pair them in both of the ways that its products need. The chunk is
// filled up with zeros, to CHUNK words of `room` units.
INLINE void pair_weights(float *by_units, float *by_words, const float *weight, long words,
                         long size, long room) {
    for (long word = 0; word < CHUNK; word += 2) {
        for (long unit = 0; unit < size; unit += WIDTH) {
            const float *from = weight + word * size + unit;
            long count = size - unit;
            Floats upper = paired_across(load_first(from, word < words ? count : 0));
            Floats lower = paired_across(load_first(from + size, word + 1 < words ? count : 0));
            AT(by_units, (word * room + unit) / 2) = upper;
            AT(by_units, ((word + 1) * room + unit) / 2) = lower;
            store(by_words + word / 2 * room + unit, paired_down(upper, lower));
        }
    }
}

// Write 2 ** logit for a chunk of words and a panel of tokens, paired in both ways, and add those
// to the tokens' totals.
INLINE void write_paired_powers(float *by_tokens, float *by_words, float *totals,
                                const float *weight, const float *bias, long depth, long room,
                                const float *hidden) {
    Line total = {0};
    for (long word = 0; word < CHUNK; word += HEIGHT) {
        Line logits[HEIGHT];
        FOR_EACH_LINE(line) logits[line].low = logits[line].high = repeated(bias[word + line]);
        add_paired_product(logits, weight + word * room / 2, depth, room / 2, 1, hidden);
        Floats rounded[HEIGHT];
        FOR_EACH_LINE(line) {
            Line power = {rough_power_of_two(logits[line].low),
                          rough_power_of_two(logits[line].high)};
            total = plus(total, power);
            rounded[line] = AT(by_tokens, (word + line) * LANES) = paired_across(power);
            __builtin_prefetch(by_tokens + (CHUNK + word + line) * LANES);  // the next tile
            if (line % 2) {
                store(by_words + (word + line) / 2 * WIDTH,
                      paired_down(rounded[line - 1], rounded[line]));
            }
        }
    }
    store(totals, plus(load(totals), total));
}

// Do as `exponentiate` does. `hidden` is in pairs of units, and `powers` gets pairs of tokens.
void exponentiate_bfloat16(long threads, long words, long size, long panels, const float *weight,
                           const float *bias, const float *hidden, float *powers, float *totals,
                           float *times_weight) {
    long depth = (size + 1) / 2;
    long room = (size + WIDTH - 1) / WIDTH * WIDTH;
#pragma omp parallel num_threads(threads)
    for (long first = 0; first < words; first += CHUNK) {
        long count = least(CHUNK, words - first);
        float weight_by_units[CHUNK * room / 2] ALIGNED, weight_by_words[CHUNK * room / 2] ALIGNED;
        pair_weights(weight_by_units, weight_by_words, weight + first * size, count, size, room);
        float biases[CHUNK];
        for (long word = 0; word < CHUNK; word++) {
            biases[word] = word < count ? bias[first + word] : NEVER;
        }
#pragma omp for schedule(static) nowait
        for (long panel = 0; panel < panels; panel++) {
            float powers_by_words[CHUNK * LANES] ALIGNED;
            write_paired_powers(powers + (first * panels + panel * CHUNK) * LANES, powers_by_words,
                                totals + panel * WIDTH, weight_by_units, biases, depth, room,
                                hidden + panel * depth * WIDTH);
            for (long unit = 0; unit < size; unit += HEIGHT) {
                Line sums[HEIGHT] = {0};
                add_paired_product(sums, weight_by_words + unit, CHUNK / 2, 1, room,
                                   powers_by_words);
                float *block = times_weight + (panel * size + unit) * WIDTH;
                add_lines(block, sums, size - unit, WIDTH, WIDTH, 0);
            }
        }
    }
}

// Do as `add_gradient` does. `powers`, `inputs` and `scales` are in pairs of tokens.
void add_gradient_bfloat16(long threads, long words, long size, long panels, long is_first,
                           const float *powers, const float *inputs, const float *scales,
                           float *weight_gradient, float *bias_gradient) {
#pragma omp parallel for num_threads(threads) schedule(static)
    for (long word = 0; word < words; word += HEIGHT) {
        const float *these = powers + place_of_powers(word, panels) * LANES;
        const float *next = powers + place_of_powers(word + HEIGHT, panels) * LANES;
        for (long unit = 0; unit < size; unit += WIDTH) {
            Line sums[HEIGHT] = {0};
            for (long panel = 0; panel < panels; panel++) {
                long start = panel * CHUNK * LANES;
                if (unit == 0) FOR_EACH_LINE(line) __builtin_prefetch(next + start + line * LANES);
                add_paired_product(sums, these + start, LANES, LANES, 1,
                                   inputs + (unit * panels + panel * WIDTH) * LANES);
            }
            float *block = weight_gradient + word * size + unit;
            add_lines(block, sums, words - word, size - unit, size, is_first);
        }
        Floats sums[HEIGHT] = {0};
        for (long panel = 0; panel < panels; panel++) {
            FOR_EACH_LINE(line) {
                Floats power = AT(these, (panel * CHUNK + line) * LANES);
                sums[line] = plus_products(sums[line], power, AT(scales, panel * LANES));
            }
        }
        for (long line = 0; line < least(HEIGHT, words - word); line++) {
            float sum = sum_of_lanes(sums[line]);
            bias_gradient[word + line] = is_first ? sum : bias_gradient[word + line] + sum;
        }
    }
}
