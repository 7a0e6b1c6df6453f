// As much of AMD's arbitrary-precision integers as dfc emits.
//
// A value wraps when it is stored, and arithmetic is in 64 bits. AMD's expressions grow so that they lose nothing, so
// the two agree wherever a result fits 64 bits. Beyond that width, an ap_uint is only a word of AXI4-Stream fields.
#pragma once

#include <stdint.h>

#include <type_traits>

// Optimising sums of thousands of these takes far longer than running them.
#ifdef __clang__
#define DFC_WIDE __attribute__((optnone))
#else
#define DFC_WIDE __attribute__((optimize("O0")))
#endif

template <int W>
struct ap_uint;

template <int W>
struct ap_int {
    static_assert(W >= 1 && W <= 64, "only up to 64 bits are emulated");
    std::conditional_t<(W <= 32), int32_t, int64_t> value;

    ap_int() = default;
    constexpr ap_int(int64_t other) : value(int64_t(uint64_t(other) << (64 - W)) >> (64 - W)) {}
    template <int V>
    constexpr ap_int(ap_int<V> other) : ap_int(int64_t(other)) {}
    template <int V>
    constexpr ap_int(ap_uint<V> other) : ap_int(int64_t(other)) {}

    constexpr operator int64_t() const { return value; }
    // Unlike the other operators, this one keeps its width.
    constexpr ap_int operator<<(int places) const { return int64_t(uint64_t(value) << (places & 63)); }
};

template <int W>
struct ap_uint {
    uint32_t words[(W + 31) / 32];

    struct Field {
        uint32_t& word;
        int shift;
        uint32_t mask;
        unsigned to_uint() const { return word >> shift & mask; }
        void operator=(uint32_t value) { word = (word & ~(mask << shift)) | (value & mask) << shift; }
    };

    ap_uint() = default;
    constexpr ap_uint(int64_t value) : words{} {
        for (int n = 0; 32 * n < W; ++n) words[n] = value >> (n < 2 ? 32 * n : 63);
        if (W % 32) words[W / 32 % (sizeof words / 4)] &= (1u << W % 32) - 1;
    }
    template <int V>
    constexpr ap_uint(ap_int<V> other) : ap_uint(int64_t(other)) {}
    template <int V>
    constexpr ap_uint(ap_uint<V> other) : ap_uint(int64_t(other)) {}

    constexpr operator int64_t() const {
        static_assert(W <= 32, "only a narrow ap_uint converts");
        return words[0];
    }
    constexpr ap_uint operator<<(int places) const { return int64_t(uint64_t(words[0]) << (places & 63)); }

    Field range(int high, int low) {
        if (low > high || low / 32 != high / 32 || high >= W) __builtin_trap();
        return {words[low / 32], low % 32, ~0u >> (31 - high + low)};
    }
};
