// The modes of dfc_top, and its memory port.
#ifndef DFC_TRAINING_H
#define DFC_TRAINING_H

#include "dfc_hls.h"

namespace dfc {

enum Mode {
    LOAD_SETTINGS = 1,
    LOAD_WEIGHTS = 2,
    LAYERS = 4,
    TRAIN = 8,
    SAVE_WEIGHTS = 16,
};

typedef ap_uint<512> burst;

// In memory, each row of an array starts a new word.
template <int ROWS, int N>
void load(const burst* memory, float (&array)[ROWS][N]) {
#pragma HLS INLINE off
    const int PARTS = (N + 15) / 16;
    int row = 0, part = 0;
    for (int n = 0; n < ROWS * PARTS; ++n) {
#pragma HLS PIPELINE II=1
        burst word = memory[n];
        for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
            if (l / 16 == part) array[row][l] = same_bits<float, uint32_t>(word.range(l % 16 * 32 + 31, l % 16 * 32).to_uint());
        }
        if (wraps<PARTS>(part)) ++row;
    }
}

template <int ROWS, int N>
void save(burst* memory, const float (&array)[ROWS][N]) {
#pragma HLS INLINE off
    const int PARTS = (N + 15) / 16;
    int row = 0, part = 0;
    for (int n = 0; n < ROWS * PARTS; ++n) {
#pragma HLS PIPELINE II=1
        burst word = 0;
        for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
            if (l / 16 == part) word.range(l % 16 * 32 + 31, l % 16 * 32) = same_bits<uint32_t>(array[row][l]);
        }
        memory[n] = word;
        if (wraps<PARTS>(part)) ++row;
    }
}

}  // namespace dfc

#endif
