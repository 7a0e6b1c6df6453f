// The graph that an ADF constructor builds, as the emulator keeps it.
#pragma once

#include <stdlib.h>

#include <initializer_list>

#include "fibres.h"

namespace dfc::emu {

// Plain values that live as long as the program. A std::vector of each type would double the time to build the emulator.
template <typename T>
class List {
public:
    List() = default;
    List(const List&) = delete;

    void operator=(std::initializer_list<T> values) {
        size_ = 0;
        for (const T& value : values) push_back(value);
    }
    void push_back(T value) {
        items_ = static_cast<T*>(realloc(items_, (size_ + 1) * sizeof(T)));
        items_[size_++] = value;
    }

    size_t size() const { return size_; }
    bool empty() const { return !size_; }
    T* begin() const { return items_; }
    T* end() const { return items_ + size_; }
    T& operator[](size_t index) const { return items_[index]; }

private:
    T* items_ = nullptr;
    size_t size_ = 0;
};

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

// A kernel, a PLIO, or a port of the graph itself.
struct Node {
    enum Role { kKernel, kPlio, kGraphPort } role;
    const char* name = "";
    List<Port*> in, out, param, arguments;
    Locations tile, stack;
    const char* source = nullptr;  // a kernel's code, or a PLIO's data file
    double ratio = 0;
    int stack_bytes = 1024, heap_bytes = 1024, plio_bits = 0;
    void* object = nullptr;
    void (*call)(Node*) = nullptr;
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
Port* port_at(const List<Port*>& ports, size_t index);
void set_parameter(Port* graph_port, const void* words, size_t count);

bool shares_buffer(const Net& net);
// Holds the graph against the rules of the device, and fails at the first that it breaks.
void check_rules();
void start_graph();
void run_graph(int iterations);

}  // namespace dfc::emu
