#include "S.h"

#include "dfc_aie.h"

S::S(int32 (&result)[8], int32 (&constants)[8])
    : result_(result), constants_(constants) {}

void S::run(input_window<int32>* in0, output_window<int32>* out0) {
    v8int32* __restrict result = (v8int32*)result_;
    const v8int32* __restrict constants = (const v8int32*)constants_;
    dfc::wrap_and_round_down();

    window_acquire(in0);
    const v8int32* in0_rows = (const v8int32*)((int32*)in0->ptr);
    v8int32 v0 = in0_rows[0];
    result[0] = v0;
    chess_separator_scheduler();
    window_acquire(out0);
    v8int32* out0_rows = (v8int32*)((int32*)out0->ptr);
    for (int i = 0; i < 64; ++i) chess_prepare_for_pipelining chess_loop_range(64,) {
        v8int32 v1 = in0_rows[i];
        out0_rows[i] = v1;
    }
    window_release(out0);
    v8int32 v2 = result[0];
    window_release(in0);
    const int trips = ext_elem(v2, 0);
    for (int i = 0; i < trips; ++i) {
        chess_separator_scheduler();
        window_acquire(in0);
        const v8int32* __restrict in0_rows_2 = (const v8int32*)((int32*)in0->ptr);
        chess_separator_scheduler();
        window_acquire(out0);
        v8int32* __restrict out0_rows_2 = (v8int32*)((int32*)out0->ptr);
        for (int j = 0; j < 64; ++j) chess_prepare_for_pipelining chess_loop_range(64,) {
            v8int32 v3 = in0_rows_2[j];
            v8acc80 acc0 = lmul8(xset_w(0, constants[0]), 0, 0, v3, 0, 0x76543210);
            v8int32 t0 = srs(acc0, 0);
            out0_rows_2[j] = t0;
        }
        window_release(out0);
        window_release(in0);
    }
}
