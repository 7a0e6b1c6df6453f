// Tasks as fibres on one thread, so that a run is deterministic and a deadlock is seen at once.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace dfc::emu {

[[noreturn]] void fail(const char* format, ...) __attribute__((format(printf, 1, 2), cold));

struct Fibre;

// What fibres wait on. It knows who is at its ends, so that a deadlock can be traced.
struct Channel {
    const char* name = "a stream";
    Fibre* ends[2] = {};
    Fibre* waiter = nullptr;

    void attach(Fibre* fibre) { ends[ends[0] && ends[0] != fibre] = fibre; }
    void wait(bool to_write, size_t depth);
    void wake() {
        if (waiter) wake_waiter();
    }

private:
    void wake_waiter();
};

// Instructions in the vector slot, by the fibre that is running.
extern uint64_t vector_ops;

// While one of these lives, its fibre's vector instructions are not counted.
class Uncounted {
public:
    Uncounted();
    ~Uncounted();

private:
    uint64_t* ops_;
};

// `ops`, if given, sums the fibre's vector instructions.
Fibre* spawn(const char* name, void (*body)(void*), void* argument, uint64_t* ops = nullptr);

// Gives every other fibre that is ready a turn. It is for one that polls.
void pause_fibre();

// Runs every spawned fibre to its end, or fails with the cycle of those that wait for each other.
void run_fibres();

// Adds to a counter of the statistics, such as a channel's transfers.
void record(const char* group, const char* name, uint64_t count);

// How many of a tensor's values were checked, and how many of those saturated.
struct Watch {
    uint64_t checked = 0, saturated = 0;

    void check(int64_t value, int64_t low, int64_t high) {
        ++checked;
        saturated += value < low || value > high;
    }
};

Watch& watch(const char* tensor);

}  // namespace dfc::emu
