// A board in the emulator: the movers and the design run side by side, over ports that hold two beats.
// It is built as XRT's library, whose C calls for graphs it answers. The test's glue follows link.cfg.
#pragma once

#include <ap_axi_sdata.h>
#include <hls_stream.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace board {

using dfc::emu::fail;

struct Argument {
    uint64_t bits;
    template <typename T>
    operator T() const { return (T)bits; }
};

using Arguments = std::vector<Argument>;

struct Kernel {
    size_t arguments;
    std::function<void(const Arguments&)> body;
};

std::map<std::string, Kernel> kernels;
std::map<std::string, Arguments> started;
std::function<void()> design;
int stages, iterations;
long idle;

void link();

void pause() {
    if (++idle > 20000000) fail("the movers and the design are stuck");
    dfc::emu::pause_fibre();
}

// The design joins the movers' stages when the last of them goes out of scope.
template <typename Body>
struct Stage {
    Body body;

    Stage(const char* name, Body stage) : body(stage) {
        ++stages;
        dfc::emu::spawn(name, [](void* self) { static_cast<Stage*>(self)->body(), --stages; }, this);
    }
    ~Stage() {
        if (stages) design();
        dfc::emu::run_fibres();
    }
};

void run(const std::string& name) {
    if (!started.count(name)) fail("%s was not started", name.c_str());
    kernels.at(name).body(started.extract(name).mapped());
}

#ifdef GRAPH
using dfc::emu::Node;

std::vector<std::function<void()>> wires;

template <int BITS>
void wire(const std::string& name, hls::stream<ap_axiu<BITS, 0, 0, 0>>& port, bool inward) {
    Node* plio = nullptr;
    for (Node* node : dfc::emu::model().nodes) plio = node->role == Node::kPlio && node->name == name ? node : plio;
    if (!plio || plio->plio_bits != BITS || plio->in.empty() != inward) fail("the graph has no such PLIO as %s", name.c_str());
    wires.push_back([plio, &port, inward] {
        ap_axiu<BITS, 0, 0, 0> beat;
        uint32_t words[4];
        while (stages || !port.empty()) {
            if (inward ? port.empty() : plio->in[0]->nets[0]->written == plio->in[0]->nets[0]->read) {
                pause();
                continue;
            }
            idle = 0;
            if (!inward) plio->in[0]->read(words, 4);
            for (int n = 0; n < 4; n += BITS / 32) {
                if (inward) {
                    memcpy(words + n, port.read().data.words, BITS / 8);
                } else {
                    memcpy(beat.data.words, words + n, BITS / 8);
                    port.write(beat);
                }
            }
            if (inward) plio->out[0]->write(words, 4, false);
        }
    });
}

// A graph that nobody starts runs for ever on a board. The emulator must be told how long.
void run_graph(bool deferred) {
    if (deferred != bool(iterations)) fail("the host and the package disagree on who starts the graph");
    for (auto& wire : wires) dfc::emu::spawn("a wire", [](void* body) { (*static_cast<std::function<void()>*>(body))(); }, &wire);
    dfc::emu::run_graph(deferred ? std::exchange(iterations, 0) : atoi(getenv("ITERATIONS")));
}
#endif

}  // namespace board

#define DFC_JOINED(a, b) a##b
#define DFC_NUMBERED(name, n) DFC_JOINED(name, n)
#define DFC_STAGE(...) board::Stage DFC_NUMBERED(stage, __COUNTER__)(#__VA_ARGS__, [&] { __VA_ARGS__; })
#define DFC_CYCLE board::pause()

extern "C" {

void board_open(const char* kernel) {
    if (board::kernels.empty()) board::link();
    if (kernel && !board::kernels.count(kernel)) board::fail("link.cfg has no kernel %s", kernel);
}

void board_start(const char* kernel, const uint64_t* arguments, size_t count) {
    if (count != board::kernels.at(kernel).arguments) board::fail("%s got %zu arguments", kernel, count);
    for (size_t n = 0; n < count; ++n) board::started[kernel].push_back({arguments[n]});
}

void board_wait() {
    board::idle = 0;
    if (!board::started.empty()) board::run("dfc_movers:{movers}");
}

void* xrtDeviceOpen(unsigned) { return board_open(nullptr), &board::kernels; }
void* xrtDeviceOpenFromXcl(void*) { return xrtDeviceOpen(0); }
int xrtDeviceLoadXclbinFile(void*, const char*) { return 0; }
int xrtDeviceGetXclbinUUID(void*, unsigned char*) { return 0; }
int xrtDeviceClose(void*) { return 0; }
void xrtGraphClose(void*) {}
int xrtGraphWait(void*, uint64_t) { return board::iterations; }

int xrtGraphRun(void*, int count) {
    board::iterations = count;
    return count <= 0;  // XRT would run the default number, or for ever
}

#ifdef GRAPH
void* xrtGraphOpen(void*, const unsigned char*, const char* name) { return strcmp(name, GRAPH) ? nullptr : &board::wires; }

int xrtGraphUpdateRTP(void*, const char* name, const char* bytes, size_t size) {
    for (board::Node* node : dfc::emu::model().nodes) {
        for (size_t n = 0; n < node->in.size(); ++n) {
            dfc::emu::Port* port = node->in[n];
            if (name != GRAPH "." + std::string(node->name) + ".in[" + std::to_string(n) + "]") continue;
            if (port->kind != dfc::emu::Kind::kParameter || size != 4 * port->words || board::iterations) return 1;
            return dfc::emu::set_parameter(port->nets[0]->from, bytes, port->words), 0;
        }
    }
    return 1;
}
#else
void* xrtGraphOpen(void*, const unsigned char*, const char*) { return nullptr; }
int xrtGraphUpdateRTP(void*, const char*, const char*, size_t) { return 1; }
#endif
}
