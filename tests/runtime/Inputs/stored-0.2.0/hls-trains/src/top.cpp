#include "top.h"

static void if_less0(
    hls::stream<dfc::axis<1>>& in_x,
    hls::stream<dfc::beat<float, 1>>& if_less0_to_matmul1,
    hls::stream<dfc::beat<float, 1>>& if_less0_to_add2,
    float (&if_less0_param_mask_x)[4][1],
    int mode,
    int count) {
#pragma HLS INLINE off
    static float received[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=received type=complete dim=0

    // line 1
    int step = 0, i = 0;
    if_less_loop: for (int n = 0; n < count;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=4 max=4
        const auto beat0 = dfc::unpack<float, 1>(in_x.read());
        received[0][0] = beat0.lane[0];
        const float if_less0 = 0.0f < if_less0_param_mask_x[i][0] ? received[0][0] : 0.0f;
        dfc::beat<float, 1> beat1;
        beat1.lane[0] = if_less0;
        if_less0_to_matmul1.write(beat1);
        if (mode & dfc::TRAIN) {
            dfc::beat<float, 1> beat2;
            beat2.lane[0] = if_less0;
            if_less0_to_add2.write(beat2);
        }
        dfc::wraps<4>(i);
        if (dfc::wraps<4>(step)) {
            ++n;
        }
    }
}

static void matmul1(
    hls::stream<dfc::beat<float, 1>>& if_less0_to_matmul1,
    hls::stream<dfc::axis<1>>& in_y,
    hls::stream<dfc::axis<1>>& out_y,
    hls::stream<dfc::beat<float, 1>>& matmul1_to_sum3,
    hls::stream<dfc::beat<float, 1>>& matmul1_to_add2,
    float (&matmul1_param_mask_y)[2][1],
    float (&matmul1_param_w)[8][1],
    float (&matmul1_factor)[1][1],
    int mode,
    int count) {
#pragma HLS INLINE off
    static float received[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=received type=complete dim=0
    static float received_2[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=received_2 type=complete dim=0
    static float sums[4][1] = {};
#pragma HLS ARRAY_PARTITION variable=sums type=complete dim=0
    static float delayed[2][1] = {};
#pragma HLS ARRAY_PARTITION variable=delayed type=complete dim=0
    int64_t out_y_left = int64_t(count) * 2;

    // line 3
    int step = 0, i = 0, j = 0, wait0 = 0, wait1 = 0, next0 = 0, next1 = 0;
    matmul_loop: for (int n = 0; n < count;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=8 max=8
        if (wait0 == 0 && next0 < 4) {
            const auto beat0 = if_less0_to_matmul1.read();
            received[0][0] = beat0.lane[0];
        }
        if (wait1 == 0 && next1 < 2) {
            const auto beat1 = (mode & dfc::TRAIN) ? dfc::unpack<float, 1>(in_y.read()) : dfc::beat<float, 1>();
            received_2[0][0] = beat1.lane[0];
        }
        const float old0 = sums[3][0];
        const float add0 = (i <= 1 ? 0.0f : old0) + (received[0][0] * matmul1_param_w[2 * i + j][0]);
        dfc::shift(sums);
        sums[0][0] = add0;
        const float old1 = delayed[1][0];
        dfc::shift(delayed);
        delayed[0][0] = add0;
        const float if_less0 = 0.0f < matmul1_param_mask_y[j][0] ? (add0 + old1) : 0.0f;
        const float sub0 = if_less0 - received_2[0][0];
        const float if_less1 = 0.0f < matmul1_param_mask_y[j][0] ? sub0 : 0.0f;
        const float mul0 = if_less1 * if_less1;
        const float if_less2 = 0.0f < matmul1_param_mask_y[j][0] ? (sub0 * matmul1_factor[0][0]) : 0.0f;
        if (i == 3) {
            dfc::beat<float, 1> beat2;
            beat2.lane[0] = if_less0;
            out_y.write(dfc::pack(beat2, --out_y_left == 0));
            if (mode & dfc::TRAIN) {
                dfc::beat<float, 1> beat3;
                beat3.lane[0] = mul0;
                matmul1_to_sum3.write(beat3);
            }
            if (mode & dfc::TRAIN) {
                dfc::beat<float, 1> beat4;
                beat4.lane[0] = if_less2;
                matmul1_to_add2.write(beat4);
            }
        }
        dfc::pace<1, 2>(next0, wait0);
        dfc::pace<1, 7>(next1, wait1);
        if (dfc::wraps<2>(j)) dfc::wraps<4>(i);
        if (dfc::wraps<8>(step)) {
            ++n;
            wait0 = wait1 = next0 = next1 = 0;
        }
    }
}

static void add2(
    hls::stream<dfc::beat<float, 1>>& if_less0_to_add2,
    hls::stream<dfc::beat<float, 1>>& matmul1_to_add2,
    float (&add2_total_d_w)[8][1],
    int mode,
    int count) {
#pragma HLS INLINE off
    static float received[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=received type=complete dim=0
    static float received_2[2][1] = {};
#pragma HLS ARRAY_PARTITION variable=received_2 type=complete dim=0

    if (!(mode & dfc::TRAIN)) return;
    // line 3
    int step = 0, i = 0, j = 0, wait0 = 0, next0 = 0;
    add_loop: for (int n = 0; n < count;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=8 max=8
        if (wait0 == 0 && next0 < 4) {
            const auto beat0 = if_less0_to_add2.read();
            received[0][0] = beat0.lane[0];
        }
        if (step <= 1) {
            const auto beat1 = matmul1_to_add2.read();
            received_2[step][0] = beat1.lane[0];
        }
        const float old0 = add2_total_d_w[2 * i + j][0];
        const float add0 = old0 + (received[0][0] * received_2[j][0]);
        add2_total_d_w[2 * i + j][0] = add0;
#pragma HLS DEPENDENCE variable=add2_total_d_w type=inter direction=RAW distance=8 dependent=true
        dfc::pace<1, 2>(next0, wait0);
        if (dfc::wraps<2>(j)) dfc::wraps<4>(i);
        if (dfc::wraps<8>(step)) {
            ++n;
            wait0 = next0 = 0;
        }
    }
}

static void sum3(
    hls::stream<dfc::beat<float, 1>>& matmul1_to_sum3,
    hls::stream<dfc::beat<float, 1>>& sum3_to_add4,
    int mode,
    int count) {
#pragma HLS INLINE off
    static float received[2][1] = {};
#pragma HLS ARRAY_PARTITION variable=received type=complete dim=0

    if (!(mode & dfc::TRAIN)) return;
    // line 3
    int step = 0;
    sum_loop: for (int n = 0; n < count;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=2 max=2
        const auto beat0 = matmul1_to_sum3.read();
        received[step][0] = beat0.lane[0];
        float joined0[2];
#pragma HLS ARRAY_PARTITION variable=joined0 type=complete
        joined0[0] = received[0][0];
        joined0[1] = received[1][0];
        const float add0 = joined0[0] + joined0[1];
        if (step == 1) {
            dfc::beat<float, 1> beat1;
            beat1.lane[0] = add0;
            sum3_to_add4.write(beat1);
        }
        if (dfc::wraps<2>(step)) {
            ++n;
        }
    }
}

static void add4(
    hls::stream<dfc::beat<float, 1>>& sum3_to_add4,
    float (&add4_total_loss)[1][1],
    int mode,
    int count) {
#pragma HLS INLINE off
    static float received[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=received type=complete dim=0

    if (!(mode & dfc::TRAIN)) return;
    // line 3
    add_loop: for (int n = 0; n < count; ++n) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=1
        const auto beat0 = sum3_to_add4.read();
        received[0][0] = beat0.lane[0];
        const float old0 = add4_total_loss[0][0];
        const float add0 = old0 + received[0][0];
        add4_total_loss[0][0] = add0;
    }
}

static void start0(
    float (&matmul1_factor)[1][1],
    float rate,
    int count) {
#pragma HLS INLINE off

    // line 3
    {
        factor_loop: for (int step = 0; step < 1; ++step) {
#pragma HLS PIPELINE II=1 style=flp
            const float div0 = -(rate) / static_cast<float>(count);
            matmul1_factor[0][0] = div0;
        }
    }
}

static void update0(
    float (&matmul1_param_w)[8][1],
    float (&add2_total_d_w)[8][1],
    int count) {
#pragma HLS INLINE off

    // line 3
    {
        int i = 0;
        adjust_loop: for (int step = 0; step < 8; ++step) {
#pragma HLS PIPELINE II=1 style=flp
            const float old0 = matmul1_param_w[i][0];
            const float old1 = add2_total_d_w[i][0];
            const float add0 = old0 + old1;
            matmul1_param_w[i][0] = add0;
            add2_total_d_w[i][0] = 0.0f;
#pragma HLS DEPENDENCE variable=matmul1_param_w type=inter direction=RAW distance=8 dependent=true
#pragma HLS DEPENDENCE variable=add2_total_d_w type=inter direction=RAW distance=8 dependent=true
            dfc::wraps<8>(i);
        }
    }
}

static void update1(
    float (&add4_total_loss)[1][1],
    float* loss,
    int count) {
#pragma HLS INLINE off

    // line 3
    {
        loss_loop: for (int step = 0; step < 1; ++step) {
#pragma HLS PIPELINE II=1 style=flp
            const float old0 = add4_total_loss[0][0];
            const float div0 = (old0 * 0.5f) / static_cast<float>(count);
            *loss = div0;
            add4_total_loss[0][0] = 0.0f;
        }
    }
}

static void run_samples(
    hls::stream<dfc::axis<1>>& in_x,
    hls::stream<dfc::axis<1>>& in_y,
    hls::stream<dfc::axis<1>>& out_y,
    float (&if_less0_param_mask_x)[4][1],
    float (&matmul1_param_mask_y)[2][1],
    float (&matmul1_param_w)[8][1],
    float (&matmul1_factor)[1][1],
    float (&add2_total_d_w)[8][1],
    float (&add4_total_loss)[1][1],
    int mode,
    int count) {
#pragma HLS INLINE off
#pragma HLS STABLE variable=if_less0_param_mask_x
#pragma HLS STABLE variable=matmul1_param_mask_y
#pragma HLS STABLE variable=matmul1_param_w
#pragma HLS STABLE variable=matmul1_factor
#pragma HLS STABLE variable=add2_total_d_w
#pragma HLS STABLE variable=add4_total_loss
#pragma HLS DATAFLOW
    hls::stream<dfc::beat<float, 1>, 2> if_less0_to_matmul1("if_less0_to_matmul1");
    hls::stream<dfc::beat<float, 1>, 14> if_less0_to_add2("if_less0_to_add2");
    hls::stream<dfc::beat<float, 1>, 2> matmul1_to_sum3("matmul1_to_sum3");
    hls::stream<dfc::beat<float, 1>, 2> matmul1_to_add2("matmul1_to_add2");
    hls::stream<dfc::beat<float, 1>, 2> sum3_to_add4("sum3_to_add4");

    DFC_PROCESS(if_less0, in_x, if_less0_to_matmul1, if_less0_to_add2, if_less0_param_mask_x, mode, count);
    DFC_PROCESS(matmul1, if_less0_to_matmul1, in_y, out_y, matmul1_to_sum3, matmul1_to_add2, matmul1_param_mask_y,
        matmul1_param_w, matmul1_factor, mode, count);
    DFC_PROCESS(add2, if_less0_to_add2, matmul1_to_add2, add2_total_d_w, mode, count);
    DFC_PROCESS(sum3, matmul1_to_sum3, sum3_to_add4, mode, count);
    DFC_PROCESS(add4, sum3_to_add4, add4_total_loss, mode, count);
}

static void update_params(
    float (&matmul1_param_w)[8][1],
    float (&add2_total_d_w)[8][1],
    float (&add4_total_loss)[1][1],
    float* loss,
    int count) {
#pragma HLS INLINE off
#pragma HLS DATAFLOW
    DFC_PROCESS(update0, matmul1_param_w, add2_total_d_w, count);
    DFC_PROCESS(update1, add4_total_loss, loss, count);
}

void dfc_top(
    hls::stream<dfc::axis<1>>& in_x,
    hls::stream<dfc::axis<1>>& in_y,
    hls::stream<dfc::axis<1>>& out_y,
    dfc::burst* memory,
    int mode,
    float rate,
    float* loss,
    int count) {
#pragma HLS INTERFACE mode=axis port=in_x
#pragma HLS INTERFACE mode=axis port=in_y
#pragma HLS INTERFACE mode=axis port=out_y
#pragma HLS INTERFACE mode=m_axi port=memory bundle=gmem offset=slave depth=14 max_read_burst_length=64 max_write_burst_length=64
#pragma HLS INTERFACE mode=s_axilite port=memory bundle=control
#pragma HLS INTERFACE mode=s_axilite port=mode bundle=control
#pragma HLS INTERFACE mode=s_axilite port=rate bundle=control
#pragma HLS INTERFACE mode=s_axilite port=loss bundle=control
#pragma HLS INTERFACE mode=s_axilite port=count bundle=control
#pragma HLS INTERFACE mode=s_axilite port=return bundle=control

    // The step and the update take turns with these. In each, one process has an array to itself.
    static float if_less0_param_mask_x[4][1] = {1.0f, 1.0f, 1.0f, 1.0f};
#pragma HLS ARRAY_PARTITION variable=if_less0_param_mask_x type=complete dim=0
    static float matmul1_param_mask_y[2][1] = {1.0f, 1.0f};
#pragma HLS ARRAY_PARTITION variable=matmul1_param_mask_y type=complete dim=0
    static float matmul1_param_w[8][1] = {1.0f, 2.0f, 3.0f, 4.0f, 5.0f, 6.0f, 7.0f, 8.0f};
#pragma HLS ARRAY_PARTITION variable=matmul1_param_w type=complete dim=2
#pragma HLS BIND_STORAGE variable=matmul1_param_w type=ram_s2p impl=lutram
    static float matmul1_factor[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=matmul1_factor type=complete dim=0
    static float add2_total_d_w[8][1] = {};
#pragma HLS ARRAY_PARTITION variable=add2_total_d_w type=complete dim=2
#pragma HLS BIND_STORAGE variable=add2_total_d_w type=ram_s2p impl=lutram
    static float add4_total_loss[1][1] = {};
#pragma HLS ARRAY_PARTITION variable=add4_total_loss type=complete dim=0

    if (mode & dfc::LOAD_SETTINGS) {
        dfc::load(memory + 0, if_less0_param_mask_x);
        dfc::load(memory + 4, matmul1_param_mask_y);
    }
    if (mode & dfc::LOAD_WEIGHTS) {
        dfc::load(memory + 6, matmul1_param_w);
    }
    if (count > 0) {
        if (mode & dfc::TRAIN) start0(matmul1_factor, rate, count);
        run_samples(in_x, in_y, out_y, if_less0_param_mask_x, matmul1_param_mask_y, matmul1_param_w, matmul1_factor,
            add2_total_d_w, add4_total_loss, mode, count);
        if (mode & dfc::TRAIN) {
            update_params(matmul1_param_w, add2_total_d_w, add4_total_loss, loss, count);
        }
    }
    if (mode & dfc::SAVE_WEIGHTS) {
        dfc::save(memory + 6, matmul1_param_w);
    }
}
