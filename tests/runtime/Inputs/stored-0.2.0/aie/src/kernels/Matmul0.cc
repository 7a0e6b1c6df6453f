#include "Matmul0.h"

#include "dfc_aie.h"

Matmul0::Matmul0(float (&state)[8], float (&literals)[80])
    : state_(state), literals_(literals) {}

void Matmul0::run(input_stream<float>* in0, output_stream<float>* out0, const float (&weights_)[32]) {
    v8float* __restrict state = (v8float*)state_;
    const v8float* __restrict literals = (const v8float*)literals_;
    const v8float* __restrict weights = (const v8float*)weights_;

    v8float v0 = dfc::read(in0);
    v8float v1 = state[0];
    v1 = fpmac(v1, xset_w(0, v0), 0, 0, weights[0], 0, 0x76543210);
    v8float acc0 = fpmac(null_v8float(), xset_w(0, v0), 1, 0, weights[1], 0, 0x76543210);
    v1 = fpmac(v1, xset_w(0, v0), 2, 0, weights[2], 0, 0x76543210);
    acc0 = fpmac(acc0, xset_w(0, v0), 3, 0, weights[3], 0, 0x76543210);
    v1 = fpadd(v1, xset_w(0, acc0), 0, 0x76543210);
    v1 = fpmax(v1, xset_w(0, literals[0]), 0, 0x76543210);
    v1 = fpmin(v1, xset_w(0, literals[1]), 0, 0x76543210);
    v8float t0 = fpmul(xset_w(0, v1), 0, 0x76543210, v1, 0, 0x76543210);
    v8float acc1 = fpmac(literals[2], xset_w(0, literals[3]), 0, 0x76543210, t0, 0, 0x76543210);
    v8float acc2 = fpmac(literals[4], xset_w(0, literals[5]), 0, 0x76543210, t0, 0, 0x76543210);
    v8float t1 = fpmul(xset_w(0, t0), 0, 0x76543210, t0, 0, 0x76543210);
    acc1 = fpmac(acc1, xset_w(0, acc2), 0, 0x76543210, t1, 0, 0x76543210);
    v8float t2 = fpmul(xset_w(0, v1), 0, 0x76543210, acc1, 0, 0x76543210);
    v8float v2 = literals[6];
    v8float acc3 = fpmac(v2, xset_w(0, literals[7]), 0, 0x76543210, t0, 0, 0x76543210);
    v8float acc4 = fpmac(literals[8], xset_w(0, literals[9]), 0, 0x76543210, t0, 0, 0x76543210);
    acc3 = fpmac(acc3, xset_w(0, acc4), 0, 0x76543210, t1, 0, 0x76543210);
    v8float t3 = dfc::inv_lanes(acc3);
    v8float t4 = fpmul(xset_w(0, t2), 0, 0x76543210, t3, 0, 0x76543210);
    v8float t5 = fpmsc(v2, xset_w(0, acc3), 0, 0x76543210, t3, 0, 0x76543210);
    v8float acc5 = fpmac(t4, xset_w(0, t4), 0, 0x76543210, t5, 0, 0x76543210);
    state[0] = acc5;
    dfc::write(out0, acc5, true);
}
