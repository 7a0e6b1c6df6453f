#include "A.h"

#include "dfc_aie.h"

A::A(int32 (&carried)[8], int32 (&constants)[8])
    : carried_(carried), constants_(constants) {}

void A::run(input_window<int32>* in0, output_stream<int32>* out0) {
    v8int32* __restrict carried = (v8int32*)carried_;
    const v8int32* __restrict constants = (const v8int32*)constants_;

    window_acquire(in0);
    const v8int32* in0_rows = (const v8int32*)((int32*)in0->ptr);
    v8int32 v0 = in0_rows[0];
    carried[0] = constants[0];
    window_release(in0);
    const int trips = ext_elem(v0, 0);
    for (int i = 0; i < trips; ++i) {
        chess_separator_scheduler();
        window_acquire(in0);
        const v8int32* __restrict in0_rows_2 = (const v8int32*)((int32*)in0->ptr);
        v8int32 acc0 = null_v8int32();
        v8int32 acc1 = null_v8int32();
        for (int j = 0; j < 8; ++j) chess_prepare_for_pipelining chess_loop_range(8,) {
            v8int32 v1 = in0_rows_2[8 * j];
            v8int32 t0 = ext_w(abs16(xset_w(0, v1), 0, 0x76543210, 0), 0);
            acc0 = ext_w(add16(xset_w(0, acc0), 0, 0x76543210, 0, xset_w(0, t0), 0, 0x76543210, 0), 0);
            v8int32 v2 = in0_rows_2[8 * j + 1];
            v8int32 t1 = ext_w(abs16(xset_w(0, v2), 0, 0x76543210, 0), 0);
            acc1 = ext_w(add16(xset_w(0, acc1), 0, 0x76543210, 0, xset_w(0, t1), 0, 0x76543210, 0), 0);
            v8int32 v3 = in0_rows_2[8 * j + 2];
            v8int32 t2 = ext_w(abs16(xset_w(0, v3), 0, 0x76543210, 0), 0);
            acc0 = ext_w(add16(xset_w(0, acc0), 0, 0x76543210, 0, xset_w(0, t2), 0, 0x76543210, 0), 0);
            v8int32 v4 = in0_rows_2[8 * j + 3];
            v8int32 t3 = ext_w(abs16(xset_w(0, v4), 0, 0x76543210, 0), 0);
            acc1 = ext_w(add16(xset_w(0, acc1), 0, 0x76543210, 0, xset_w(0, t3), 0, 0x76543210, 0), 0);
            v8int32 v5 = in0_rows_2[8 * j + 4];
            v8int32 t4 = ext_w(abs16(xset_w(0, v5), 0, 0x76543210, 0), 0);
            acc0 = ext_w(add16(xset_w(0, acc0), 0, 0x76543210, 0, xset_w(0, t4), 0, 0x76543210, 0), 0);
            v8int32 v6 = in0_rows_2[8 * j + 5];
            v8int32 t5 = ext_w(abs16(xset_w(0, v6), 0, 0x76543210, 0), 0);
            acc1 = ext_w(add16(xset_w(0, acc1), 0, 0x76543210, 0, xset_w(0, t5), 0, 0x76543210, 0), 0);
            v8int32 v7 = in0_rows_2[8 * j + 6];
            v8int32 t6 = ext_w(abs16(xset_w(0, v7), 0, 0x76543210, 0), 0);
            acc0 = ext_w(add16(xset_w(0, acc0), 0, 0x76543210, 0, xset_w(0, t6), 0, 0x76543210, 0), 0);
            v8int32 v8 = in0_rows_2[8 * j + 7];
            v8int32 t7 = ext_w(abs16(xset_w(0, v8), 0, 0x76543210, 0), 0);
            acc1 = ext_w(add16(xset_w(0, acc1), 0, 0x76543210, 0, xset_w(0, t7), 0, 0x76543210, 0), 0);
        }
        acc0 = ext_w(add16(xset_w(0, acc0), 0, 0x76543210, 0, xset_w(0, acc1), 0, 0x76543210, 0), 0);
        v8int32 v9 = carried[0];
        v9 = ext_w(add16(xset_w(0, v9), 0, 0x76543210, 0, xset_w(0, acc0), 0, 0x76543210, 0), 0);
        carried[0] = v9;
        window_release(in0);
    }
    v8int32 v10 = carried[0];
    v8int32 t8 = ext_w(add16(xset_w(0, null_v8int32()), 0, 0x76543210, 0, xset_w(0, v10), 0, 0x76543210, 0), 0);
    v8int32 t9 = ext_w(add16(xset_w(0, t8), 0, 0x76543210, 0, xset_w(0, t8), 0, 0x32107654, 0), 0);
    v8int32 t10 = ext_w(add16(xset_w(0, t9), 0, 0x76543210, 0, xset_w(0, t9), 0, 0x54761032, 0), 0);
    v8int32 t11 = ext_w(add16(xset_w(0, t10), 0, 0x76543210, 0, xset_w(0, t10), 0, 0x67452301, 0), 0);
    dfc::write(out0, t11, true);
}
