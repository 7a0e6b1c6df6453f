#include "top.h"

static void matmul0(
    hls::stream<dfc::axis<1, int8_t>>& in_x,
    hls::stream<dfc::axis<1, int8_t>>& out_y,
    int count) {
#pragma HLS INLINE off
    static ap_int<8> received[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=received type=complete dim=0
    static const ap_uint<3> weights[8][1] = {1, 1, 3, 2, 5, 3, 7, 4};
#pragma HLS ARRAY_PARTITION variable=weights type=complete dim=2
#pragma HLS BIND_STORAGE variable=weights type=rom_1p impl=lutram
    static ap_int<12> sums[2][1] = {};
#pragma HLS ARRAY_PARTITION variable=sums type=complete dim=0
    static const ap_uint<1> constants[2][1] = {0, 1};
#pragma HLS ARRAY_PARTITION variable=constants type=complete dim=0
    int64_t out_y_left = int64_t(count) * 2;

    // line 2
    int step = 0, i = 0, j = 0, wait0 = 0, next0 = 0;
    matmul_loop: for (int n = 0; n < count;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=8 max=8
        if (wait0 == 0 && next0 < 4) {
            const auto beat0 = dfc::unpack<int8_t, 1>(in_x.read());
            received[0][0] = beat0.lane[0];
        }
        const ap_int<12> old0 = sums[1][0];
        const ap_int<12> chosen0 = i == 0 ? ap_int<12>(0) : ap_int<12>(old0);
        const ap_int<12> add0 = chosen0 + (weights[2 * i + j][0] * received[0][0]);
        dfc::shift(sums);
        sums[0][0] = add0;
        const ap_int<9> shift_right0 = ((ap_int<13>(add0) << int(constants[j][0])) + 8) >> 4;
        const ap_int<8> clip0 = dfc::clip<ap_int<8>>(shift_right0, -128, 127);
        if (i == 3) {
            dfc::beat<int8_t, 1> beat1;
            beat1.lane[0] = clip0;
            out_y.write(dfc::pack(beat1, --out_y_left == 0));
        }
        if (i == 3) {
#ifdef DFC_EMULATOR
            for (int l = 0; l < 1; ++l) DFC_WATCH("matmul in line 2", shift_right0, -128, 127);
#endif
        }
        dfc::pace<1, 2>(next0, wait0);
        if (dfc::wraps<2>(j)) dfc::wraps<4>(i);
        if (dfc::wraps<8>(step)) {
            ++n;
            wait0 = next0 = 0;
        }
    }
}

void dfc_top(
    hls::stream<dfc::axis<1, int8_t>>& in_x,
    hls::stream<dfc::axis<1, int8_t>>& out_y,
    int count) {
#pragma HLS INTERFACE mode=axis port=in_x
#pragma HLS INTERFACE mode=axis port=out_y
#pragma HLS INTERFACE mode=s_axilite port=count bundle=control
#pragma HLS INTERFACE mode=s_axilite port=return bundle=control
#pragma HLS DATAFLOW

    DFC_PROCESS(matmul0, in_x, out_y, count);
}
