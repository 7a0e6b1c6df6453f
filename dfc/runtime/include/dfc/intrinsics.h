// The AI Engine float intrinsics that dfc emits. A multiply-add rounds twice, so compile with -ffp-contract=off.
// Vectors are the compiler's own, and -fsanitize=alignment checks their accesses: a class would be slow to compile.
#pragma once

#include <stdint.h>

#include <type_traits>

#include "fibres.h"

#define DFC_INLINE inline __attribute__((always_inline))

#define chess_prepare_for_pipelining
#define chess_flatten_loop
#define chess_loop_range(...)
#define chess_separator_scheduler()

using int32 = int32_t;

typedef float v8float __attribute__((vector_size(32), aligned(16)));
typedef int32 v8int32 __attribute__((vector_size(32), aligned(16)));

namespace dfc::emu {

// The bits of a v16float of which only the low half is defined.
typedef uint32_t LowHalf __attribute__((vector_size(32), aligned(16)));

}  // namespace dfc::emu

struct v16float {
    v8float low, high;
    int defined;  // lanes from this one on are not

    DFC_INLINE v16float(v8float low, v8float high) : low(low), high(high), defined(16) {}
    DFC_INLINE v16float(dfc::emu::LowHalf bits) : low((v8float)bits), high(low), defined(8) {}
};

DFC_INLINE v8float null_v8float() { return v8float{}; }
DFC_INLINE v8int32 null_v8int32() { return v8int32{}; }
DFC_INLINE v8float as_v8float(v8int32 v) { return (v8float)v; }
DFC_INLINE v8int32 as_v8int32(v8float v) { return (v8int32)v; }
DFC_INLINE v16float concat(v8float low, v8float high) { return {low, high}; }

template <typename Vector>
DFC_INLINE auto ext_elem(Vector v, int lane) {
    return +v[lane];
}

template <typename Vector, typename T>
DFC_INLINE Vector upd_elem(Vector v, int lane, T value) {
    v[lane] = value;
    return v;
}

inline float inv(float x) { return 1.0f / x; }
inline float _sqrtf(float x) { return __builtin_sqrtf(x); }
inline float fix2float(int32 x, int shift) { return __builtin_ldexpf(x, -shift); }
inline int32 float2fix(float x, int shift) {
    x = __builtin_ldexpf(x, shift);
    return __builtin_fabsf(x) < 2147483648.0f ? int32(x) : x > 0 ? INT32_MAX : INT32_MIN;
}

namespace dfc::emu {

constexpr unsigned kIdentity = 0x76543210;
constexpr int64_t kVaries = INT64_MIN;  // a start or offsets that only the run knows

constexpr int lane_of(int lane, int count, int start, unsigned offsets) {
    return (start + (offsets >> 4 * lane & 15)) & (count - 1);
}

constexpr bool stays_below(int defined, int count, int start, unsigned offsets) {
    for (int lane = 0; lane < 8; ++lane) {
        if (lane_of(lane, count, start, offsets) >= defined) return false;
    }
    return true;
}

inline __attribute__((noinline)) v8float permute(v8float low, v8float high, int defined, int count, int start, unsigned offsets) {
    const v8float both[] = {low, high};
    v8float result;
    for (int lane = 0; lane < 8; ++lane) {
        const int from = lane_of(lane, count, start, offsets);
        if (from >= defined) fail("an instruction selects lane %d, which is undefined", from);
        result[lane] = both[from / 8][from % 8];
    }
    return result;
}

// Each selection that is known becomes one instruction, before it is copied to the places that use it.
template <int COUNT, int64_t START = kVaries, int64_t OFFSETS = kVaries>
DFC_INLINE v8float select(v8float low, v8float high, int defined, int start, unsigned offsets) {
    if constexpr (START == 0 && OFFSETS == kIdentity) {
        return low;
    } else if constexpr (START == kVaries || OFFSETS == kVaries) {
        if (start == 0 && offsets == kIdentity) return low;
        if (offsets || start < 0 || start >= 8) return permute(low, high, defined, COUNT, start, offsets);
        const float value = low[start];
        return v8float{value, value, value, value, value, value, value, value};
    } else {
        if constexpr (!stays_below(8, COUNT, START, OFFSETS)) {
            if (defined < COUNT) return permute(low, high, defined, COUNT, start, offsets);
        }
#define DFC_LANE(n) std::integral_constant<int, lane_of(n, COUNT, START, OFFSETS)>::value
#define DFC_PICK(n) (DFC_LANE(n) < 8 ? low : high)[DFC_LANE(n) % 8]
        return v8float{DFC_PICK(0), DFC_PICK(1), DFC_PICK(2), DFC_PICK(3), DFC_PICK(4), DFC_PICK(5), DFC_PICK(6), DFC_PICK(7)};
#undef DFC_PICK
#undef DFC_LANE
    }
}

// Every instruction has exactly one X operand, so this is where they are counted.
template <int64_t START = kVaries, int64_t OFFSETS = kVaries>
DFC_INLINE v8float operand_x(v16float x, int start, unsigned offsets) {
    ++vector_ops;
    return select<16, START, OFFSETS>(x.low, x.high, x.defined, start, offsets);
}

template <int64_t START = kVaries, int64_t OFFSETS = kVaries>
DFC_INLINE v8float operand_x(LowHalf x, int start, unsigned offsets) {
    ++vector_ops;
    return select<16, START, OFFSETS>((v8float)x, (v8float)x, 8, start, offsets);
}

template <int START, int64_t OFFSETS = kVaries>
DFC_INLINE v8float operand_z(v8float z, unsigned offsets) {
    static_assert(START >= 0 && START < 8, "zstart must be a constant from 0 to 7");
    return select<8, START, OFFSETS>(z, z, 8, START, offsets);
}

template <int PIECE>
DFC_INLINE LowHalf widen(v8float low) {
    static_assert(PIECE == 0, "only xset_w(0, ...) is emulated");
    return (LowHalf)low;
}

template <int PIECE>
DFC_INLINE v8float piece(v16float x) {
    if (8 * PIECE >= x.defined) fail("ext_w takes lanes that are undefined");
    return PIECE ? x.high : x.low;
}

DFC_INLINE v8float blend(v8int32 mask, v8float then, v8float otherwise) {
    return (v8float)((mask & (v8int32)then) | (~mask & (v8int32)otherwise));
}

DFC_INLINE v8float larger(v8float acc, v8float x) { return blend(acc < x, x, acc); }
DFC_INLINE v8float smaller(v8float acc, v8float x) { return blend(x < acc, x, acc); }

constexpr v8int32 kBits = {1, 2, 4, 8, 16, 32, 64, 128};

inline unsigned bits_of(v8int32 mask) {
    const v8int32 bits = mask & kBits;
    return bits[0] | bits[1] | bits[2] | bits[3] | bits[4] | bits[5] | bits[6] | bits[7];
}

// The same, compiled once in instructions.cpp. Kernels that call these compile five times as fast, and run slower.
namespace called {

v8float operand_x(LowHalf x, int start, unsigned offsets);
v8float operand_x(const v16float& x, int start, unsigned offsets);
v8float product(LowHalf x, int xstart, unsigned xoffs, v8float z, int zstart, unsigned zoffs);
v8float product(const v16float& x, int xstart, unsigned xoffs, v8float z, int zstart, unsigned zoffs);
v8float larger(v8float acc, v8float x);
v8float smaller(v8float acc, v8float x);

}  // namespace called

}  // namespace dfc::emu

