// The stages of a data mover. Each handles `count` records, at one row or one beat in every cycle.
#ifndef DFC_MOVERS_H
#define DFC_MOVERS_H

#include <ap_axi_sdata.h>
#include <ap_int.h>
#include <hls_stream.h>
#include <stdint.h>

// A plain call. An emulator defines it otherwise, to run the stages side by side.
#ifndef DFC_STAGE
#define DFC_STAGE(...) __VA_ARGS__
#endif

namespace mover {

// A row of memory, or a beat of a port.
template <typename T, int N>
struct cells {
    T lane[N];
};

template <int BITS>
using axis = ap_axiu<BITS, 0, 0, 0>;

constexpr int power_of_two(int least) { return least <= 1 ? 1 : 2 * power_of_two((least + 1) / 2); }

// Steps a counter from 0 to N - 1 and round again; true when it wraps.
template <int N>
bool wraps(int& counter) {
#pragma HLS INLINE
    const bool last = counter == N - 1;
    counter = last ? 0 : counter + 1;
    return last;
}

template <int BITS, typename T, int N>
void unpack(ap_uint<BITS> word, cells<T, N>& value) {
#pragma HLS INLINE
    for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
        value.lane[l] = word.range((l + 1) * (BITS / N) - 1, l * (BITS / N)).to_uint();
    }
}

template <int BITS, typename T, int N>
ap_uint<BITS> packed(const cells<T, N>& value) {
#pragma HLS INLINE
    ap_uint<BITS> word = 0;
    for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
        word.range((l + 1) * (BITS / N) - 1, l * (BITS / N)) = value.lane[l];
    }
    return word;
}

// Designs ignore TLAST on their inputs.
template <int BITS, typename T, int N>
axis<BITS> on_wires(const cells<T, N>& value) {
#pragma HLS INLINE
    axis<BITS> beat;
    beat.data = packed<BITS>(value);
    beat.keep = -1;
    beat.strb = -1;
    beat.last = 0;
    return beat;
}

// These take a port of the kernel, or a stream inside it.
template <typename T, int N>
void put(hls::stream<axis<8 * sizeof(T) * N>>& to, const cells<T, N>& value) {
#pragma HLS INLINE
    to.write(on_wires<8 * sizeof(T) * N>(value));
}

template <typename T, int N>
void put(hls::stream<cells<T, N>>& to, const cells<T, N>& value) {
#pragma HLS INLINE
    to.write(value);
}

template <typename T, int N>
void get(hls::stream<axis<8 * sizeof(T) * N>>& from, cells<T, N>& value) {
#pragma HLS INLINE
    unpack<8 * sizeof(T) * N>(from.read().data, value);
}

template <typename T, int N>
void get(hls::stream<cells<T, N>>& from, cells<T, N>& value) {
#pragma HLS INLINE
    value = from.read();
}

// One loop over rising addresses, which becomes bursts.
template <int ROWS, int BITS, typename T, int N>
void read_rows(const ap_uint<BITS>* memory, hls::stream<cells<T, N>>& to, int count) {
#pragma HLS INLINE off
    for (int n = 0; n < count * ROWS; ++n) {
#pragma HLS PIPELINE II=1 style=flp
        cells<T, N> row;
        unpack<BITS>(memory[n], row);
        to.write(row);
    }
}

template <int ROWS, int BITS, typename T, int N>
void write_rows(hls::stream<cells<T, N>>& from, ap_uint<BITS>* memory, int count) {
#pragma HLS INLINE off
    for (int n = 0; n < count * ROWS; ++n) {
#pragma HLS PIPELINE II=1 style=flp
        memory[n] = packed<BITS>(from.read());
    }
}

// Any order of a record's cells. The routes put the cells of each row, coming or going, in N different banks.
template <typename Routes, int ROWS, typename T, int N>
void reorder(hls::stream<cells<T, N>>& from, hls::stream<cells<T, N>>& to, int count) {
#pragma HLS INLINE off
    // A row goes once its whole record has come, and 8 cycles more keep each read clear of any write.
    const int LAG = ROWS + 8, RING = 2 * LAG;
    T banks[N][RING];
#pragma HLS ARRAY_PARTITION variable=banks type=complete dim=1
    int coming = 0, going = 0, head = 0, record = 0;
    for (int n = 0; n < count * ROWS + LAG; ++n) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS DEPENDENCE variable=banks type=inter dependent=false
        if (n >= LAG) {
            cells<T, N> read, row;
            for (int b = 0; b < N; ++b) {
#pragma HLS UNROLL
                const int at = record + Routes::row_of_bank(going, b);
                read.lane[b] = banks[b][at < RING ? at : at - RING];
            }
            for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
                row.lane[l] = read.lane[Routes::bank_of_lane(going, l)];
            }
            to.write(row);
            if (wraps<ROWS>(going)) record += record + ROWS < RING ? ROWS : ROWS - RING;
        }
        if (n < count * ROWS) {
            const cells<T, N> row = from.read();
            for (int b = 0; b < N; ++b) {
#pragma HLS UNROLL
                banks[b][head] = row.lane[Routes::lane_of_bank(coming, b)];
            }
            wraps<ROWS>(coming);
            wraps<RING>(head);
        }
    }
}

// Cuts rows into beats of LANES. Each beat takes a power of two of cells, and each record starts a new row.
template <int BEATS, int LANES, typename T, int N, typename Port>
void narrow(hls::stream<cells<T, N>>& from, hls::stream<Port>& to, int count) {
#pragma HLS INLINE off
    const int STEP = power_of_two(LANES);
    cells<T, N> row = {};
    int beat = 0, part = 0;
    for (int n = 0; n < count * BEATS; ++n) {
#pragma HLS PIPELINE II=1 style=flp
        if (part == 0) row = from.read();
        cells<T, LANES> value;
        for (int l = 0; l < LANES; ++l) {
#pragma HLS UNROLL
            value.lane[l] = row.lane[part * STEP + l];
        }
        put(to, value);
        wraps<N / STEP>(part);
        if (wraps<BEATS>(beat)) part = 0;
    }
}

template <int BEATS, int LANES, typename T, int N, typename Port>
void widen(hls::stream<Port>& from, hls::stream<cells<T, N>>& to, int count) {
#pragma HLS INLINE off
    const int STEP = power_of_two(LANES);
    cells<T, N> row = {};
    int beat = 0, part = 0;
    for (int n = 0; n < count * BEATS; ++n) {
#pragma HLS PIPELINE II=1 style=flp
        cells<T, LANES> value;
        get(from, value);
        for (int l = 0; l < N; ++l) {
#pragma HLS UNROLL
            if (l / STEP == part && l % STEP < LANES) row.lane[l] = value.lane[l % STEP];
        }
        wraps<N / STEP>(part);
        if (wraps<BEATS>(beat)) part = 0;
        if (part == 0) to.write(row);
    }
}

}  // namespace mover

#endif
