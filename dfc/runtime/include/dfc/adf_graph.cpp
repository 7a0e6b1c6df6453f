// Runs a recorded ADF graph: a fibre for each kernel and PLIO, over nets that hold what the hardware would.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <new>
#include <utility>

#include "adf_model.h"

namespace dfc::emu {

namespace {

constexpr size_t kChunk = 4;  // words in one 128-bit stream access
constexpr size_t kSwitchWords = 8, kCascadeWords = 4 * 8;

int iterations;

uint32_t* allocate(size_t words) {
    const size_t bytes = (words / 8 + 1) * 32;
    return static_cast<uint32_t*>(memset(aligned_alloc(32, bytes), 0, bytes));
}

bool is_buffer(const Port* port) { return port->kind == Kind::kBuffer; }

struct Name {
    char text[512];
};

// As the graph spells it, since two kernels may share several nets.
Name name_of(const Port* port) {
    const Node* node = port->node;
    const size_t index = port - (port->writes ? node->out : node->in).first;
    Name name;
    const char* format = node->role != Node::kKernel ? "%s" : port->writes ? "%s.out[%zu]" : "%s.in[%zu]";
    snprintf(name.text, sizeof name, format, node->name, index);
    return name;
}

size_t capacity_of(const Net& net) {
    if (net.from->kind == Kind::kCascade) return kCascadeWords;
    if (is_buffer(net.from) || is_buffer(net.to)) {
        const size_t pairs = is_buffer(net.from) + is_buffer(net.to) - shares_buffer(net);
        return 2 * pairs * (is_buffer(net.to) ? net.to : net.from)->words;
    }
    const Location &a = net.from->node->tile.at[0], &b = net.to->node->tile.at[0];
    return kSwitchWords * (abs(a.column - b.column) + abs(a.row - b.row) + 1) + net.fifo_depth;
}

void wait_for_room(const Port* port, size_t words) {
    // A broadcast advances only when every receiver has room, and room never shrinks while we wait.
    for (Net* net : port->nets) {
        while (net->written - net->read + words > net->capacity) net->wait(true, net->capacity);
    }
}

void wait_for_words(Net* net, size_t words) {
    while (net->written - net->read < words) net->wait(false, net->capacity);
}

uint32_t* slot(Net* net, size_t position) { return &net->ring[position & net->mask]; }

void run_kernel(void* argument) {
    Node* node = static_cast<Node*>(argument);
    for (int n = 0; n < iterations; ++n) node->call(node->object, node->arguments.begin());
}

void run_plio(void* argument) {
    Node* node = static_cast<Node*>(argument);
    if (!node->out.empty()) return node->out[0]->write(node->host_words, node->host_count, false);
    const size_t words = node->words_in_invocation;
    for (size_t done = 0; done < node->host_count; done += words) node->in[0]->read(node->host_words + done, words);
}

}  // namespace

Model& model() {
    static Model instance;
    return instance;
}

Node* add_node(Node::Role role, const char* name) {
    Node* node = new Node{role, name};
    // In one piece this is large enough to be mapped, so only the pages in use are ever touched.
    node->in.first = static_cast<Port*>(calloc(3 * Ports::kMost, sizeof(Port)));
    if (!node->in.first) fail("no memory for the ports of a kernel");
    node->out.first = node->in.first + Ports::kMost;
    node->param.first = node->out.first + Ports::kMost;
    model().nodes.push_back(node);
    return node;
}

Port* add_port(Node* node, Kind kind, bool writes, size_t words, bool integers) {
    Ports& ports = kind == Kind::kArray ? node->param : writes ? node->out : node->in;
    if (ports.count == Ports::kMost) fail("%s has more than %zu ports or arrays", node->name, Ports::kMost);
    Port* port = new (ports[ports.count++]) Port{node, kind, writes, words};
    port->integers = integers;
    if (words) port->data = allocate(words);
    if (kind != Kind::kArray) node->arguments.push_back(port);
    return port;
}

Port& declared(Port& port) {
    if (!port.node) fail("the graph names a port or a parameter that its kernel does not have");
    return port;
}

Net* add_net(Port* from, Port* to, int kind) {
    Net* net = new Net;
    net->from = &declared(*from);
    net->to = &declared(*to);
    char name[3 * sizeof(Name)];
    snprintf(name, sizeof name, "the net from %s to %s", name_of(from).text, name_of(to).text);
    net->name = strdup(name);
    if (!from->writes || to->writes) fail("%s must join an output to an input", net->name);
    if (kind >= 0 && (int(from->kind) != kind || int(to->kind) != kind)) fail("%s is not of the kind of its ports", net->name);
    from->nets.push_back(net);
    to->nets.push_back(net);
    model().nets.push_back(net);
    return net;
}

void set_parameter(Port* graph_port, const void* words, size_t count) {
    for (Net* net : graph_port->nets) {
        if (count != net->to->words) fail("%s takes %zu words, not %zu", net->name, net->to->words, count);
        memcpy(net->to->data, words, 4 * count);
        net->to->updated = true;
    }
}

void Port::read(void* words, size_t count) {
    Net* net = nets[0];
    for (size_t done = 0; done < count; done += kChunk) {
        wait_for_words(net, kChunk);
        memcpy(static_cast<uint32_t*>(words) + done, slot(net, net->read), 4 * kChunk);
        net->read += kChunk;
        net->wake();
    }
}

void Port::write(const void* words, size_t count, bool last) {
    for (size_t done = 0; done < count; done += kChunk) {
        wait_for_room(this, kChunk);
        for (Net* net : nets) {
            memcpy(slot(net, net->written), static_cast<const uint32_t*>(words) + done, 4 * kChunk);
            net->written += kChunk;
            net->wake();
        }
    }
    transfers += kind == Kind::kCascade ? count / 8 : count;
    for (Net* net : nets) {
        const size_t period = net->to->node->words_in_invocation;
        if (period && last != (net->written % period == 0)) fail("TLAST on %s must mark the end of each invocation", net->name);
    }
}

void Port::acquire() {
    if (held) fail("%s acquires a buffer that it already holds", node->name);
    held = true;
    if (writes) return wait_for_room(this, words);
    wait_for_words(nets[0], words);
    for (size_t n = 0; n < words; n += kChunk) memcpy(data + n, slot(nets[0], nets[0]->read + n), 4 * kChunk);
}

void Port::release() {
    if (!held) fail("%s releases a buffer that it does not hold", node->name);
    held = false;
    if (writes) return write(data, words, true);
    nets[0]->read += words;
    nets[0]->wake();
}

void start_graph() {
    for (Node* node : model().nodes) {
        for (Port* port : node->arguments) {
            if (!is_buffer(port) || port->dimensions.empty()) continue;
            port->words = port->dimensions[0];
            port->data = allocate(port->words);
        }
    }
    check_rules();
    for (Net* net : model().nets) {
        if (net->from->kind == Kind::kParameter) continue;
        net->capacity = capacity_of(*net) / kChunk * kChunk;
        size_t size = kChunk;
        while (size < net->capacity) size *= 2;
        net->ring = allocate(size);
        net->mask = size - 1;
    }
}

void run_graph(int count) {
    iterations = count;
    for (Net* net : model().nets) {
        net->ends[0] = net->ends[1] = nullptr;
        net->read = net->written = 0;
    }
    for (Node* node : model().nodes) {
        if (node->role == Node::kGraphPort) continue;
        Fibre* fibre = spawn(node->name, node->role == Node::kKernel ? run_kernel : run_plio, node, &node->ops);
        for (Port* port : node->arguments) {
            if (port->kind == Kind::kParameter && !port->updated) fail("%s never got a run-time parameter", node->name);
            for (Net* net : port->nets) net->attach(fibre);
        }
    }
    run_fibres();
    for (Net* net : model().nets) {
        if (net->written != net->read) fail("%s still holds %zu words at the end", net->name, net->written - net->read);
    }
    for (Node* node : model().nodes) {
        if (node->role == Node::kKernel) record("vector_ops", node->name, std::exchange(node->ops, 0));
        for (size_t n = 0; n < node->out.size() && node->role != Node::kGraphPort; ++n) {
            Port* port = node->out[n];
            const Node* plio = node->role == Node::kPlio ? node : port->nets[0]->to->node;
            if (!port->counted || shares_buffer(*port->nets[0])) continue;
            record("transfers", plio->role == Node::kPlio ? plio->name : name_of(port).text, std::exchange(port->transfers, 0));
        }
    }
}

}  // namespace dfc::emu

// What -fsanitize=alignment calls. The sanitizers' own library is linked only if the user asks for it.
struct SourceLine {
    const char* file;
    uint32_t line;
};

extern "C" __attribute__((weak)) void __ubsan_handle_type_mismatch_v1_abort(SourceLine* at, uintptr_t address) {
    dfc::emu::fail("%s:%u: %s", at->file, at->line, address ? "a vector access is not aligned to 16 bytes" : "a null pointer is used");
}
