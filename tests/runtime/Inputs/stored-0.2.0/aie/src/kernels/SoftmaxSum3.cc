#include "SoftmaxSum3.h"

#include "dfc_aie.h"

SoftmaxSum3::SoftmaxSum3(float (&literals)[16])
    : literals_(literals) {}

void SoftmaxSum3::run(input_stream<float>* in0, output_stream<float>* out0) {
    const v8float* __restrict literals = (const v8float*)literals_;

    v8float v0 = dfc::read(in0);
    v8float t0 = dfc::select(0x0f, v0, null_v8float());
    v8float t1 = fpadd(null_v8float(), xset_w(0, t0), 0, 0x76543210);
    v8float t2 = fpadd(t1, xset_w(0, t1), 0, 0x54761032);
    v8float t3 = fpadd(t2, xset_w(0, t2), 0, 0x67452301);
    v8float v1 = literals[0];
    v8float t4 = dfc::inv_lanes(t3);
    v8float t5 = fpmul(xset_w(0, v1), 0, 0x76543210, t4, 0, 0x76543210);
    v8float t6 = fpmsc(v1, xset_w(0, t3), 0, 0x76543210, t4, 0, 0x76543210);
    v8float acc0 = fpmac(t5, xset_w(0, t5), 0, 0x76543210, t6, 0, 0x76543210);
    v8float t7 = fpabs(xset_w(0, acc0), 0, 0x76543210);
    unsigned mask0 = fplt(t7, xset_w(0, literals[1]), 0, 0x76543210);
    v8float t8 = dfc::select(mask0, acc0, t5);
    v8float t9 = fpmul(xset_w(0, t8), 0, 0, v0, 0, 0x76543210);
    dfc::write(out0, t9, true);
}
