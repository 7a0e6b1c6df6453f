// Drives the top function of an HLS project that trains. Commands and replies are those of an AI Engine design.
#pragma once

#include <utility>

#include "hls_host.h"

namespace dfc::emu {

class HlsTrainingHost : public HlsHost {
public:
    // The words of the settings, and of the weights that follow them in memory.
    HlsTrainingHost(size_t settings, size_t weights) : settings_(settings), weights_(weights) {
        memory_.resize((settings + weights) / 16);
    }

    template <typename Top>
    void set_top(Top top) {
        top_ = new Top(top);
        call_ = [](void* top, auto... control) { (*static_cast<Top*>(top))(control...); };
    }

private:
    static constexpr size_t kBeat = 8;
    size_t settings_, weights_;
    List<ap_uint<512>> memory_;
    void* top_;
    void (*call_)(void* top, ap_uint<512>* memory, int mode, float rate, float* loss, int count);

    void call(List<Words>& inputs, List<Words>& outputs) override {
        const Words& command = inputs.back();
        float lanes[kBeat], loss = 0;
        memcpy(lanes, command.begin(), sizeof lanes);
        const int mode = lanes[0];
        const size_t first = mode & ::dfc::LOAD_SETTINGS ? 0 : settings_;
        if (first + command.size() > kBeat + settings_ + weights_ && command.size() > kBeat) fail("a command loads too many words");
        for (size_t n = kBeat; n < command.size(); n += 16) memcpy(memory_[(first + n - kBeat) / 16].words, &command[n], 64);
        exchange(inputs, outputs, [&] { call_(top_, memory_.begin(), mode, lanes[2], &loss, int(lanes[1])); });
        uint32_t* reply = outputs.back().begin();
        if (mode & ::dfc::TRAIN) memcpy(std::exchange(reply, reply + kBeat), &loss, sizeof loss);
        for (size_t n = 0; mode & ::dfc::SAVE_WEIGHTS && n < weights_; n += 16) memcpy(reply + n, memory_[(settings_ + n) / 16].words, 64);
    }
};

}  // namespace dfc::emu
