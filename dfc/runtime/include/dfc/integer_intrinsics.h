// The AI Engine int32 intrinsics that dfc emits. Of those with 16 lanes, only the low eight are emulated.
#pragma once

#include "intrinsics.h"

namespace dfc::emu {

typedef uint32_t Wrapping __attribute__((vector_size(32), aligned(4)));

constexpr int kUnset = -1;
inline int saturation = kUnset, rounding = kUnset;

}  // namespace dfc::emu

struct v16int32 {
    v16float bits;

    DFC_INLINE v16int32(v16float bits) : bits(bits) {}
    DFC_INLINE explicit v16int32(v8int32 low) : bits((dfc::emu::LowHalf)low) {}
};

// The low 64 of an accumulator's 80 bits, which are all that a shift of up to 32 places can reach.
struct v8acc80 {
    uint64_t lanes[8];
};

enum { rnd_floor };

inline void clr_sat() { dfc::emu::saturation = 0; }
inline void clr_symsat() {}
inline void set_rnd(int mode) { dfc::emu::rounding = mode; }

DFC_INLINE v16int32 concat(v8int32 low, v8int32 high) { return {concat(as_v8float(low), as_v8float(high))}; }

namespace dfc::emu {

template <int PIECE>
DFC_INLINE v16int32 widen(v8int32 low) {
    static_assert(PIECE == 0, "only xset_w(0, ...) is emulated");
    return v16int32(low);
}

template <int PIECE>
DFC_INLINE v8int32 piece(const v16int32& x) {
    return as_v8int32(piece<PIECE>(x.bits));
}

DFC_INLINE v8int32 integers_x(const v16int32& x, int start, unsigned offsets) {
    return (v8int32)operand_x(x.bits, start, offsets);
}

DFC_INLINE v8int32 integers_y(const v16int32& y, int start, unsigned offsets) {
    return (v8int32)select<16>(y.bits.low, y.bits.high, y.bits.defined, start, offsets);
}

DFC_INLINE v16int32 low_lanes(v8int32 lanes) { return widen<0>(lanes); }

DFC_INLINE v16int32 chosen(v8int32 mask, v8int32 then, v8int32 otherwise) { return low_lanes((mask & then) | (~mask & otherwise)); }

template <int ZSTART>
DFC_INLINE v8acc80 multiply(v8acc80 acc, int sign, const v16int32& x, int xstart, unsigned xoffs, v8int32 z, unsigned zoffs) {
    const v8int32 a = integers_x(x, xstart, xoffs), b = (v8int32)operand_z<ZSTART>(as_v8float(z), zoffs);
    for (int lane = 0; lane < 8; ++lane) acc.lanes[lane] += uint64_t(sign * int64_t(a[lane]) * b[lane]);
    return acc;
}

}  // namespace dfc::emu

#define DFC_MULTIPLY(acc, sign, x, xstart, xoffs, z, zstart, zoffs) \
    dfc::emu::multiply<zstart>(acc, sign, x, xstart, xoffs, z, zoffs)
#define lmul8(...) DFC_MULTIPLY(v8acc80{}, 1, __VA_ARGS__)
#define lmac8(acc, ...) DFC_MULTIPLY(acc, 1, __VA_ARGS__)
#define lmsc8(acc, ...) DFC_MULTIPLY(acc, -1, __VA_ARGS__)

DFC_INLINE v8acc80 lups(v8int32 v, int shift) {
    v8acc80 acc;
    for (int lane = 0; lane < 8; ++lane) acc.lanes[lane] = uint64_t(int64_t(v[lane])) << shift;
    return acc;
}

DFC_INLINE v8int32 srs(const v8acc80& acc, int shift) {
    using namespace dfc::emu;
    if (saturation == kUnset || rounding == kUnset) fail("srs runs before the saturation and rounding modes are set");
    if (shift < 0 || shift > 32) fail("srs is emulated for shifts from 0 to 32, not %d", shift);
    v8int32 lanes;
    for (int lane = 0; lane < 8; ++lane) lanes[lane] = int32(acc.lanes[lane] >> shift);
    return lanes;
}

#define DFC_X const v16int32 &xbuf, int xstart, unsigned xoffs, unsigned
#define DFC_Y const v16int32 &ybuf, int ystart, unsigned yoffs, unsigned
#define DFC_OPERANDS                                                \
    using namespace dfc::emu;                                       \
    const v8int32 x = integers_x(xbuf, xstart, xoffs), y = integers_y(ybuf, ystart, yoffs)

DFC_INLINE v16int32 shuffle16(DFC_X) { return dfc::emu::low_lanes(dfc::emu::integers_x(xbuf, xstart, xoffs)); }

DFC_INLINE v16int32 abs16(DFC_X) {
    using namespace dfc::emu;
    const v8int32 x = integers_x(xbuf, xstart, xoffs);
    return chosen(x < 0, (v8int32)(-(Wrapping)x), x);
}

DFC_INLINE v16int32 add16(DFC_X, DFC_Y) {
    DFC_OPERANDS;
    return low_lanes((v8int32)((Wrapping)x + (Wrapping)y));
}

DFC_INLINE v16int32 sub16(DFC_X, DFC_Y) {
    DFC_OPERANDS;
    return low_lanes((v8int32)((Wrapping)x - (Wrapping)y));
}

DFC_INLINE v16int32 max16(DFC_X, DFC_Y) {
    DFC_OPERANDS;
    return chosen(x < y, y, x);
}

DFC_INLINE v16int32 min16(DFC_X, DFC_Y) {
    DFC_OPERANDS;
    return chosen(x < y, x, y);
}

DFC_INLINE v16int32 select16(unsigned mask, DFC_X, DFC_Y) {
    DFC_OPERANDS;
    return chosen((kBits & int32(mask)) != 0, y, x);
}

inline unsigned lt16(DFC_X, DFC_Y) {
    DFC_OPERANDS;
    return bits_of(x < y);
}

#undef DFC_X
#undef DFC_Y
#undef DFC_OPERANDS
