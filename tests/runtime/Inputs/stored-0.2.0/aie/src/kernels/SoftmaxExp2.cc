#include "SoftmaxExp2.h"

#include "dfc_aie.h"

SoftmaxExp2::SoftmaxExp2(float (&literals)[112])
    : literals_(literals) {}

void SoftmaxExp2::run(input_stream<float>* in0, output_stream<float>* out0) {
    const v8float* __restrict literals = (const v8float*)literals_;

    v8float v0 = dfc::read(in0);
    v8float v1 = dfc::read(in0);
    v8float v2 = literals[0];
    v0 = fpsub(v0, xset_w(0, v1), 0, 0);
    v0 = fpmax(v0, xset_w(0, literals[1]), 0, 0x76543210);
    v0 = fpmin(v0, xset_w(0, literals[2]), 0, 0x76543210);
    v8float v3 = literals[4];
    v8float acc0 = fpmac(v3, xset_w(0, v0), 0, 0x76543210, literals[3], 0, 0x76543210);
    acc0 = fpsub(acc0, xset_w(0, v3), 0, 0x76543210);
    v8float t0 = fpmsc(v0, xset_w(0, acc0), 0, 0x76543210, literals[5], 0, 0x76543210);
    t0 = fpmsc(t0, xset_w(0, acc0), 0, 0x76543210, literals[6], 0, 0x76543210);
    v8float acc1 = fpmac(v2, xset_w(0, v2), 0, 0x76543210, t0, 0, 0x76543210);
    v8float acc2 = fpmac(literals[7], xset_w(0, literals[8]), 0, 0x76543210, t0, 0, 0x76543210);
    v8float t1 = fpmul(xset_w(0, t0), 0, 0x76543210, t0, 0, 0x76543210);
    acc1 = fpmac(acc1, xset_w(0, acc2), 0, 0x76543210, t1, 0, 0x76543210);
    v8float acc3 = fpmac(literals[9], xset_w(0, literals[10]), 0, 0x76543210, t0, 0, 0x76543210);
    acc3 = fpmac(acc3, xset_w(0, literals[11]), 0, 0x76543210, t1, 0, 0x76543210);
    v8float t2 = fpmul(xset_w(0, t1), 0, 0x76543210, t1, 0, 0x76543210);
    acc1 = fpmac(acc1, xset_w(0, acc3), 0, 0x76543210, t2, 0, 0x76543210);
    v8float t3 = fpadd(acc0, xset_w(0, literals[12]), 0, 0x76543210);
    v8float t4 = fpmul(xset_w(0, t3), 0, 0x76543210, literals[13], 0, 0x76543210);
    v8int32 t5 = dfc::to_int_lanes(t4);
    v8float t6 = as_v8float(t5);
    v8float t7 = fpmul(xset_w(0, acc1), 0, 0x76543210, t6, 0, 0x76543210);
    dfc::write(out0, t7);
}
