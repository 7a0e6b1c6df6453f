// The ports of Vitis 2022.2. adf.h includes this after the ports of later releases.
#pragma once

// Up to Vitis 2023.1, a cascade is a stream of accumulators.
struct accfloat;

template <>
struct input_stream<accfloat> : input_cascade<float> {};
template <>
struct output_stream<accfloat> : output_cascade<float> {};

inline void writeincr_v8(output_stream<accfloat>* out, v8float v) { out->port->write(&v, 8, false); }

namespace dfc::emu {

template <typename T, bool WRITES>
struct Window {
    static constexpr Kind kind = Kind::kBuffer;
    static constexpr bool writes = WRITES;
    using Element = T;
    Port* port;
    int8_t* ptr = nullptr;
};

}  // namespace dfc::emu

// Vitis 2022.2 has windows where later releases have buffer ports.
template <typename T>
using input_window = dfc::emu::Window<T, false>;
template <typename T>
using output_window = dfc::emu::Window<T, true>;

template <typename T, bool WRITES>
void window_acquire(dfc::emu::Window<T, WRITES>* w) {
    if (!w->port->async) dfc::emu::fail("%s acquires a window that is not connected as async", w->port->node->name);
    w->port->acquire();
    w->ptr = reinterpret_cast<int8_t*>(w->port->data);
}

template <typename T, bool WRITES>
void window_release(dfc::emu::Window<T, WRITES>* w) {
    w->port->release();
    w->ptr = nullptr;
}

namespace dfc::emu {

template <typename T>
struct Quad {
    T lanes[4];
};

template <typename Vector, typename T>
DFC_INLINE Vector joined(Quad<T> a, Quad<T> b) {
    const T *l = a.lanes, *h = b.lanes;
    return Vector{l[0], l[1], l[2], l[3], h[0], h[1], h[2], h[3]};
}

}  // namespace dfc::emu

using v4float = dfc::emu::Quad<float>;
using v4int32 = dfc::emu::Quad<int32>;

DFC_INLINE v8float concat(v4float low, v4float high) { return dfc::emu::joined<v8float>(low, high); }
DFC_INLINE v8int32 concat(v4int32 low, v4int32 high) { return dfc::emu::joined<v8int32>(low, high); }

template <typename Vector>
DFC_INLINE auto ext_v(Vector v, int piece) {
    dfc::emu::Quad<decltype(ext_elem(v, 0))> quad;
    for (int lane = 0; lane < 4; ++lane) quad.lanes[lane] = v[4 * piece + lane];
    return quad;
}

template <typename T>
dfc::emu::Quad<T> readincr_v4(input_stream<T>* in) {
    dfc::emu::Quad<T> v;
    in->port->read(&v, 4);
    return v;
}

template <typename T>
void writeincr_v4(output_stream<T>* out, dfc::emu::Quad<T> v, bool last = false) {
    out->port->write(&v, 4, last);
}
