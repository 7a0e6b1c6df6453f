// hls::stream for dfc's emulator: bounded at its depth, and blocking between fibres.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "dfc/fibres.h"

namespace hls {

template <typename T, int DEPTH = 0>
class stream;

// Without a depth it is unbounded, as a test bench's streams are.
template <typename T>
class stream<T, 0> : public dfc::emu::Channel {
public:
    explicit stream(const char* label = "a stream") { name = label; }
    stream(const stream&) = delete;
    ~stream() {
        if (depth_ && !empty()) dfc::emu::fail("%s still holds %zu beats at the end", name, size());
        if (depth_ && written_) dfc::emu::record("transfers", name, written_);
        free(items_);
    }

    size_t size() const { return written_ - read_; }
    bool empty() const { return written_ == read_; }

    T read() {
        while (empty()) wait(false, depth_);
        wake();
        return items_[read_++ & (room_ - 1)];
    }

    void write(const T& item) {
        while (depth_ && size() == depth_) wait(true, depth_);
        if (size() == room_) grow();
        items_[written_++ & (room_ - 1)] = item;
        wake();
    }

    bool read_nb(T& item) { return !empty() && (item = read(), true); }
    bool write_nb(const T& item) { return (!depth_ || size() < depth_) && (write(item), true); }

protected:
    size_t depth_ = 0;

private:
    T* items_ = nullptr;
    size_t room_ = 0, read_ = 0, written_ = 0;

    void grow() {
        const size_t room = room_ ? 2 * room_ : 2;
        T* items = static_cast<T*>(malloc(room * sizeof(T)));
        if (!items) dfc::emu::fail("no memory for %s", name);
        for (size_t n = read_; n != written_; ++n) items[n & (room - 1)] = items_[n & (room_ - 1)];
        free(items_);
        items_ = items;
        room_ = room;
    }
};

template <typename T, int DEPTH>
class stream : public stream<T, 0> {
public:
    explicit stream(const char* label = "a stream") : stream<T, 0>(label) { this->depth_ = DEPTH; }
};

}  // namespace hls

namespace dfc::emu {

// The processes of a dataflow region start when the last of them goes out of scope, which is before its streams do.
template <typename Body>
class Process {
public:
    template <typename... Arguments>
    Process(const char* name, Body body, Arguments&... arguments) : body_(body) {
        Fibre* fibre = spawn(name, [](void* self) { static_cast<Process*>(self)->body_(); }, this);
        (attach(&arguments, fibre), ...);
    }
    ~Process() { run_fibres(); }

private:
    Body body_;

    static void attach(Channel* channel, Fibre* fibre) { channel->attach(fibre); }
    static void attach(const void*, Fibre*) {}
};

}  // namespace dfc::emu

#define DFC_PROCESS(process, ...) \
    dfc::emu::Process process##_process(#process, [&] { process(__VA_ARGS__); }, __VA_ARGS__)

#define DFC_WATCH(tensor, value, low, high)                       \
    do {                                                          \
        static dfc::emu::Watch& counts = dfc::emu::watch(tensor); \
        counts.check(value, low, high);                           \
    } while (false)
