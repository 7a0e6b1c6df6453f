// Small helpers for the processes in top.cpp.
#ifndef DFC_HLS_H
#define DFC_HLS_H

#include <ap_axi_sdata.h>
#include <ap_int.h>
#include <hls_stream.h>
#include <math.h>
#include <stdint.h>

// A plain call. dfc's emulator defines it otherwise, to run the processes side by side over bounded FIFOs.
#ifndef DFC_PROCESS
#define DFC_PROCESS(process, ...) process(__VA_ARGS__)
#endif

namespace dfc {

template <typename T, int N>
struct beat {
    T lane[N];
};

template <int N>
using axis = ap_axiu<32 * N, 0, 0, 0>;

template <typename To, typename From>
To same_bits(From value) {
#pragma HLS INLINE
    union {
        From from;
        To to;
    } word;
    word.from = value;
    return word.to;
}

template <typename T, int N>
beat<T, N> unpack(axis<N> word) {
#pragma HLS INLINE
    beat<T, N> result;
    for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
        result.lane[l] = same_bits<T, uint32_t>(word.data.range(32 * l + 31, 32 * l).to_uint());
    }
    return result;
}

template <typename T, int N>
axis<N> pack(const beat<T, N>& values, bool last) {
#pragma HLS INLINE
    axis<N> word;
    word.data = 0;
    for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
        word.data.range(32 * l + 31, 32 * l) = same_bits<uint32_t>(values.lane[l]);
    }
    word.keep = -1;
    word.strb = -1;
    word.last = last;
    return word;
}

// Steps a counter from 0 to N - 1 and round again; true when it wraps.
template <int N>
bool wraps(int& counter) {
#pragma HLS INLINE
    const bool last = counter == N - 1;
    counter = last ? 0 : counter + 1;
    return last;
}

// Times a channel's reads, which are due when `wait` is 0: BURST beats at once, then one every PERIOD steps.
template <int BURST, int PERIOD>
void pace(int& beat, int& wait) {
#pragma HLS INLINE
    if (wait != 0) {
        --wait;
    } else if (++beat >= BURST) {
        wait = PERIOD - 1;
    }
}

// Makes room in row 0 of a shift register.
template <int ROWS, int N>
void shift(float (&line)[ROWS][N]) {
#pragma HLS INLINE
    for (int row = ROWS - 1; row > 0; --row) {
#pragma HLS UNROLL
        for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
            line[row][l] = line[row - 1][l];
        }
    }
}

// A NaN in `a` is kept.
inline float max(float a, float b) { return a < b ? b : a; }
inline float min(float a, float b) { return b < a ? b : a; }

// Idle lanes hold anything, and C++ leaves a conversion out of range undefined.
inline int32_t to_int(float a) { return fabsf(a) < 2147483648.0f ? static_cast<int32_t>(a) : INT32_MIN; }

inline float add_in_fabric(float a, float b) {
#pragma HLS INLINE
    float result = a + b;
#pragma HLS BIND_OP variable=result op=fadd impl=fabric
    return result;
}

inline float sub_in_fabric(float a, float b) {
#pragma HLS INLINE
    float result = a - b;
#pragma HLS BIND_OP variable=result op=fsub impl=fabric
    return result;
}

// Passes one slot on from the load port: its flag, and then its words if the flag is set.
template <int WORDS>
void forward(hls::stream<axis<1>>& from, hls::stream<uint32_t>& to) {
#pragma HLS INLINE
    const uint32_t present = unpack<uint32_t, 1>(from.read()).lane[0];
    to.write(present);
    if (present) {
        for (int word = 0; word < WORDS; ++word) {
#pragma HLS PIPELINE II=1 style=flp
            to.write(unpack<uint32_t, 1>(from.read()).lane[0]);
        }
    }
}

template <int ROWS, int N>
void load(hls::stream<uint32_t>& from, float (&slot)[ROWS][N]) {
#pragma HLS INLINE
    if (from.read()) {
        int row = 0, l = 0;
        for (int word = 0; word < ROWS * N; ++word) {
#pragma HLS PIPELINE II=1 style=flp
            slot[row][l] = same_bits<float>(from.read());
            if (wraps<N>(l)) ++row;
        }
    }
}

}  // namespace dfc

#endif
