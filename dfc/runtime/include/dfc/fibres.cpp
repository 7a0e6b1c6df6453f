// The fortified longjmp refuses to jump between stacks.
#undef _FORTIFY_SOURCE
#define _XOPEN_SOURCE 700

#include "fibres.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

// The address sanitizer must be told of each change of stack.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#endif

namespace dfc::emu {

uint64_t vector_ops = 0;

struct Fibre {
    const char* name;
    void (*body)(void*);
    void* argument;
    uint64_t* ops;
    bool started, finished, to_write, reported;
    Channel* blocked_on;
    size_t depth;
    Fibre *next_ready, *next;
    char* stack;
    void* sanitizer_frames;
    jmp_buf context;
};

namespace {

constexpr size_t kStackBytes = 8 << 20;  // only the pages that are touched take memory

// Every fibre ever made. Those from `spare` on are not in use, and keep their stacks for the next run.
Fibre *fibres, **spare = &fibres;
Fibre *running, *first_ready, *last_ready;
jmp_buf scheduler;
const void* scheduler_stack;
size_t scheduler_bytes;

void make_ready(Fibre* fibre) {
    fibre->next_ready = nullptr;
    (first_ready ? last_ready->next_ready : first_ready) = fibre;
    last_ready = fibre;
}

void suspend() {
    if (!_setjmp(running->context)) {
        __sanitizer_start_switch_fiber(running->finished ? nullptr : &running->sanitizer_frames, scheduler_stack,
                                       scheduler_bytes);
        _longjmp(scheduler, 1);
    }
    __sanitizer_finish_switch_fiber(running->sanitizer_frames, nullptr, nullptr);
}

void enter() {
    __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_bytes);
    running->body(running->argument);
    running->finished = true;
    suspend();
}

// Only the first entry uses ucontext, which makes a system call. Later switches do not.
__attribute__((noinline)) void resume(Fibre* fibre) {
    running = fibre;
    static void* sanitizer_frames;
    if (_setjmp(scheduler)) {
        __sanitizer_finish_switch_fiber(sanitizer_frames, nullptr, nullptr);
        return;
    }
    __sanitizer_start_switch_fiber(&sanitizer_frames, fibre->stack, kStackBytes);
    if (fibre->started) _longjmp(fibre->context, 1);
    fibre->started = true;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = fibre->stack;
    context.uc_stack.ss_size = kStackBytes;
    context.uc_link = nullptr;
    makecontext(&context, enter, 0);
    setcontext(&context);
}

[[noreturn]] void report_deadlock(Fibre* fibre) {
    fprintf(stderr, "deadlock:");
    while (fibre && !fibre->reported) {
        fibre->reported = true;
        if (fibre->finished) fail("\n  %s has finished", fibre->name);
        const Channel* channel = fibre->blocked_on;
        fprintf(stderr, "\n  %s waits to %s %s, which is ", fibre->name, fibre->to_write ? "write" : "read", channel->name);
        fprintf(stderr, fibre->to_write ? "full at depth %zu" : "empty", fibre->depth);
        fibre = channel->ends[channel->ends[0] == fibre];
    }
    fail("%s", "");
}

}  // namespace

void fail(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _Exit(1);
}

void Channel::wait(bool to_write, size_t depth) {
    if (!running) fail("%s is %s, and no process is running", name, to_write ? "full" : "empty");
    waiter = running;
    running->blocked_on = this;
    running->to_write = to_write;
    running->depth = depth;
    suspend();
}

void pause_fibre() {
    make_ready(running);
    suspend();
}

void Channel::wake_waiter() {
    make_ready(waiter);
    waiter = nullptr;
}

Fibre* spawn(const char* name, void (*body)(void*), void* argument, uint64_t* ops) {
    if (!*spare) *spare = new Fibre{};
    Fibre *fibre = *spare, *next = fibre->next;
    spare = &fibre->next;
    char* stack = fibre->stack ? fibre->stack : static_cast<char*>(malloc(kStackBytes));
    if (!stack) fail("no memory for the stack of %s", name);
    *fibre = Fibre{name, body, argument, ops};
    fibre->stack = stack;
    fibre->next = next;
    make_ready(fibre);
    return fibre;
}

Uncounted::Uncounted() : ops_(running->ops) {
    if (ops_) *ops_ += vector_ops;
    running->ops = nullptr;
}

Uncounted::~Uncounted() {
    running->ops = ops_;
    vector_ops = 0;
}

void run_fibres() {
    while (Fibre* fibre = first_ready) {
        first_ready = fibre->next_ready;
        vector_ops = 0;
        resume(fibre);
        if (fibre->ops) *fibre->ops += vector_ops;
    }
    running = nullptr;
    for (Fibre* fibre = fibres; fibre != *spare; fibre = fibre->next) {
        if (!fibre->finished) report_deadlock(fibre);
    }
    spare = &fibres;
}

}  // namespace dfc::emu
