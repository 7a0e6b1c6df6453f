// Small helpers for the kernels: port access, and what an AI Engine does lane by lane.
#pragma once

#include <adf.h>

#include <aie_api/aie.hpp>
#include <aie_api/aie_adf.hpp>

namespace dfc {

inline v8float read(input_stream<float>* in) {
    v4float low = readincr_v4(in);
    return concat(low, readincr_v4(in));
}
inline void write(output_stream<float>* out, v8float v, bool last = false) {
    writeincr_v4(out, ext_v(v, 0));
    writeincr_v4(out, ext_v(v, 1), last);
}

inline v8int32 read(input_stream<int32>* in) {
    v4int32 low = readincr_v4(in);
    return concat(low, readincr_v4(in));
}
inline void write(output_stream<int32>* out, v8int32 v, bool last = false) {
    writeincr_v4(out, ext_v(v, 0));
    writeincr_v4(out, ext_v(v, 1), last);
}

inline v8float read(input_stream<accfloat>* in) { return readincr_v8(in); }
inline void write(output_stream<accfloat>* out, v8float v) { writeincr_v8(out, v); }

// Each lane from `then` where its bit of `mask` is set.
inline v8float select(unsigned mask, v8float then, v8float otherwise) {
    return ext_w(fpselect16(mask, xset_w(0, otherwise), 0, 0x76543210, 0, xset_w(0, then), 0, 0x76543210, 0), 0);
}

inline v8int32 select(unsigned mask, v8int32 then, v8int32 otherwise) {
    return ext_w(select16(mask, xset_w(0, otherwise), 0, 0x76543210, 0, xset_w(0, then), 0, 0x76543210, 0), 0);
}

// How integers leave an accumulator.
inline void wrap_and_round_down() {
    clr_sat();
    clr_symsat();
    set_rnd(rnd_floor);
}

inline v8float inv_lanes(v8float x) {
    v8float y = null_v8float();
    for (int l = 0; l < 8; ++l) chess_flatten_loop {
        y = upd_elem(y, l, inv(ext_elem(x, l)));
    }
    return y;
}

inline v8float sqrt_lanes(v8float x) {
    v8float y = null_v8float();
    for (int l = 0; l < 8; ++l) chess_flatten_loop {
        y = upd_elem(y, l, _sqrtf(ext_elem(x, l)));
    }
    return y;
}

inline v8int32 to_int_lanes(v8float x) {
    v8int32 y = null_v8int32();
    for (int l = 0; l < 8; ++l) chess_flatten_loop {
        y = upd_elem(y, l, float2fix(ext_elem(x, l), 0));
    }
    return y;
}

inline v8float to_float_lanes(v8int32 x) {
    v8float y = null_v8float();
    for (int l = 0; l < 8; ++l) chess_flatten_loop {
        y = upd_elem(y, l, fix2float(ext_elem(x, l), 0));
    }
    return y;
}

// Restarts a state when the host has given it a new initial value.
template <int N>
inline void restore(float (&state)[N], const float (&initial)[N], int32& seen, int32 version) {
    if (seen != version) {
        seen = version;
        for (int n = 0; n < N; ++n) state[n] = initial[n];
    }
}

}  // namespace dfc
