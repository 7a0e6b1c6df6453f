#include "Sigmoid1.h"

#include "dfc_aie.h"

Sigmoid1::Sigmoid1(float (&literals)[88], float (&literals_2)[8])
    : literals_(literals), literals_2_(literals_2) {}

void Sigmoid1::run(input_stream<float>* in0, output_stream<float>* out0) {
    const v8float* __restrict literals = (const v8float*)literals_;
    const v8float* __restrict literals_2 = (const v8float*)literals_2_;

    v8float v0 = dfc::read(in0);
    v0 = fpmax(v0, xset_w(0, literals[0]), 0, 0x76543210);
    v0 = fpmin(v0, xset_w(0, literals[1]), 0, 0x76543210);
    v8float t0 = fpmul(xset_w(0, v0), 0, 0x76543210, v0, 0, 0x76543210);
    v8float acc0 = fpmac(literals[2], xset_w(0, literals[3]), 0, 0x76543210, t0, 0, 0x76543210);
    v8float acc1 = fpmac(literals[4], xset_w(0, literals[5]), 0, 0x76543210, t0, 0, 0x76543210);
    v8float t1 = fpmul(xset_w(0, t0), 0, 0x76543210, t0, 0, 0x76543210);
    acc0 = fpmac(acc0, xset_w(0, acc1), 0, 0x76543210, t1, 0, 0x76543210);
    v8float t2 = fpmul(xset_w(0, v0), 0, 0x76543210, acc0, 0, 0x76543210);
    v8float v1 = literals[6];
    v8float acc2 = fpmac(v1, xset_w(0, literals[7]), 0, 0x76543210, t0, 0, 0x76543210);
    v8float acc3 = fpmac(literals[8], xset_w(0, literals[9]), 0, 0x76543210, t0, 0, 0x76543210);
    acc2 = fpmac(acc2, xset_w(0, acc3), 0, 0x76543210, t1, 0, 0x76543210);
    v8float t3 = dfc::inv_lanes(acc2);
    v8float t4 = fpmul(xset_w(0, t2), 0, 0x76543210, t3, 0, 0x76543210);
    v8float t5 = fpadd(t4, xset_w(0, literals[10]), 0, 0x76543210);
    v8float t6 = fpmsc(v1, xset_w(0, acc2), 0, 0x76543210, t3, 0, 0x76543210);
    t5 = fpmac(t5, xset_w(0, t4), 0, 0x76543210, t6, 0, 0x76543210);
    dfc::write(out0, t5);
    v8float v2 = literals_2[0];
    v8float t7 = dfc::select(0x0f, t5, v2);
    v8float t8 = fpmax(v2, xset_w(0, t7), 0, 0x76543210);
    v8float t9 = fpmax(t8, xset_w(0, t8), 0, 0x54761032);
    v8float t10 = fpmax(t9, xset_w(0, t9), 0, 0x67452301);
    dfc::write(out0, t10);
}
