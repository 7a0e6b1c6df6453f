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

template <int N, typename T = float>
using axis = ap_axiu<8 * sizeof(T) * N, 0, 0, 0>;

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

inline uint32_t to_bits(float value) { return same_bits<uint32_t>(value); }
inline void from_bits(float& value, uint32_t bits) { value = same_bits<float>(bits); }

template <typename T>
uint32_t to_bits(T value) {
    return value;
}

template <typename T>
void from_bits(T& value, uint32_t bits) {
    value = bits;
}

template <typename T, int N>
beat<T, N> unpack(axis<N, T> word) {
#pragma HLS INLINE
    const int bits = 8 * sizeof(T);
    beat<T, N> result;
    for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
        from_bits(result.lane[l], word.data.range(bits * l + bits - 1, bits * l).to_uint());
    }
    return result;
}

template <typename T, int N>
axis<N, T> pack(const beat<T, N>& values, bool last) {
#pragma HLS INLINE
    const int bits = 8 * sizeof(T);
    axis<N, T> word;
    word.data = 0;
    for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
        word.data.range(bits * l + bits - 1, bits * l) = to_bits(values.lane[l]);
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

// Times a channel's reads, which are due when `wait` is below PER: BURST beats at once, then PER every PERIOD steps.
template <int BURST, int PERIOD, int PER = 1>
void pace(int& beat, int& wait) {
#pragma HLS INLINE
    if (wait >= PER) {
        wait -= PER;
    } else if (++beat >= BURST) {
        wait += PERIOD - PER;
    }
}

// Makes room in row 0 of a shift register.
template <typename T, int ROWS, int N>
void shift(T (&line)[ROWS][N]) {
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

// The element of a long constant table. A C++ compiler would take minutes over thousands of ap_int constructors.
template <typename T>
#ifdef __SYNTHESIS__
using stored = T;
#else
using stored = int32_t;
#endif

// Integer operators. T is the type of the result.
template <typename T, typename A, typename B>
T larger(A a, B b) {
#pragma HLS INLINE
    return a < b ? T(b) : T(a);
}

template <typename T, typename A, typename B>
T smaller(A a, B b) {
#pragma HLS INLINE
    return b < a ? T(b) : T(a);
}

template <typename T, typename X, typename Low, typename High>
T clip(X x, Low low, High high) {
#pragma HLS INLINE
    return x < low ? T(low) : high < x ? T(high) : T(x);
}

template <typename T, typename X>
T magnitude(X x) {
#pragma HLS INLINE
    return x < 0 ? T(-x) : T(x);
}

// `sign` is -1, 0 or 1, so this needs no multiplier.
template <typename T, typename X, typename Sign>
T times_sign(X x, Sign sign) {
#pragma HLS INLINE
    return sign == 0 ? T(0) : sign < 0 ? T(-x) : T(x);
}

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

}  // namespace dfc

#endif
