// Drives the top function of an HLS project.
#pragma once

#include <ap_axi_sdata.h>
#include <hls_stream.h>

#include "host.h"

namespace dfc::emu {

class HlsHost : public Host {
public:
    template <int W>
    using Stream = hls::stream<ap_axiu<W, 0, 0, 0>>;

    Stream<32> params{"params"};

    // The session passes a word for each lane, whose type on the port is T.
    template <int W, typename T>
    Stream<W>& input(const char* name, size_t beats) {
        input_words_.push_back(beats * W / 8 / sizeof(T));
        return add<W, T>(inputs_, name);
    }

    template <int W, typename T>
    Stream<W>& output(const char* name, size_t beats) {
        output_words_.push_back(beats * W / 8 / sizeof(T));
        return add<W, T>(outputs_, name);
    }

    void add_slot(size_t words) { slot_words_.push_back(words); }

    template <typename Top>
    void set_top(Top top) {
        top_ = new Top(top);
        call_ = [](void* top, int load, int count) { (*static_cast<Top*>(top))(load, count); };
    }

protected:
    template <typename Call>
    void exchange(List<Words>& inputs, List<Words>& outputs, Call call) {
        for (size_t n = 0; n < inputs_.size(); ++n) inputs_[n]->fill(inputs[n]);
        call();
        Words nothing;
        for (Port* port : inputs_) port->drain(nothing);
        for (size_t n = 0; n < outputs_.size(); ++n) outputs_[n]->drain(outputs[n]);
    }

private:
    struct Port {
        virtual void fill(const Words& words) = 0;
        virtual void drain(Words& words) = 0;
    };

    template <int W, typename T>
    struct PortOf : Port {
        static constexpr size_t kLanes = W / 8 / sizeof(T);
        Stream<W> stream;

        explicit PortOf(const char* name) : stream(name) {}

        void fill(const Words& words) override {
            write<T>(stream, words);
            record("transfers", stream.name, words.size() / kLanes);
        }

        void drain(Words& words) override {
            const size_t beats = words.size() / kLanes;
            if (stream.size() != beats) fail("%s holds %zu beats after the run, not %zu", stream.name, stream.size(), beats);
            for (size_t n = 0; n < beats; ++n) {
                const auto beat = stream.read();
                if (bool(beat.last) != (n + 1 == beats)) fail("TLAST on %s must mark the last beat only", stream.name);
                T lanes[kLanes];
                memcpy(lanes, beat.data.words, W / 8);
                for (size_t l = 0; l < kLanes; ++l) words[n * kLanes + l] = lanes[l];
            }
            if (beats) record("transfers", stream.name, beats);
        }
    };

    List<Port*> inputs_, outputs_;
    void* top_;
    void (*call_)(void*, int, int);

    template <int W, typename T>
    static Stream<W>& add(List<Port*>& ports, const char* name) {
        auto* port = new PortOf<W, T>(name);
        ports.push_back(port);
        return port->stream;
    }

    template <typename T = uint32_t, int W>
    static void write(hls::stream<ap_axiu<W, 0, 0, 0>>& stream, const Words& words) {
        constexpr size_t kLanes = W / 8 / sizeof(T);
        for (size_t n = 0; n < words.size(); n += kLanes) {
            ap_axiu<W, 0, 0, 0> beat{0, -1, -1, n + kLanes == words.size()};
            T lanes[kLanes];
            for (size_t l = 0; l < kLanes; ++l) lanes[l] = words[n + l];
            memcpy(beat.data.words, lanes, W / 8);
            stream.write(beat);
        }
    }

    void step(int count, List<Words>& inputs, List<Words>& outputs) override {
        exchange(inputs, outputs, [&] { call_(top_, 0, count); });
    }

    void load(int slot, const Words& words) override {
        for (size_t n = 0; n < slot_words_.size(); ++n) {
            params.write({n == size_t(slot), -1, -1, true});
            if (n == size_t(slot)) write(params, words);
        }
        call_(top_, 1, 0);
    }
};

}  // namespace dfc::emu
