// The graph that an ADF constructor builds, as the emulator keeps it.
#pragma once

#include "fibres.h"
#include "list.h"

namespace dfc::emu {

struct Location {
    int column = -1, row = -1, offset = -1, words = 0;
};

struct Locations {
    List<Location> at;

    void operator=(Location one) { at = {one}; }
    void operator=(std::initializer_list<Location> several) { at = several; }
};

enum class Kind { kStream, kCascade, kBuffer, kParameter, kArray };

struct Node;
struct Net;

struct Port {
    Node* node;
    Kind kind;
    bool writes;
    size_t words = 0;  // of a run-time parameter or a registered array
    List<unsigned> dimensions;
    Locations locations;
    bool single = false, async = false, updated = false, held = false, integers = false, counted = true;
    List<Net*> nets;
    uint32_t* data = nullptr;
    uint64_t transfers = 0;

    // These block. Buffers pass through their nets' rings too.
    void read(void* words, size_t count);
    void write(const void* words, size_t count, bool last);
    void acquire();
    void release();
};

struct Net : Channel {
    Port *from, *to;
    int fifo_depth = 0;
    Locations fifo;
    uint32_t* ring = nullptr;
    size_t mask = 0, capacity = 0, read = 0, written = 0;
};

// The ports of one direction. Those past the last are blank, so that a graph that names one can be told so.
struct Ports {
    static constexpr size_t kMost = 1024;
    Port* first = nullptr;
    size_t count = 0;

    size_t size() const { return count; }
    bool empty() const { return !count; }
    Port* operator[](size_t index) const { return first + index; }
};

// A kernel, a PLIO, or a port of the graph itself.
struct Node {
    enum Role { kKernel, kPlio, kGraphPort } role;
    const char* name = "";
    Ports in, out, param;
    List<Port*> arguments;
    Locations tile, stack;
    const char* source = nullptr;  // a kernel's code, or a PLIO's data file
    double ratio = 0;
    int stack_bytes = 1024, heap_bytes = 1024, plio_bits = 0;
    void* object = nullptr;
    void (*call)(void* object, Port** arguments) = nullptr;
    uint64_t ops = 0;
    uint32_t* host_words = nullptr;  // what a PLIO sends or takes in this run
    size_t host_count = 0, words_in_invocation = 0;
};

struct Model {
    List<Node*> nodes;
    List<Net*> nets;
};

Model& model();
Node* add_node(Node::Role role, const char* name);
Port* add_port(Node* node, Kind kind, bool writes, size_t words, bool integers = false);
Net* add_net(Port* from, Port* to, int kind);
Port& declared(Port& port);
void set_parameter(Port* graph_port, const void* words, size_t count);

bool shares_buffer(const Net& net);
// Holds the graph against the rules of the device, and fails at the first that it breaks.
void check_rules();
void start_graph();
void run_graph(int iterations);

}  // namespace dfc::emu
