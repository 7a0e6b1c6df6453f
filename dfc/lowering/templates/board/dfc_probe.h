// The pacer and the timestampers. They share one loop that never waits, so its iterations count cycles.
#ifndef DFC_PROBE_H
#define DFC_PROBE_H

#include "dfc_movers.h"

// Where an emulator lets the other stages run.
#ifndef DFC_CYCLE
#define DFC_CYCLE
#endif

namespace mover {

// The cycles of a record's first and last beats, each with its low half first.
typedef cells<uint32_t, 4> stamp;

// A beat, with the number of values that the source must have given before it may go.
template <typename T, int N>
struct paced {
    cells<T, N> value;
    uint64_t due;
};

// A record is VALUES of the source. Each GROUP of its beats has an entry in `dues`.
template <int BEATS, int VALUES, int GROUP, typename T, int N>
void schedule(const uint32_t dues[], hls::stream<cells<T, N>>& from, hls::stream<paced<T, N>>& to, int count) {
#pragma HLS INLINE off
    uint64_t earlier = 0;
    int beat = 0;
    for (int n = 0; n < count * BEATS; ++n) {
#pragma HLS PIPELINE II=1 style=flp
        const paced<T, N> item = {from.read(), earlier + dues[beat / GROUP]};
        to.write(item);
        if (wraps<BEATS>(beat)) earlier += VALUES;
    }
}

// Gives `burst` values every `period` cycles of the design, of which TICK pass in one of ours. A burst of 0 gives all.
template <int TICK>
struct Pacer {
    uint64_t now = 0, given = 0;
    uint32_t phase = 0;
    bool running = false;

    // Time starts when every input has a beat at hand, so that the memory's latency is left out.
    void step(bool ready, uint32_t burst, uint32_t period) {
#pragma HLS INLINE
        if (running) {
            ++now;
            phase += TICK;
            if (phase >= period) {
                phase -= period;
                given += burst;
            }
        } else if (ready) {
            running = true;
            given = burst ? burst : UINT64_MAX;
        }
    }
};

// Passes the beats of one port, and stamps each record as it crosses the design's edge.
template <int BEATS, typename T, int N>
class Stamper {
public:
    explicit Stamper(int count) : wanted_(count * BEATS) {}

    bool ready() const { return held_ || !wanted_; }
    bool busy() const { return held_ || wanted_ || stamped_; }

    void feed(hls::stream<paced<T, N>>& from, hls::stream<axis<8 * sizeof(T) * N>>& to, hls::stream<stamp>& stamps,
              uint64_t now, uint64_t given) {
#pragma HLS INLINE
        if (free(stamps) && item_.due <= given && to.write_nb(on_wires<BITS>(item_.value))) passed(now);
        if (!ready() && from.read_nb(item_)) taken();
    }

    void drain(hls::stream<axis<8 * sizeof(T) * N>>& from, hls::stream<cells<T, N>>& to, hls::stream<stamp>& stamps,
               uint64_t now) {
#pragma HLS INLINE
        if (free(stamps) && to.write_nb(item_.value)) passed(came_);
        axis<BITS> beat;
        if (!ready() && from.read_nb(beat)) {
            unpack<BITS>(beat.data, item_.value);
            came_ = now;
            taken();
        }
    }

private:
    static const int BITS = 8 * sizeof(T) * N;
    paced<T, N> item_ = {};
    stamp stamp_ = {};
    uint64_t came_ = 0;
    int wanted_, beat_ = 0;
    bool held_ = false, stamped_ = false;

    // Whether a beat is held, and no stamp is in its way.
    bool free(hls::stream<stamp>& stamps) {
#pragma HLS INLINE
        if (stamped_ && stamps.write_nb(stamp_)) stamped_ = false;
        return held_ && !stamped_;
    }

    void taken() {
#pragma HLS INLINE
        held_ = true;
        --wanted_;
    }

    void passed(uint64_t cycle) {
#pragma HLS INLINE
        held_ = false;
        if (beat_ == 0) {
            stamp_.lane[0] = cycle;
            stamp_.lane[1] = cycle >> 32;
        }
        stamp_.lane[2] = cycle;
        stamp_.lane[3] = cycle >> 32;
        stamped_ = wraps<BEATS>(beat_);
    }
};

}  // namespace mover

#endif
