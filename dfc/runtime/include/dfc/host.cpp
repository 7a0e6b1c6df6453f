#include "host.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace dfc::emu {

bool recording = true;

namespace {

enum Command { kStep, kLoad, kStats, kResize, kCall };  // as in session.py

// Strings and maps of the standard library would take a second to compile, before a user's first result.
struct Counter {
    const char *group, *name;
    uint64_t count;
    Watch watch;
    Counter* next;
};

constexpr char kWatched[] = "saturation";
Counter* counters;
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

// Each step records in the same order, so the search starts after the last one found.
Counter& counter_of(const char* group, const char* name) {
    static Counter **last = &counters, **end = &counters;
    for (Counter** from : {last, &counters}) {
        for (Counter* counter = *from; counter; counter = counter->next) {
            if (!strcmp(counter->name, name) && !strcmp(counter->group, group)) return last = &counter->next, *counter;
        }
    }
    Counter* added = *end = new Counter{group, strdup(name)};
    last = end = &added->next;
    return *added;
}

void reply_statistics(uint64_t invocations) {
    char* text;
    size_t size;
    FILE* json = open_memstream(&text, &size);
    fprintf(json, "{\"invocations\": %" PRIu64, invocations);
    for (const char* group : {"transfers", "vector_ops", kWatched}) {
        bool any = false;
        for (const Counter* counter = counters; counter; counter = counter->next) {
            if (strcmp(counter->group, group)) continue;
            fprintf(json, any ? ", " : ", \"%s\": {", group);
            any = true;
            if (group == kWatched) {
                fprintf(json, "\"%s\": {\"saturated\": %" PRIu64 ", \"values\": %" PRIu64 "}", counter->name,
                        counter->watch.saturated, counter->watch.checked);
            } else {
                fprintf(json, "\"%s\": %" PRIu64, counter->name, counter->count);
            }
        }
        if (any) fputc('}', json);
    }
    fputc('}', json);
    fclose(json);
    reply(text, size);
    free(text);
}

}  // namespace

Watch& watch(const char* tensor) { return counter_of(kWatched, tensor).watch; }

void record(const char* group, const char* name, uint64_t count) {
    if (recording) counter_of(group, name).count += count;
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
            std::vector<Words> inputs(input_words_.size()), outputs(output_words_.size());
            for (size_t n = 0; n < inputs.size(); ++n) inputs[n] = receive(input_words_[n] * argument);
            for (size_t n = 0; n < outputs.size(); ++n) outputs[n] = Words(output_words_[n] * argument);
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
                for (Words& words : *ports) words = Words(receive_size());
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
            reply_statistics(invocations);
        }
    }
}

}  // namespace dfc::emu
