#include "top.h"

static void hand_out_params(
    hls::stream<dfc::axis<1>>& params,
    hls::stream<uint32_t>& matmul0_params,
    int load) {
    if (load) {
        dfc::forward<8>(params, matmul0_params);
    }
}

static void matmul0(
    hls::stream<dfc::axis<1>>& in_x,
    hls::stream<dfc::axis<1>>& out_y,
    hls::stream<uint32_t>& params,
    int load,
    int count) {
#pragma HLS INLINE off
    static float state[2][1] = {0.0f, 0.0f};
#pragma HLS ARRAY_PARTITION variable=state type=complete dim=0
    static float result[2][1] = {};
#pragma HLS ARRAY_PARTITION variable=result type=complete dim=0
    static float received[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=received type=complete dim=0
    static float weights[8][1] = {1.0f, 2.0f, 3.0f, 4.0f, 5.0f, 6.0f, 7.0f, 8.0f};
#pragma HLS ARRAY_PARTITION variable=weights type=complete dim=2
#pragma HLS BIND_STORAGE variable=weights type=ram_s2p impl=lutram
    static float sums[4][1] = {};
#pragma HLS ARRAY_PARTITION variable=sums type=complete dim=0
    static float delayed[2][1] = {};
#pragma HLS ARRAY_PARTITION variable=delayed type=complete dim=0
    if (load) {
        dfc::load(params, weights);
    }
    int64_t out_y_left = int64_t(count) * 2;

    invocations: for (int n = 0; n < count; ++n) {
#pragma HLS PIPELINE off
#pragma HLS LOOP_TRIPCOUNT min=1 max=1
        // line 4
        {
            int i = 0, j = 0, wait0 = 0, next0 = 0;
            matmul_loop: for (int step = 0; step < 8; ++step) {
#pragma HLS PIPELINE II=1 style=flp
                if (wait0 == 0 && next0 < 4) {
                    const auto beat0 = dfc::unpack<float, 1>(in_x.read());
                    received[0][0] = beat0.lane[0];
                }
                const float old0 = sums[3][0];
                const float add0 = (i <= 1 ? i == 0 ? state[j][0] : 0.0f : old0) + (received[0][0] * weights[2 * i + j][0]);
                dfc::shift(sums);
                sums[0][0] = add0;
                const float old1 = delayed[1][0];
                dfc::shift(delayed);
                delayed[0][0] = add0;
                const float sub0 = 1.0f - (2.0f / (expf((add0 + old1) * 2.0f) + 1.0f));
                if (i == 3) {
                    result[j][0] = sub0;
                    dfc::beat<float, 1> beat1;
                    beat1.lane[0] = sub0;
                    out_y.write(dfc::pack(beat1, --out_y_left == 0));
                }
                dfc::pace<1, 2>(next0, wait0);
                if (dfc::wraps<2>(j)) dfc::wraps<4>(i);
            }
        }
        {
            int i = 0;
            copy_loop: for (int step = 0; step < 2; ++step) {
#pragma HLS PIPELINE II=1 style=flp
                state[i][0] = result[i][0];
                dfc::wraps<2>(i);
            }
        }
    }
}

void dfc_top(
    hls::stream<dfc::axis<1>>& in_x,
    hls::stream<dfc::axis<1>>& out_y,
    hls::stream<dfc::axis<1>>& params,
    int load,
    int count) {
#pragma HLS INTERFACE mode=axis port=in_x
#pragma HLS INTERFACE mode=axis port=out_y
#pragma HLS INTERFACE mode=axis port=params
#pragma HLS INTERFACE mode=s_axilite port=load bundle=control
#pragma HLS INTERFACE mode=s_axilite port=count bundle=control
#pragma HLS INTERFACE mode=s_axilite port=return bundle=control
#pragma HLS DATAFLOW
    hls::stream<uint32_t, 2> matmul0_params("matmul0_params");

    DFC_PROCESS(hand_out_params, params, matmul0_params, load);
    DFC_PROCESS(matmul0, in_x, out_y, matmul0_params, load, count);
}
