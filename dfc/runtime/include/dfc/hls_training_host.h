// Drives the top function of an HLS project that trains. Commands and replies are those of an AI Engine design.
#pragma once

#include <functional>
#include <utility>

#include "hls_host.h"

namespace dfc::emu {

class HlsTrainingHost : public HlsHost {
public:
    using Top = std::function<void(ap_uint<512>* memory, int mode, float rate, float* loss, int count)>;

    // The words of the settings, and of the weights that follow them in memory.
    HlsTrainingHost(size_t settings, size_t weights) : settings_(settings), weights_(weights), memory_((settings + weights) / 16) {}

    void set_top(Top top) { top_ = top; }

private:
    static constexpr size_t kBeat = 8;
    size_t settings_, weights_;
    std::vector<ap_uint<512>> memory_;
    Top top_;

    void call(std::vector<Words>& inputs, std::vector<Words>& outputs) override {
        const Words& command = inputs.back();
        float lanes[kBeat], loss = 0;
        memcpy(lanes, command.data(), sizeof lanes);
        const int mode = lanes[0];
        const size_t first = mode & ::dfc::LOAD_SETTINGS ? 0 : settings_;
        for (size_t n = kBeat; n < command.size(); n += 16) memcpy(memory_.at((first + n - kBeat) / 16).words, &command[n], 64);
        exchange(inputs, outputs, [&] { top_(memory_.data(), mode, lanes[2], &loss, int(lanes[1])); });
        uint32_t* reply = outputs.back().data();
        if (mode & ::dfc::TRAIN) memcpy(std::exchange(reply, reply + kBeat), &loss, sizeof loss);
        for (size_t n = 0; mode & ::dfc::SAVE_WEIGHTS && n < weights_; n += 16) memcpy(reply + n, memory_[(settings_ + n) / 16].words, 64);
    }
};

}  // namespace dfc::emu
