// The part of an LSTM layer that must go a token at a time, for a batch of texts.
// `compiled_lstm.py` has the rest. The size of the layer must be a multiple of LANES.
//
//   gates   (length, batch, 4, size), in the order input, forget, candidate, output
//   hidden  (length + 1, batch, size), of which the first is the state before the window
//   cells   the same

#include "panels.h"
#ifdef __AVX512BF16__
#include "pairs.h"
#endif

enum { MOST_TEXTS = 32 };  // that a thread reads at once

INLINE Floats sigmoid(Floats x) { return 1 / (1 + power_of_two(x * -1.44269504f)); }

INLINE Floats hyperbolic_tangent(Floats x) { return 2 * sigmoid(2 * x) - 1; }

#ifdef __AVX512BF16__
// Do as `multiply` does, where `right` is in pairs. The matrix is rounded here.
static void multiply_pairs(float *sums, const float *matrix, const float *right, long height,
                           long depth, long width) {
    long room = (depth + WIDTH - 1) / WIDTH * LANES;  // for the pairs of a row
    float pairs[MOST_TEXTS * room] ALIGNED;
    for (long row = 0; row < MOST_TEXTS; row++) {
        for (long index = 0; index < depth; index += WIDTH) {
            Line line = load_first(matrix + row * depth + index, row < height ? depth - index : 0);
            AT(pairs, row * room + index / 2) = paired_across(line);
        }
    }
    for (long column = 0; column < width; column += WIDTH) {
        for (long row = 0; row < height; row += HEIGHT) {
            Line lines[HEIGHT] = {0};
            add_paired_product(lines, pairs + row * room, depth / 2, room, 1,
                               right + column * depth / 2);
            add_lines(sums + row * width + column, lines, height - row, width - column, width, 0);
        }
    }
}
#endif

// Add `matrix @ right` to the sums. The matrix is (height, depth), and `right` is (depth, width)
// in panels.
INLINE void multiply(float *sums, const float *matrix, const float *right, long height, long depth,
                     long width, long is_paired) {
#ifdef __AVX512BF16__
    if (is_paired) {
        multiply_pairs(sums, matrix, right, height, depth, width);
        return;
    }
#endif
    for (long column = 0; column < width; column += WIDTH) {
        for (long row = 0; row < height; row += HEIGHT) {
            Line lines[HEIGHT] = {0};
            add_product(lines, matrix + row * depth, height - row, depth, depth, 1,
                        right + column * depth);
            add_lines(sums + row * width + column, lines, height - row, width - column, width, 0);
        }
    }
}

// Return how many of a batch's texts a thread reads at once.
INLINE long share_of(long batch, long threads) {
    return least(MOST_TEXTS, (batch + threads - 1) / threads);
}

// Read a window. `gates` comes with the part that the inputs and biases give, and leaves with the
// gates' values. `weight` is the transpose of the recurrent weights, in panels, which hold pairs
// of bfloat16 if `is_paired`.
void read_window(long threads, long length, long batch, long size, long is_paired,
                 const float *weight, float *gates, float *hidden, float *cells) {
    long share = share_of(batch, threads);
#pragma omp parallel for num_threads(threads)
    for (long first = 0; first < batch; first += share) {
        long texts = least(share, batch - first);
        for (long time = 0; time < length; time++) {
            long start = (time * batch + first) * size;
            multiply(gates + 4 * start, hidden + start, weight, texts, size, 4 * size, is_paired);
            for (long text = start; text < start + texts * size; text += size) {
                for (long unit = 0; unit < size; unit += LANES) {
                    float *gate = gates + 4 * text + unit;
                    long before = text + unit, after = before + batch * size;
                    Floats input = AT(gate, 0) = sigmoid(AT(gate, 0));
                    Floats forget = AT(gate, size) = sigmoid(AT(gate, size));
                    Floats candidate = AT(gate, 2 * size) = hyperbolic_tangent(AT(gate, 2 * size));
                    Floats output = AT(gate, 3 * size) = sigmoid(AT(gate, 3 * size));
                    AT(cells, after) = forget * AT(cells, before) + input * candidate;
                    AT(hidden, after) = output * hyperbolic_tangent(AT(cells, after));
                }
            }
        }
    }
}

// Go back through a window, and replace the gates' values by the gradients of their inputs.
//
//   weight           the recurrent weights, in panels
//   hidden_gradient  (length, batch, size), to which what comes from later tokens is added
//   cell_gradient    (batch, size), which must begin as zeros
void go_back(long threads, long length, long batch, long size, long is_paired, const float *weight,
             float *gates, const float *cells, float *hidden_gradient, float *cell_gradient) {
    long share = share_of(batch, threads);
#pragma omp parallel for num_threads(threads)
    for (long first = 0; first < batch; first += share) {
        long texts = least(share, batch - first);
        for (long time = length - 1; time >= 0; time--) {
            long start = (time * batch + first) * size;
            for (long text = start; text < start + texts * size; text += size) {
                for (long unit = 0; unit < size; unit += LANES) {
                    float *gate = gates + 4 * text + unit;
                    long before = text + unit, after = before + batch * size;
                    long carried = before - time * batch * size;
                    Floats input = AT(gate, 0), forget = AT(gate, size);
                    Floats candidate = AT(gate, 2 * size), output = AT(gate, 3 * size);
                    Floats squashed = hyperbolic_tangent(AT(cells, after));
                    Floats of_hidden = AT(hidden_gradient, before);
                    Floats of_cell =
                        AT(cell_gradient, carried) + of_hidden * output * (1 - squashed * squashed);
                    AT(gate, 0) = of_cell * candidate * input * (1 - input);
                    AT(gate, size) = of_cell * AT(cells, before) * forget * (1 - forget);
                    AT(gate, 2 * size) = of_cell * input * (1 - candidate * candidate);
                    AT(gate, 3 * size) = of_hidden * squashed * output * (1 - output);
                    AT(cell_gradient, carried) = of_cell * forget;
                }
            }
            if (time > 0) {
                float *earlier = hidden_gradient + start - batch * size;
                multiply(earlier, gates + 4 * start, weight, texts, 4 * size, size, is_paired);
            }
        }
    }
}
