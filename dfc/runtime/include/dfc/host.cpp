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

void receive(void* bytes, size_t size) {
    if (fread(bytes, 1, size, stdin) != size) _Exit(0);  // the session has ended
}

size_t receive_size() {
    uint64_t size;
    receive(&size, sizeof size);
    return size;
}

void clear(Host::Words& words, size_t count) {
    words.resize(0);
    words.resize(count);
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
    static List<Words> inputs, outputs;
    static Words slot;
    for (uint64_t invocations = 0;;) {
        uint32_t header[2];
        receive(header, sizeof header);
        const auto [command, argument] = header;
        if (command == kStep || command == kCall) {
            const bool calls = command == kCall;
            inputs.resize(input_words_.size() + calls);
            outputs.resize(output_words_.size() + calls);
            for (size_t n = 0; n < inputs.size(); ++n) inputs[n].resize(calls ? receive_size() : input_words_[n] * argument);
            for (size_t n = 0; n < outputs.size(); ++n) clear(outputs[n], calls ? receive_size() : output_words_[n] * argument);
            for (Words& words : inputs) receive(words.begin(), 4 * words.size());
            calls ? call(inputs, outputs) : step(argument, inputs, outputs);
            invocations += argument;
            for (const Words& words : outputs) reply(words.begin(), 4 * words.size());
        } else if (command == kLoad) {
            if (argument >= slot_words_.size()) fail("the design has no slot %u", argument);
            slot.resize(slot_words_[argument]);
            receive(slot.begin(), 4 * slot.size());
            recording = false;
            load(argument, slot);
            recording = true;
            reply(nullptr, 0);
        } else if (command == kResize) {
            for (size_t& words : input_words_) words = receive_size();
            for (size_t& words : output_words_) words = receive_size();
        } else {
            reply_statistics(invocations);
        }
    }
}

}  // namespace dfc::emu
