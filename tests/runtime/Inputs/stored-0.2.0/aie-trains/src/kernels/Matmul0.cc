#include "Matmul0.h"

#include "dfc_aie.h"

Matmul0::Matmul0(float (&result)[8], float (&result_2)[8], float (&total_loss)[8], float (&total_d_w)[32], float (&param_mask_x)[8], float (&param_mask_y)[8], float (&param_w)[32], float (&factor)[8], float (&command)[8], float (&literals)[16], float (&literals_2)[8])
    : result_(result), result_2_(result_2), total_loss_(total_loss), total_d_w_(total_d_w), param_mask_x_(param_mask_x), param_mask_y_(param_mask_y), param_w_(param_w), factor_(factor), command_(command), literals_(literals), literals_2_(literals_2) {}

void Matmul0::run(input_stream<float>* in0, adf::input_async_buffer<float>& in1, input_stream<float>* in2, output_stream<float>* out0, output_stream<float>* out1) {
    v8float* __restrict result = (v8float*)result_;
    v8float* __restrict result_2 = (v8float*)result_2_;
    v8float* __restrict total_loss = (v8float*)total_loss_;
    v8float* __restrict total_d_w = (v8float*)total_d_w_;
    v8float* __restrict param_mask_x = (v8float*)param_mask_x_;
    v8float* __restrict param_mask_y = (v8float*)param_mask_y_;
    v8float* __restrict param_w = (v8float*)param_w_;
    v8float* __restrict factor = (v8float*)factor_;
    v8float* __restrict command = (v8float*)command_;
    const v8float* __restrict literals = (const v8float*)literals_;
    const v8float* __restrict literals_2 = (const v8float*)literals_2_;

    v8float v0 = dfc::read(in0);
    command[0] = v0;
    const int mode = float2fix(ext_elem(v0, 0), 0);
    const int count = float2fix(ext_elem(v0, 1), 0);
    if (mode & dfc::LOAD_SETTINGS) {
        DFC_ENTRY_POINT;  // load settings
        v8float v1 = dfc::read(in0);
        param_mask_x[0] = v1;
        v8float v2 = dfc::read(in0);
        param_mask_y[0] = v2;
    }

    if (mode & dfc::LOAD_WEIGHTS) {
        DFC_ENTRY_POINT;  // load weights
        for (int i = 0; i < 4; ++i) {
            v8float v3 = dfc::read(in0);
            param_w[i] = v3;
        }
    }

    if (mode & dfc::TRAIN) {
        DFC_ENTRY_POINT;  // start
        v8float v4 = command[0];
        v8float t0 = fpneg(xset_w(0, v4), 2, 0);
        v8float t1 = fpshuffle(xset_w(0, v4), 1, 0);
        v8float t2 = dfc::inv_lanes(t1);
        v8float t3 = fpmul(xset_w(0, t0), 0, 0x76543210, t2, 0, 0x76543210);
        v8float t4 = fpmsc(literals[0], xset_w(0, v4), 1, 0, t2, 0, 0x76543210);
        v8float acc0 = fpmac(t3, xset_w(0, t3), 0, 0x76543210, t4, 0, 0x76543210);
        v8float t5 = fpabs(xset_w(0, acc0), 0, 0x76543210);
        unsigned mask0 = fplt(t5, xset_w(0, literals[1]), 0, 0x76543210);
        v8float t6 = dfc::select(mask0, acc0, t3);
        factor[0] = t6;
        total_loss[0] = null_v8float();
        for (int i = 0; i < 4; ++i) {
            total_d_w[i] = null_v8float();
        }
    }

    for (int n = 0; n < count; ++n) {
        in1.acquire();
        const v8float* __restrict in1_rows = (const v8float*)in1.data();
        v8float v5 = param_mask_x[0];
        v8float v6 = in1_rows[0];
        unsigned mask1 = fplt(null_v8float(), xset_w(0, v5), 0, 0x76543210);
        v8float t7 = dfc::select(mask1, v6, null_v8float());
        result[0] = t7;
        chess_separator_scheduler();
        v8float v7 = dfc::read(in2);
        v8float v8 = param_w[0];
        v8float acc1 = fpmac(null_v8float(), xset_w(0, t7), 0, 0, v8, 0, 0x76543210);
        v8float v9 = param_w[1];
        v8float acc2 = fpmac(null_v8float(), xset_w(0, t7), 1, 0, v9, 0, 0x76543210);
        v8float v10 = param_w[2];
        acc1 = fpmac(acc1, xset_w(0, t7), 2, 0, v10, 0, 0x76543210);
        v8float v11 = param_w[3];
        acc2 = fpmac(acc2, xset_w(0, t7), 3, 0, v11, 0, 0x76543210);
        acc1 = fpadd(acc1, xset_w(0, acc2), 0, 0x76543210);
        v8float v12 = param_mask_y[0];
        unsigned mask2 = fplt(null_v8float(), xset_w(0, v12), 0, 0x76543210);
        v8float t8 = dfc::select(mask2, acc1, null_v8float());
        v8float t9 = fpsub(t8, xset_w(0, v7), 0, 0x76543210);
        unsigned mask3 = fplt(null_v8float(), xset_w(0, v12), 0, 0x76543210);
        v8float t10 = dfc::select(mask3, t9, null_v8float());
        v8float t11 = fpmul(xset_w(0, t10), 0, 0x76543210, t10, 0, 0x76543210);
        result_2[0] = t11;
        v8float v13 = factor[0];
        v8float t12 = fpmul(xset_w(0, v13), 0, 0, t9, 0, 0x76543210);
        unsigned mask4 = fplt(null_v8float(), xset_w(0, v12), 0, 0x76543210);
        v8float t13 = dfc::select(mask4, t12, null_v8float());
        dfc::write(out0, t8, n == count - 1);
        v8float v14 = total_d_w[0];
        v8float v15 = result[0];
        v14 = fpmac(v14, xset_w(0, v15), 0, 0, t13, 0, 0x76543210);
        total_d_w[0] = v14;
        v8float v16 = total_d_w[1];
        v16 = fpmac(v16, xset_w(0, v15), 1, 0, t13, 0, 0x76543210);
        total_d_w[1] = v16;
        v8float v17 = total_d_w[2];
        v17 = fpmac(v17, xset_w(0, v15), 2, 0, t13, 0, 0x76543210);
        total_d_w[2] = v17;
        v8float v18 = total_d_w[3];
        v18 = fpmac(v18, xset_w(0, v15), 3, 0, t13, 0, 0x76543210);
        total_d_w[3] = v18;
        v8float v19 = result_2[0];
        v8float t14 = dfc::select(0x03, v19, null_v8float());
        v8float t15 = fpadd(null_v8float(), xset_w(0, t14), 0, 0x76543210);
        v8float t16 = fpadd(t15, xset_w(0, t15), 0, 0x67452301);
        v8float v20 = total_loss[0];
        v20 = fpadd(v20, xset_w(0, t16), 0, 0x76543210);
        total_loss[0] = v20;
        in1.release();
    }
    if ((mode & dfc::TRAIN) && count > 0) {
        DFC_ENTRY_POINT;  // update
        v8float v21 = total_loss[0];
        v8float t17 = fpmul(xset_w(0, v21), 0, 0x76543210, literals_2[0], 0, 0x76543210);
        v8float v22 = command[0];
        v8float t18 = fpshuffle(xset_w(0, v22), 1, 0);
        v8float t19 = dfc::inv_lanes(t18);
        v8float t20 = fpmul(xset_w(0, t17), 0, 0x76543210, t19, 0, 0x76543210);
        v8float t21 = fpmsc(literals[0], xset_w(0, v22), 1, 0, t19, 0, 0x76543210);
        v8float acc3 = fpmac(t20, xset_w(0, t20), 0, 0x76543210, t21, 0, 0x76543210);
        v8float t22 = fpabs(xset_w(0, acc3), 0, 0x76543210);
        unsigned mask5 = fplt(t22, xset_w(0, literals[1]), 0, 0x76543210);
        v8float t23 = dfc::select(mask5, acc3, t20);
        total_loss[0] = t23;
        v8float t24 = dfc::select(0x01, t23, null_v8float());
        dfc::write(out1, t24);
        for (int i = 0; i < 4; ++i) {
            v8float v23 = total_d_w[i];
            v8float t25 = dfc::select(0x03, v23, null_v8float());
            v8float v24 = param_w[i];
            v24 = fpadd(v24, xset_w(0, t25), 0, 0x76543210);
            param_w[i] = v24;
        }
    }
    if (mode & dfc::SAVE_WEIGHTS) {
        DFC_ENTRY_POINT;  // save weights
        for (int i = 0; i < 4; ++i) {
            v8float v25 = param_w[i];
            dfc::write(out1, v25);
        }
    }
    v8float v26 = command[0];
    dfc::write(out1, v26, true);
}
