#include "host.h"

#include <stdio.h>
#include <unistd.h>

#include <map>
#include <string>

namespace dfc::emu {

bool recording = true;

namespace {

enum Command { kStep, kLoad, kStats, kResize, kCall };  // as in session.py

struct Counter {
    std::string group, name;
    uint64_t count;
};

std::vector<Counter> counters;
std::map<std::string, Watch> watches;
FILE* replies;

Host::Words receive(size_t count) {
    Host::Words words(count);
    if (fread(words.data(), 4, count, stdin) != count) _Exit(0);  // the session has ended
    return words;
}

size_t receive_size() {
    const Host::Words halves = receive(2);
    return halves[0] | uint64_t(halves[1]) << 32;
}

void reply(const void* bytes, uint64_t size) {
    fwrite(&size, 8, 1, replies);
    if (size) fwrite(bytes, 1, size, replies);
    fflush(replies);
}

std::string statistics(uint64_t invocations) {
    std::string text = "{\"invocations\": " + std::to_string(invocations);
    for (const char* group : {"transfers", "vector_ops"}) {
        std::string members;
        for (const Counter& counter : counters) {
            if (counter.group != group) continue;
            members += (members.empty() ? "\"" : ", \"") + counter.name + "\": " + std::to_string(counter.count);
        }
        if (!members.empty()) text += std::string(", \"") + group + "\": {" + members + "}";
    }
    std::string members;
    for (const auto& [name, counts] : watches) {
        members += (members.empty() ? "\"" : ", \"") + name + "\": {\"saturated\": " + std::to_string(counts.saturated) +
                   ", \"values\": " + std::to_string(counts.checked) + "}";
    }
    if (!members.empty()) text += ", \"saturation\": {" + members + "}";
    return text + "}";
}

}  // namespace

Watch& watch(const char* tensor) { return watches[tensor]; }

void record(const char* group, const char* name, uint64_t count) {
    if (!recording) return;
    for (Counter& counter : counters) {
        if (counter.name == name && counter.group == group) {
            counter.count += count;
            return;
        }
    }
    counters.push_back({group, name, count});
}

int Host::serve() {
    // A user's printf in a kernel must not end up among the replies.
    replies = fdopen(dup(STDOUT_FILENO), "wb");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, nullptr, _IONBF, 0);
    for (uint64_t invocations = 0;;) {
        const Words header = receive(2);
        const uint32_t argument = header[1];
        if (header[0] == kStep) {
            std::vector<Words> inputs, outputs;
            for (size_t words : input_words_) inputs.push_back(receive(words * argument));
            for (size_t words : output_words_) outputs.emplace_back(words * argument);
            step(argument, inputs, outputs);
            invocations += argument;
            for (const Words& words : outputs) reply(words.data(), 4 * words.size());
        } else if (header[0] == kLoad) {
            recording = false;
            load(argument, receive(slot_words_.at(argument)));
            recording = true;
            reply(nullptr, 0);
        } else if (header[0] == kCall) {
            std::vector<Words> inputs(input_words_.size() + 1), outputs(output_words_.size() + 1);
            for (auto* ports : {&inputs, &outputs}) {
                for (Words& words : *ports) words.resize(receive_size());
            }
            for (Words& words : inputs) words = receive(words.size());
            call(inputs, outputs);
            invocations += argument;
            for (const Words& words : outputs) reply(words.data(), 4 * words.size());
        } else if (header[0] == kResize) {
            for (auto* ports : {&input_words_, &output_words_}) {
                for (size_t& words : *ports) words = receive_size();
            }
        } else {
            const std::string text = statistics(invocations);
            reply(text.data(), text.size());
        }
    }
}

}  // namespace dfc::emu