// Macros, so that an argument that must be a constant does not compile if it is not.
#define ext_w(v, number) dfc::emu::piece<number>(v)

#ifdef DFC_QUICK_BUILD
#define DFC_CALL dfc::emu::called
#define xset_w(piece, v) ((decltype(dfc::emu::widen<piece>(v)))(v))
#define DFC_SELECT_X DFC_CALL::operand_x
#define DFC_PRODUCT DFC_CALL::product
#else
#define DFC_CALL dfc::emu
#define xset_w(piece, v) dfc::emu::widen<piece>(v)
#define DFC_KNOWN(value) (__builtin_constant_p(value) ? int64_t(value) : dfc::emu::kVaries)
#define DFC_SELECT_X(x, start, offsets) (dfc::emu::operand_x<DFC_KNOWN(start), DFC_KNOWN(offsets)>(x, start, offsets))
#define DFC_PRODUCT(x, xstart, xoffs, z, zstart, zoffs) \
    (DFC_SELECT_X(x, xstart, xoffs) * dfc::emu::operand_z<zstart, DFC_KNOWN(zoffs)>(z, zoffs))
#endif

#define fpmul(...) DFC_PRODUCT(__VA_ARGS__)
#define fpmac(acc, ...) ((acc) + DFC_PRODUCT(__VA_ARGS__))
#define fpmsc(acc, ...) ((acc) - DFC_PRODUCT(__VA_ARGS__))
#define fpshuffle(...) DFC_SELECT_X(__VA_ARGS__)
#define fpneg(...) (-DFC_SELECT_X(__VA_ARGS__))
#define fpabs(...) ((v8float)((v8int32)DFC_SELECT_X(__VA_ARGS__) & INT32_MAX))
#define fpadd(acc, ...) ((acc) + DFC_SELECT_X(__VA_ARGS__))
#define fpsub(acc, ...) ((acc) - DFC_SELECT_X(__VA_ARGS__))
#define fpmax(acc, ...) DFC_CALL::larger(acc, DFC_SELECT_X(__VA_ARGS__))
#define fpmin(acc, ...) DFC_CALL::smaller(acc, DFC_SELECT_X(__VA_ARGS__))
#define fplt(acc, ...) dfc::emu::bits_of((acc) < DFC_SELECT_X(__VA_ARGS__))

// Only the low eight lanes of the result are emulated.
DFC_INLINE v16float fpselect16(unsigned mask, v16float x, int xstart, unsigned xoffs, unsigned, v16float y, int ystart,
                               unsigned yoffs, unsigned) {
    using namespace dfc::emu;
    const v8float then = select<16>(y.low, y.high, y.defined, ystart, yoffs);
    return widen<0>(blend((kBits & int32(mask)) != 0, then, operand_x(x, xstart, xoffs)));
}
